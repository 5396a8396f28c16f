package namespace

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/queue"
	"jetbus/jms/rule"
)

// Reset leaves the declared entities and patterns, as they are declared and with no message,
// session state or duplicate id. The queues that are listened to stay too, as their
// first use made them, and so does what ends with its owner. Bookmarks stay, so that no stream is imported again.
func (n *Namespace) Reset(declared []Declaration, patterns map[string]jms.Settings, listened []*queue.Queue) error {
	for name := range n.templates.named {
		if _, ok := patterns[name]; !ok {
			n.dropTemplate(name)
		}
	}
	for name, s := range patterns {
		n.setTemplate(name, s)
	}
	declared = n.withListened(declared, listened)
	wanted := make(map[jms.Address]*Declaration, len(declared))
	for i := range declared {
		wanted[declared[i].Address] = &declared[i]
	}
	for _, e := range n.all() {
		if e.id != 0 && !e.Deleted && !e.canBecome(wanted[e.Address]) {
			n.delete(e, jms.Errorf(jms.NotFound, "%s %q was deleted by a reset", noun(e.Address), e.Address), n.now)
		}
	}
	for _, e := range n.all() {
		for _, q := range e.queues() {
			q.Clear(n.now)
		}
		if d := wanted[e.Address]; e.Ruled && d.Rules == nil {
			r, _ := rule.Compile(*e.defaultRule()) // a true filter always compiles
			d.Rules = []*rule.Rule{r}
		}
	}
	n.duplicates.Clear()
	n.temporaryDuplicates.Clear()
	return n.Declare(declared...)
}

// withListened adds to declarations the stored entities that the queues need.
func (n *Namespace) withListened(declared []Declaration, listened []*queue.Queue) []Declaration {
	declared = slices.Clone(declared)
	has := make(map[jms.Address]bool, len(declared))
	for i := range declared {
		has[declared[i].Address] = true
	}
	var add func(e *entity)
	add = func(e *entity) {
		if e == nil || e.Deleted {
			return
		}
		if add(e.parent); e.id != 0 && !has[e.Address] {
			has[e.Address], declared = true, append(declared, Declaration{Address: e.Address, Settings: n.firstUse(e.Address).Settings})
		}
	}
	for _, q := range listened {
		add(n.ownerOf(entityOf(q)))
	}
	return declared
}

// canBecome reports whether an entity can be made into a declared one, which may be nil. One that
// nobody uses is made anew if a JMS client has named it, or given it a selector.
func (e *entity) canBecome(d *Declaration) bool {
	return d != nil && d.Settings.RequiresSession == e.Settings.RequiresSession && (e.Subscriber.Name == "" || e.queue.InUse())
}
