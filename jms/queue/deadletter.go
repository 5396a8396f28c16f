package queue

import (
	"cmp"
	"fmt"
	"strings"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/op"
)

// The broker's own reasons, as Azure Service Bus spells them.
const (
	reasonMaxDeliveries = "MaxDeliveryCountExceeded"
	reasonExpired       = "TTLExpiredException"
	reasonRejected      = "Rejected"
)

// Where a reason or a description is cut off, in bytes. A full store cannot
// refuse a dead letter, so there they are kept short.
const (
	maxExplanation   = 4096
	shortExplanation = 64
)

func (q *Queue) isDeadLetterQueue() bool { return q.ID != 0 && q.DeadLetters == nil }

func (q *Queue) forwards() bool {
	return q.settings.ForwardDeadLettersTo != "" && q.settings.ForwardDeadLettersTo != jms.OwnDeadLetterQueue
}

// deadLetter moves an entry that is neither ready nor locked. The body stays
// where it is, and the dead letter never expires.
func (q *Queue) deadLetter(seq uint64, reason, description string, now jms.Time) {
	limit := maxExplanation
	if q.Output.Durable.Store.Admit(len(reason)+len(description)) != nil {
		limit = shortExplanation
	}
	shorten := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), limit)], "") }
	reason, description = shorten(cmp.Or(reason, reasonRejected)), shorten(description)
	why := codec.Map{{Key: "DeadLetterReason", Value: reason}, {Key: "DeadLetterErrorDescription", Value: description}}

	e, to := *q.entries.Get(seq), q.DeadLetters
	// A message is forwarded once, so that no ring of queues can keep it going round.
	if q.forwards() && !e.DeadLetter {
		if other, source := q.Forward(q, q.settings.ForwardDeadLettersTo); other != nil && other != q && q.storeBody(&e) {
			to, why = other, append(why, codec.Pair{Key: "DeadLetterSource", Value: source})
		}
	}
	if to == nil {
		q.emit(Effect{Kind: Discarded, Queue: q, Err: fmt.Errorf("%s: %s", reason, description)})
	} else {
		e.Enqueued, e.Expires, e.State, e.DeadLetter = now, 0, op.State{Deliveries: e.State.Deliveries}, true
		to.Enqueue(e, message.MergeChanges(q.changesOf(seq), message.NewChanges(nil, why)), now)
	}
	q.remove(seq)
}

// storeBody makes e refer to a durable body, and reports whether there was room for one.
func (q *Queue) storeBody(e *op.Entry) bool {
	if q.ID != 0 {
		return true
	}
	out := q.Output
	encoded, _ := out.Transient.Store.Body(e.Body)
	if out.Durable.Store.Admit(len(encoded)) != nil {
		return false
	}
	out.LastBody++ // the old id may be in use for the same message in a durable subscription
	e.Body = out.LastBody
	out.Record(&out.Durable, op.Op{Kind: op.Body, Entry: *e, Data: encoded})
	return true
}
