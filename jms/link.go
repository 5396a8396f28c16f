package jms

import "time"

// ProducerOptions say how a producer sends.
type ProducerOptions struct {
	// Temporary makes a temporary destination of the address's kind, which lasts
	// as long as the link. The address has no name, or one that cannot be guessed.
	Temporary bool
	// Credit says that the bridge can make its client stop sending. Any other
	// is slowed only by keeping its confirmations back.
	Credit bool
	// Impatient has a send to a full destination refused, where it would wait.
	Impatient bool
}

// ConsumerOptions say how a consumer takes messages.
type ConsumerOptions struct {
	// Temporary is as for a producer.
	Temporary bool
	// ReceiveAndDelete removes each message before it leaves. Otherwise the
	// consumer peeks and locks, and settles each message later.
	ReceiveAndDelete bool
	// Browse copies each ready message once, and changes nothing. It means
	// nothing on a topic, where every subscriber gets copies.
	Browse bool
	// LockDuration applies where the entity sets none.
	LockDuration time.Duration
	// KeepLocks lets locks that have a duration outlive the link, and a rollback.
	KeepLocks bool
	// KeepOnRollback leaves the consumer, while it is open, the locks that a transaction did not settle after all.
	KeepOnRollback bool
	// Patient holds messages for a system that may be away for long: its locks
	// never run out, and a restart counts no failure against them.
	Patient bool
	// TracksLocks marks a bridge that follows the locks by itself, and must hear of an advance or a reset.
	TracksLocks bool
	// Exclusive has the other consumers stand by, unless an older one is exclusive too.
	Exclusive bool
	// Priority serves a consumer before those with a lower one, whenever it can take a message.
	Priority int32
	// ReleasesOnFailure marks a client that releases a message not only unseen,
	// but also when its application has failed on it.
	ReleasesOnFailure bool
	// Selector decides what enters a subscription that the consumer makes. On
	// anything else it decides what this consumer takes.
	Selector string
	// Subscription counts only on a topic.
	Subscription Subscription
	// Session, if set, locks one session of an entity that requires them, and takes only its messages.
	Session *SessionRequest
	// Ungrouped takes no notice of message groups. It is refused on an entity that requires sessions.
	Ungrouped bool
}

// ConvertStrings in front of a selector has it read a string as a number or a boolean where one is needed.
const ConvertStrings = "convert_string_expressions:"

// Limits of sessions.
const (
	// MaxSessionID is in bytes.
	MaxSessionID = 1024
	// MaxSessionWait is the longest that a consumer waits for a free session.
	MaxSessionWait = time.Hour
)

// SessionRequest says which session a consumer wants.
type SessionRequest struct {
	// ID may be empty, which is an id like any other.
	ID string
	// Next asks instead for the session that has had messages and no consumer for longest, and waits up to Wait for one.
	Next bool
	Wait time.Duration
}

// Subscription is one of the four kinds of JMS. The zero Subscription is
// unshared and non-durable, the only kind that needs no name.
type Subscription struct {
	Name            string
	Durable, Shared bool
	// Global makes the name that of all clients. Otherwise it is the client id's own.
	Global bool
	// NoLocal keeps out what the subscriber's connection sends or, from a
	// durable subscription, any connection with its client id.
	NoLocal bool
	// Expendable marks a non-durable subscription that the broker keeps for itself. It is in
	// no list, and rather ends, with an error, than hold up senders for lack of memory.
	Expendable bool
}

// Origin is the connection that a message or a consumer comes from.
type Origin struct {
	Connection uint64
	ClientID   string
}
