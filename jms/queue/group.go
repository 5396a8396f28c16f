package queue

import "jetbus/jms/op"

// emptyGroupsPerConsumer is how many groups with no entry a queue keeps pinned.
// Past that they are all forgotten, which cannot disturb the order of any.
const emptyGroupsPerConsumer = 4096

// groups pins each message group to the consumer that was first given one of
// its entries, for as long as that is open. Ids that share a key are one group.
type groups struct {
	byKey map[uint32]group
	empty int
}

type group struct {
	holder  uint32
	entries uint32
	// ended frees the group once it has no entry.
	ended bool
}

func (all *groups) join(e *op.Entry) {
	if e.Group == 0 {
		return
	}
	if all.byKey == nil {
		all.byKey = map[uint32]group{}
	}
	g, known := all.byKey[e.Group]
	if known && g.entries == 0 {
		all.empty--
	}
	g.entries++
	all.byKey[e.Group] = g
}

func (all *groups) leave(e *op.Entry, consumers int) {
	g, ok := all.byKey[e.Group]
	if !ok {
		return
	}
	g.entries, g.ended = g.entries-1, g.ended || e.Is(op.EndsGroup)
	if g.entries == 0 && (g.ended || g.holder == 0) {
		if delete(all.byKey, e.Group); len(all.byKey) == 0 {
			all.byKey = nil
		}
		return
	}
	if all.byKey[e.Group] = g; g.entries > 0 {
		return
	}
	// The second condition keeps the sweep in proportion to what it frees.
	if all.empty++; all.empty > consumers*emptyGroupsPerConsumer && all.empty > len(all.byKey)/8 {
		all.forgetEmpty()
	}
}

// forgetEmpty makes a new map, since a map never shrinks.
func (all *groups) forgetEmpty() {
	kept := make(map[uint32]group, len(all.byKey)-all.empty)
	for key, g := range all.byKey {
		if g.entries > 0 {
			kept[key] = g
		}
	}
	*all = groups{byKey: kept}
}

// pin gives an entry's group to the consumer that it is delivered to.
func (c *Consumer) pin(e *op.Entry) {
	if g := c.queue.groups.byKey[e.Group]; e.Group != 0 && g.holder != c.holder && c.heedsGroups() {
		g.holder, c.pins = c.holder, true
		c.queue.groups.byKey[e.Group] = g
	}
}

func (c *Consumer) heedsGroups() bool { return !c.options.Ungrouped && c.claim == nil }

// pinnedElsewhere reports whether an entry's group belongs to another consumer.
func (c *Consumer) pinnedElsewhere(e *op.Entry) bool {
	q := c.queue
	if e.Group == 0 || !c.heedsGroups() {
		return false
	}
	if s := q.sessionOf(e); s != nil && s.holder != nil {
		return true
	}
	holder := q.groups.byKey[e.Group].holder
	// An exclusive consumer takes a group over once nothing can come back from its last holder.
	if other := q.consumers.Get(uint64(holder)); other != nil && (*other).holding == 0 && q.exclusive.Len() > 0 {
		return false
	}
	return !q.settings.ExclusiveConsumer && holder != c.holder && q.isPinned(e.Group)
}

// isPinned reports whether a group belongs to a consumer that is still there.
func (q *Queue) isPinned(group uint32) bool {
	holder := uint64(q.groups.byKey[group].holder)
	return q.consumers.Get(holder) != nil || q.lingering.Get(holder) != nil
}

// regroup has the consumers look again at what was another's until now.
func (q *Queue) regroup() {
	if !q.regrouping {
		return
	}
	q.regrouping = false
	if q.Len() == 0 && !q.InUse() {
		q.groups = groups{}
	}
	for _, slot := range q.consumers.From(0) {
		c := *slot
		if c.scan != nil {
			c.scan.rewind()
		}
		c.setIdle(false)
	}
}
