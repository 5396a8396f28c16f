package queue

import (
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
	reasonNoSession     = "Session ID is null"
)

// Cause is why a message is dead-lettered. An empty part is left out.
type Cause struct{ Reason, Description string }

// Where a reason or a description is cut off, in bytes. A full store cannot
// refuse a dead letter, so there they are kept short.
const (
	maxExplanation   = 4096
	shortExplanation = 64
)

func (q *Queue) isDeadLetterQueue() bool { return q.ID != 0 && !q.KeepsDeadLetters }

func (q *Queue) forwards() bool {
	return q.settings.ForwardDeadLettersTo != "" && q.settings.ForwardDeadLettersTo != jms.OwnDeadLetterQueue
}

// deadLetter moves an entry that is neither ready nor locked. The body stays
// where it is, and the dead letter never expires. In its own dead-letter queue it
// keeps its sequence number and time of arrival, by which applications know it.
func (q *Queue) deadLetter(seq uint64, cause Cause, now jms.Time) {
	q.count(deadLettered)
	limit := maxExplanation
	if q.Output.Durable.Store.Admit(len(cause.Reason)+len(cause.Description)) != nil {
		limit = shortExplanation
	}
	var why codec.Map
	explain := func(name, text string) {
		if text != "" {
			why = append(why, codec.Pair{Key: name, Value: strings.ToValidUTF8(text[:min(len(text), limit)], "")})
		}
	}
	explain(jms.ReasonProperty, cause.Reason)
	explain(jms.DescriptionProperty, cause.Description)

	e := *q.entries.Get(seq)
	var to *Queue
	if q.KeepsDeadLetters {
		to = q.Neighbours.DeadLetterQueue(q)
	}
	// A message is forwarded once, so that no ring of queues can keep it going round.
	if q.forwards() && !e.Is(op.DeadLetter) {
		if other, source := q.Neighbours.DeadLetterTarget(q); other != nil && other != q && q.storeBody(&e) {
			to, why = other, append(why, codec.Pair{Key: jms.SourceProperty, Value: source})
		}
	}
	if to == nil {
		q.emit(Effect{Kind: Discarded, Queue: q, Err: fmt.Errorf("%.4096s: %.4096s", cause.Reason, cause.Description)})
	} else {
		e.Expires, e.State = 0, op.State{Deliveries: e.State.Deliveries}
		e.Flags, e.Group = e.Flags&op.EndsGroup|op.DeadLetter, q.groupKey(&e)
		p := Parcel{Entry: e, Changes: message.MergeChanges(q.changesOf(seq), message.NewChanges(nil, why)), Seq: seq, After: q.barrier.newest}
		if to != q.DeadLetters {
			p.Seq, p.Entry.Enqueued = 0, now
		}
		to.Enqueue(&p)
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
