package queue

import (
	"cmp"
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

// deadLetter moves an entry that is neither ready nor locked. The body stays
// where it is, and the dead letter never expires.
func (q *Queue) deadLetter(seq uint64, reason, description string, now jms.Time) {
	limit := maxExplanation
	if q.Ledger().Store.Admit(len(reason)+len(description)) != nil {
		limit = shortExplanation
	}
	shorten := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), limit)], "") }
	why := message.NewChanges(nil, codec.Map{
		{Key: "DeadLetterReason", Value: shorten(cmp.Or(reason, reasonRejected))},
		{Key: "DeadLetterErrorDescription", Value: shorten(description)},
	})
	e := *q.entries.Get(seq)
	e.Enqueued, e.Expires, e.State = now, 0, op.State{Deliveries: e.State.Deliveries}
	q.DeadLetters.Enqueue(e, message.MergeChanges(q.changesOf(seq), why))
	q.remove(seq)
}
