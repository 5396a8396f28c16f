package queue

import (
	"jetbus/jms"
	"jetbus/jms/op"
)

// What an operator does to a message that a [Search] has found, and that is not locked.

func (q *Queue) show(seq uint64, encoded []byte) jms.Shown {
	e := q.entries.Get(seq)
	m := jms.Shown{Delivery: q.deliveryOf(seq, e, encoded), Locked: e.State.Holder != 0}
	switch {
	case e.Is(op.Deferred):
		m.State = jms.Deferred
	case q.hidden.Get(seq) != nil:
		m.State, m.Due = jms.Scheduled, *q.delayed.Get(seq)
	}
	return m
}

// Discard removes a message.
func (q *Queue) Discard(seq uint64) {
	q.unready(seq, q.entries.Get(seq))
	q.remove(seq)
}

// SetAside dead-letters a message.
func (q *Queue) SetAside(seq uint64, cause Cause, now jms.Time) {
	q.unready(seq, q.entries.Get(seq))
	q.deadLetter(seq, cause, now)
}

// ParcelOf returns a message as it would arrive elsewhere now, never delivered and with the same body.
func (q *Queue) ParcelOf(d *jms.Delivery, now jms.Time) Parcel {
	p := Parcel{Entry: *q.entries.Get(d.Sequence), Encoded: d.Encoded, Changes: d.Changes, Due: now, After: q.barrier.newest}
	p.Entry.Enqueued, p.Entry.State = now, op.State{}
	return p
}
