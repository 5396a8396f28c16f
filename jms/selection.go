package jms

import "fmt"

// MaxSequences limits the sequence numbers of a [Selection].
const MaxSequences = 100_000

// Selection is the messages that an operator works on. The zero Selection is all of them.
type Selection struct {
	// Selector is a JMS selector.
	Selector string
	// Sequences, unless nil, are the only messages to look at. Those that are not there are passed over.
	Sequences []uint64
	// Cursor is empty at first, and then that of the last [Progress].
	Cursor string
}

// Progress is what one step did of the work on a [Selection].
type Progress struct {
	// Count is the messages that were purged or moved, and Skipped those that a consumer holds.
	Count, Skipped int
	// Refused counts the dead letters that cannot be resubmitted, and Refusal says why for the first.
	Refused int
	Refusal string
	// Cursor is set if the request has to be repeated with it.
	Cursor string
}

// Shown is a message as an operator sees it.
type Shown struct {
	Delivery
	// Locked says that a consumer holds it, whatever its State.
	Locked bool
	// Due is set if the State is [Scheduled], which here includes the delay before a redelivery.
	Due Time
}

// Verdict is what one subscription would do with a message.
type Verdict struct {
	// Address may have a wildcard for its Name. A non-durable subscription has no Subscription.
	Address Address
	// Name is the subscription's own, or says what it is if it has none, and names its pattern if it has one.
	Name   string
	Copies []Copy
	// Reasons say why it would get no copy or a dead letter, and where it would forward its copies.
	Reasons []string
}

// Copy is a message as it would enter a subscription.
type Copy struct {
	// Rule is empty if the subscription has a JMS selector, or is not durable.
	Rule string
	// Delivery has only Encoded and Changes.
	Delivery
}

// Explain adds a reason.
func (v *Verdict) Explain(format string, args ...any) {
	v.Reasons = append(v.Reasons, fmt.Sprintf(format, args...))
}
