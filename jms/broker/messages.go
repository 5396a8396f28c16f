package broker

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
)

// Renew extends locks by their duration, from now. It answers with their new Times.
type Renew struct {
	Address jms.Address
	Tokens  []jms.LockToken
}

// SettleByToken gives locks an outcome, whichever link took them.
type SettleByToken struct {
	Address jms.Address
	Tokens  []jms.LockToken
	Outcome jms.Outcome
	// Transaction, if set, keeps the outcome until it commits.
	Transaction *Transaction
}

// Peek answers with Deliveries, in the order of their sequence numbers and from
// the given one on: locked, deferred and scheduled ones too. It changes nothing.
// It stops at 250 messages, and after 16 MiB. A topic shows what is scheduled on it.
type Peek struct {
	Address jms.Address
	From    uint64
	Count   int
	// Session, if set, shows only that session's.
	Session *string
}

// ReceiveDeferred answers with the Deliveries that have the sequence numbers.
type ReceiveDeferred struct {
	Address   jms.Address
	Sequences []uint64
	// ReceiveAndDelete and LockDuration are as for a consumer.
	ReceiveAndDelete bool
	LockDuration     time.Duration
	// Session is needed where the entity requires them, and must be locked by the connection.
	Session *string
}

// Schedule sends messages, each of which says when it is due. It answers with
// the Sequences by which they can be cancelled until then.
type Schedule struct {
	Address  jms.Address
	Messages []message.Message
	// Transaction, if set, keeps the messages until it commits.
	Transaction *Transaction
}

// Cancel removes scheduled messages.
type Cancel struct {
	Address   jms.Address
	Sequences []uint64
}

// DeleteMessages removes up to Count unlocked messages that arrived before a time,
// and at most 4,000. It answers with their Count.
type DeleteMessages struct {
	Address jms.Address
	Count   int
	Before  jms.Time
	// Session, if set, must be locked by the connection, and only its messages go.
	Session *string
}
