package queue

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/op"
)

// The limits of the operations that go by sequence number.
const (
	// MaxPeek is the most messages that one peek shows. It also stops once it has MaxPeekBytes.
	MaxPeek      = 250
	MaxPeekBytes = 16 << 20
	// MaxDeferredBytes limits the messages that are received at once, unless there is only one.
	MaxDeferredBytes = 128 << 20
	// MaxDelete is the most messages that one call deletes.
	MaxDelete = 4000
)

// Fetch gathers the bodies for one operation. If any is Missing afterwards, the
// operation has not been done: the caller has those loaded, and calls again.
// What was found is kept, so it succeeds however small the cache is.
type Fetch struct {
	Missing []op.BodyID
	found   map[op.BodyID][]byte
}

func (f *Fetch) body(q *Queue, e *op.Entry) []byte {
	encoded, ok := f.found[e.Body]
	if ok {
		return encoded
	}
	if encoded, ok = q.bodyOf(e); !ok {
		f.Missing = append(f.Missing, e.Body)
		return nil
	}
	if f.found == nil {
		f.found = map[op.BodyID][]byte{}
	}
	f.found[e.Body] = encoded
	return encoded
}

// Peek shows messages from a sequence number on, in whatever state. With a
// session it shows only those of that session.
func (q *Queue) Peek(from uint64, count int, session *string, f *Fetch) (shown []jms.Delivery) {
	next := q.entries.Next
	if session != nil {
		s := q.sessions.byID[*session]
		if s == nil {
			return nil
		}
		next = s.entries.Next
	}
	bytes := 0
	for seq, ok := next(from); ok && len(shown) < min(count, MaxPeek) && bytes < MaxPeekBytes; seq, ok = next(seq + 1) {
		e := q.entries.Get(seq)
		d := q.deliveryOf(seq, e, f.body(q, e))
		switch {
		case e.Is(op.Deferred):
			d.State = jms.Deferred
		case q.hidden.Get(seq) != nil && e.State.Deliveries == 0:
			d.State = jms.Scheduled
		}
		shown, bytes = append(shown, d), bytes+int(e.Size)+len(d.Changes)
	}
	return shown
}

// ReceiveDeferred hands out deferred messages, all of them or none. The holder
// is that of their session, and nil in a queue without sessions.
func (q *Queue) ReceiveDeferred(sequences []uint64, holder *Consumer, options jms.ConsumerOptions, f *Fetch, now jms.Time) ([]jms.Delivery, error) {
	if holder == nil && q.settings.RequiresSession {
		return nil, jms.Errorf(jms.NotAllowed, "the entity requires sessions: accept the session to receive its deferred messages")
	}
	var (
		deliveries []jms.Delivery
		bytes      int
		seen       = map[uint64]bool{}
	)
	for _, seq := range sequences {
		if seen[seq] {
			continue
		}
		seen[seq] = true
		if err := q.checkDeferred(seq, holder, now); err != nil {
			return nil, err
		}
		e := q.entries.Get(seq)
		if bytes += Weight(int(e.Size)); bytes > MaxDeferredBytes && len(deliveries) > 0 {
			return nil, jms.Errorf(jms.LimitExceeded, "the deferred messages take over %d bytes: ask for fewer at a time", MaxDeferredBytes)
		}
		deliveries = append(deliveries, q.deliveryOf(seq, e, f.body(q, e)))
	}
	if len(f.Missing) > 0 {
		return nil, nil
	}
	if holder == nil {
		// The locks belong to no link, like those that a closed consumer has kept.
		holder = q.newConsumer(jms.ConsumerOptions{KeepLocks: true, LockDuration: cmp.Or(options.LockDuration, jms.DefaultLockDuration)})
		holder.closed = true
	}
	for i := range deliveries {
		deliveries[i].State = jms.Deferred
		q.handOut(&deliveries[i], holder, options.ReceiveAndDelete, now)
	}
	q.Touch()
	return deliveries, nil
}

// checkDeferred is also when a deferred message expires.
func (q *Queue) checkDeferred(seq uint64, holder *Consumer, now jms.Time) error {
	switch e := q.entries.Get(seq); {
	case e == nil || !e.Is(op.Deferred) || (holder != nil && e.Group != holder.claim.session.number):
		return jms.Errorf(jms.NoSuchMessage, "no deferred message has the sequence number %d", seq)
	case e.State.Holder != 0:
		return jms.Errorf(jms.NoSuchMessage, "the deferred message %d is locked: settle it, or ask again once the lock has run out", seq)
	case e.Expires.Due(now):
		q.expire(seq, now)
		return jms.Errorf(jms.NoSuchMessage, "the deferred message %d has expired", seq)
	}
	return nil
}

// DeleteBefore removes up to count ready messages that arrived before a time, and returns
// how many. With the holder of a session it removes only those of that session.
func (q *Queue) DeleteBefore(before jms.Time, count int, holder *Consumer) (deleted int) {
	ready := &q.ready
	if holder != nil {
		ready = &holder.claim.session.ready
	}
	for rank, ok := ready.Next(0); ok && deleted < min(count, MaxDelete); rank, ok = ready.Next(rank) {
		seq := seqOf(rank)
		if e := q.entries.Get(seq); e.Enqueued < before {
			q.unready(seq, e)
			q.remove(seq)
			deleted++
		} else {
			rank += 1<<rankShift - seq // the rest of this priority came later
		}
	}
	return deleted
}

// DeleteSequences removes those of the messages that are there and not locked.
func (q *Queue) DeleteSequences(sequences []uint64) {
	for _, seq := range sequences {
		if e := q.entries.Get(seq); e != nil && e.State.Holder == 0 && !e.Is(op.Deferred) {
			q.unready(seq, e)
			q.remove(seq)
		}
	}
}
