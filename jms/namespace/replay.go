package namespace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

// Apply replays one operation.
func (n *Namespace) Apply(o *op.Op) {
	n.Output.LastBody = max(n.Output.LastBody, o.Entry.Body)
	e := n.entity(o.Entity)
	if e == nil && o.Entity&1 == 1 {
		e = n.deadLettersOf(n.entity(o.Entity - 1))
	}
	switch {
	case o.Kind == op.Remember || o.Kind == op.Forget:
		n.duplicates.Apply(o)
	case o.Kind == op.Bookmark:
		n.applyBookmark(o.Bookmark())
	case o.Kind == op.Define && e == nil:
		n.add(o.Entity, *o.Definition)
	case e == nil:
	case o.Kind == op.Define:
		e.Definition = *o.Definition
	case o.Kind == op.Delete:
		n.byID.Delete(uint64(o.Entity))
		n.byID.Delete(uint64(o.Entity + 1))
	case o.Kind == op.Rule || o.Kind == op.DropRule:
		e.rules.apply(o)
	default:
		e.queue.Apply(o)
	}
}

// Resume ends a replay, and makes the namespace ready to serve.
func (n *Namespace) Resume(now jms.Time) error {
	n.Tick(now)
	// The replay may have given work to a queue, and then deleted it.
	n.Output.Touched = slices.DeleteFunc(n.Output.Touched, func(q *queue.Queue) bool { return n.entity(q.ID) != entityOf(q) })
	var giveBacks []func()
	// A topic has a lower id than its subscriptions, and a queue than its dead-letter queue.
	for _, slot := range n.byID.From(0) {
		e := *slot
		n.Output.Durable.Entries += e.queue.Len()
		if e.Deleted {
			e.retire()
			continue
		}
		if err := n.resumeEntity(e); err != nil {
			return fmt.Errorf("the stored %s %q: %w", noun(e.Address), n.ownerOf(e).Address, err)
		}
		if !e.queue.Empty() {
			giveBacks = append(giveBacks, e.queue.Resume(now))
		}
	}
	for _, slot := range n.byID.From(0) {
		n.routeDeadLetters(*slot) // only now are all the targets there
	}
	for _, giveBack := range giveBacks {
		giveBack()
	}
	return nil
}

// resumeEntity puts one in service, unless it is none that a namespace could have stored.
func (n *Namespace) resumeEntity(e *entity) error {
	if e.Address.Name == "" {
		return e.queue.CheckReplayed()
	}
	s, err := selector.Compile(e.Subscriber.Selector)
	switch {
	case err != nil:
		return err
	case e.Address.Subscription == "" && e.rules.byNumber.Len() > 0:
		return errors.New("it has rules, and is no subscription")
	}
	n.register(e, s)
	return cmp.Or(e.resumeRules(), e.queue.CheckReplayed())
}

// ImageEntities yields the operations that rebuild one page of the entities,
// without their messages.
func (n *Namespace) ImageEntities(page uint64, yield func(*op.Op)) {
	for _, slot := range n.byID.Page(page) {
		e := *slot
		if e.Address.Name == "" {
			continue // a dead-letter queue has no definition or sequence numbers of its own
		}
		yield(&op.Op{Kind: op.Define, Entity: e.id, Definition: &e.Definition})
		if e.queue.LastSeq() > 0 {
			yield(&op.Op{Kind: op.Sequence, Entity: e.id, Seq: e.queue.LastSeq()})
		}
	}
}

// ImageEntries yields the operations that rebuild one page of an entity's entries.
func (n *Namespace) ImageEntries(id op.EntityID, page uint64, yield func(*op.Op)) {
	if e := n.entity(id); e != nil {
		e.queue.Image(page, yield)
	}
}

// ImageSessions yields the operations that rebuild one page of an entity's sessions.
func (n *Namespace) ImageSessions(id op.EntityID, page uint64, yield func(*op.Op)) {
	if e := n.entity(id); e != nil {
		e.queue.ImageSessions(page, yield)
	}
}

// ImageRules yields the operations that rebuild one page of a subscription's rules.
func (n *Namespace) ImageRules(id op.EntityID, page uint64, yield func(*op.Op)) {
	if e := n.entity(id); e != nil {
		for number, r := range e.rules.byNumber.Page(page) {
			yield(&op.Op{Kind: op.Rule, Entity: id, Seq: number, Rule: r.definition})
		}
	}
}

// ImageDuplicates yields the operations that rebuild one page of the duplicate ids.
func (n *Namespace) ImageDuplicates(page uint64, yield func(*op.Op)) { n.duplicates.Image(page, yield) }

// EachBody yields a body once for each stored entry that refers to it.
func (n *Namespace) EachBody(yield func(op.BodyID)) {
	for _, e := range n.byID.From(0) {
		(*e).queue.EachBody(yield)
	}
}
