package jms

// LockToken is the right to settle one delivery. It belongs to whoever has it,
// on any link to the same queue, and is never issued twice.
type LockToken struct {
	Issuer uint64
	Number uint64
}

// Delivery is a message on its way to a consumer.
type Delivery struct {
	// Encoded is the AMQP sections as their sender wrote them. It is shared,
	// and must not be modified.
	Encoded []byte
	// Changes is what was changed for this copy of the message.
	Changes Changes
	// Token is zero for receive-and-delete.
	Token       LockToken
	LockedUntil Time
	Sequence    uint64
	Enqueued    Time
	Expires     Time
	// Count is the number of earlier deliveries that may have been seen.
	Count uint32
	State MessageState
}

// MessageState says how a message can be received. The values are those of Service Bus.
type MessageState uint8

// The states of a message.
const (
	Active MessageState = iota
	// Deferred is received only by its sequence number.
	Deferred
	// Scheduled is not due yet.
	Scheduled
)

// Changes are annotations and properties laid over a stored message, which
// itself never changes. Package message builds and applies them.
type Changes []byte

// Action is what a consumer does with a message that it holds.
type Action uint8

// The ways to settle.
const (
	// Complete removes the message.
	Complete Action = iota
	// Release returns it to its place as if it had never left.
	Release
	// Abandon returns it to its place and counts a failed delivery.
	Abandon
	// DeadLetter moves it to the dead-letter queue.
	DeadLetter
	// Defer sets it aside, until it is asked for by its sequence number.
	Defer
)

// Outcome settles a delivery.
type Outcome struct {
	Action Action
	// UndeliverableHere keeps a returned message from the link that held it.
	UndeliverableHere bool
	// Changes are laid over the message's earlier ones, unless it is completed.
	Changes Changes
	// Reason and Description explain a DeadLetter.
	Reason, Description string
	// Verbatim leaves out an empty Reason, where the broker would supply one.
	Verbatim bool
}

// The application properties of a dead letter. Only a forwarded one has a source.
const (
	ReasonProperty      = "DeadLetterReason"
	DescriptionProperty = "DeadLetterErrorDescription"
	SourceProperty      = "DeadLetterSource"
)

// Ending is how a consumer went away, which decides what its unsettled
// messages have to answer for.
type Ending uint8

// The endings.
const (
	// Clean returns the messages unmarked: the client closed in good order, so
	// it has settled all that it looked at.
	Clean Ending = iota
	// Lost marks them all redelivered and counts a failure against the oldest,
	// which is the one that a crashing consumer was working on.
	Lost
	// Interrupted marks them redelivered and blames none: the broker hung up.
	Interrupted
)
