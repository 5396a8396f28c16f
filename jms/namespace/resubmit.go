package namespace

import (
	"cmp"
	"strings"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// Resubmit returns dead letters to the back of a queue or subscription, and
// never passes a topic or duplicate detection. Those of a dead-letter queue go to
// its owner. Those that were forwarded to another queue go to their source, if permit allows that.
func (n *Namespace) Resubmit(w *Work, permit func(jms.Address) error) (jms.Progress, error) {
	e, err := n.holder(w.Address)
	if err != nil {
		return jms.Progress{}, err
	}
	if e.topic != nil {
		return jms.Progress{}, errTopicsMessages(e)
	}
	w.Bodies = true
	owner := n.ownerOf(e)
	if owner == e {
		return n.step(w, e, func(q *queue.Queue, m *jms.Shown) error {
			p := q.ParcelOf(&m.Delivery, n.now)
			to, err := n.sourceOf(&p)
			if err != nil {
				return err
			}
			if err := cmp.Or(permit(to.Address), to.checkReturn()); err != nil {
				return err
			}
			p.Changes = message.Unchange(p.Changes, jms.SourceProperty)
			return to.takeBack(q, m.Sequence, &p)
		})
	}
	// Like a producer's sends, those of one step may go past the maximum size.
	if err := owner.checkReturn(); err != nil {
		return jms.Progress{}, err
	}
	return n.step(w, e, func(q *queue.Queue, m *jms.Shown) error {
		p := q.ParcelOf(&m.Delivery, n.now)
		return owner.takeBack(q, m.Sequence, &p)
	})
}

// sourceOf returns the queue or subscription that forwarded a dead letter.
func (n *Namespace) sourceOf(p *queue.Parcel) (*entity, error) {
	value := message.ChangedProperty(p.Changes, jms.SourceProperty)
	if value == nil || !p.Entry.Is(op.DeadLetter) {
		return nil, jms.Errorf(jms.NotAllowed, "it is no dead letter that was forwarded here")
	}
	source := value.String()
	a := jms.Address{Kind: jms.Queue, Name: source}
	if topic, subscription, ok := strings.Cut(source, "/Subscriptions/"); ok {
		a = jms.Address{Kind: jms.Topic, Name: topic, Subscription: subscription}
	}
	if e := n.byAddress[a]; e != nil && e.id != 0 && e.topic == nil {
		return e, nil
	}
	return nil, jms.Errorf(jms.NotFound, "its source %.100q was deleted, or is a temporary queue or a non-durable subscription", source)
}

// checkReturn says why no dead letter can come back now. They count toward a quota where they are, so that does not matter.
func (e *entity) checkReturn() error {
	if _, full := e.queue.Excess(); full {
		return jms.Errorf(jms.LimitExceeded, "%s %q has reached its maximum size: consume some messages, or raise its max-size", noun(e.Address), e.Address)
	}
	return (*Target)(e).Check()
}

// takeBack moves a dead letter here as a new arrival, with the same body.
func (e *entity) takeBack(from *queue.Queue, seq uint64, p *queue.Parcel) error {
	if e.Settings.RequiresSession {
		if _, err := queue.SessionID(p); err != nil {
			return err
		}
	}
	p.Changes = message.Unchange(p.Changes, jms.ReasonProperty, jms.DescriptionProperty)
	view := message.ViewOf(p.Encoded, p.Changes, 0)
	p.Entry.Hops, p.Entry.Flags, p.Entry.Expires = 0, 0, 0
	p.Entry.SetKeys(view.Keys())
	if message.ChangedProperty(p.Changes, jms.SourceProperty) != nil {
		// It had been forwarded here, and can still be resubmitted to its source.
		p.Entry.Flags |= op.DeadLetter
	} else {
		p.Entry.Expires = view.Revive(p.Due)
	}
	p.Changes = message.MergeChanges(p.Changes, view.ExpireAt(p.Entry.Expires))
	if e.parent != nil {
		(*Target)(e.parent).limitLife(p)
	}
	e.queue.Enqueue(p)
	from.Discard(seq)
	return nil
}
