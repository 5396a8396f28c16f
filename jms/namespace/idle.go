package namespace

import (
	"cmp"
	"slices"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// use notes a client's activity. A subscription's is also its topic's. e may be nil.
func (n *Namespace) use(e *entity) {
	for e = n.ownerOf(e); e != nil; e = e.parent {
		e.used = n.now
	}
}

// idleDeadline returns when an entity is to be deleted, or at least looked at again.
func (n *Namespace) idleDeadline(e *entity, now jms.Time) jms.Time {
	idle := e.Settings.AutoDeleteOnIdle
	if e.used.Add(idle).Due(now) && n.busy(e) {
		e.used = now
	}
	return e.used.Add(idle)
}

// busy reports whether an entity is in a use that lasts: it has a consumer or
// a message that is not yet due, or is at either end of a forward.
func (n *Namespace) busy(e *entity) bool {
	return slices.ContainsFunc(e.queues(), inUse) ||
		e.Settings.ForwardTo != "" || (e.parent == nil && n.forwards[e.Address.Name] > 0) ||
		(e.topic != nil && slices.ContainsFunc(e.subscriptions(), n.busy))
}

func inUse(q *queue.Queue) bool { return q.InUse() || q.Delayed() > 0 }

// Newest returns the id of the entity that was created last.
func (n *Namespace) Newest() op.EntityID { return n.lastID }

// AutoDeleteSince has the entities that are newer than an id deleted when they are idle.
func (n *Namespace) AutoDeleteSince(id op.EntityID, after jms.AutoDelete) {
	for id += 2; id <= n.lastID; id += 2 {
		e, idle := n.entity(id), after.Queues
		if e.parent != nil {
			idle = after.Subscriptions
		} else if e.topic != nil {
			idle = after.Topics
		}
		s := e.Settings
		s.AutoDeleteOnIdle = cmp.Or(s.AutoDeleteOnIdle, idle)
		n.setSettings(e, s, e.Targets)
	}
}
