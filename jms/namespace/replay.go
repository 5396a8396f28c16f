package namespace

import (
	"jetbus/jms"
	"jetbus/jms/op"
)

// Apply replays one operation.
func (n *Namespace) Apply(o *op.Op) {
	if o.Kind == op.Define {
		n.applyDefinition(o.Entity, *o.Definition)
		return
	}
	n.lastBody = max(n.lastBody, o.Entry.Body)
	if e := n.entity(o.Entity); e != nil && e.queue != nil {
		e.queue.Apply(o)
	}
}

// Resume ends a replay, and makes the namespace ready to serve.
func (n *Namespace) Resume(now jms.Time) {
	for _, e := range n.byID.From(0) {
		if q := (*e).queue; q != nil && q.DeadLetters != nil {
			q.DeadLetters.Resume(now)
			q.Resume(now)
		}
	}
}

// ImageEntities yields the operations that rebuild one page of the entities,
// without their messages.
func (n *Namespace) ImageEntities(page uint64, yield func(*op.Op)) {
	for _, slot := range n.byID.Page(page) {
		e := *slot
		if e.Address.Name != "" { // a dead-letter queue has no definition of its own
			yield(&op.Op{Kind: op.Define, Entity: e.id, Definition: &e.Definition})
		}
		if e.queue != nil && e.queue.LastSeq() > 0 {
			yield(&op.Op{Kind: op.Sequence, Entity: e.id, Seq: e.queue.LastSeq()})
		}
	}
}

// ImageEntries yields the operations that rebuild one page of an entity's entries.
func (n *Namespace) ImageEntries(id op.EntityID, page uint64, yield func(*op.Op)) {
	if e := n.entity(id); e != nil && e.queue != nil {
		e.queue.Image(page, yield)
	}
}

// EachBody yields a body once for each stored entry that refers to it.
func (n *Namespace) EachBody(yield func(op.BodyID)) {
	for _, e := range n.byID.From(0) {
		if q := (*e).queue; q != nil {
			q.EachBody(yield)
		}
	}
}
