package jms

import (
	"cmp"
	"time"
)

// What applies where no setting says otherwise.
const (
	DefaultMaxDeliveries        = 10
	DefaultRedeliveryMultiplier = 2
	// DefaultRedeliveryCeiling times the first delay is the longest.
	DefaultRedeliveryCeiling = 10
	DefaultDuplicateWindow   = 24 * time.Hour
	// DefaultLockDuration is for the locks that must run out: those of sessions,
	// of deferred messages and of Service Bus clients. It is Azure's default.
	DefaultLockDuration = time.Minute
)

// Off is a duration or a size that turns off what a default would turn on.
const Off = -1

// OwnDeadLetterQueue is [Off] for Settings.ForwardDeadLettersTo.
const OwnDeadLetterQueue = "$DeadLetterQueue"

// Settings govern a queue, a topic or a subscription. A zero field is unset: a
// subscription then takes its topic's, and all take the namespace's default.
type Settings struct {
	// LockDuration is how long a consumer may hold a message. Unset, a lock
	// lasts as long as its consumer asks, or else until its link closes.
	LockDuration time.Duration
	// MaxDeliveries is the number of failed deliveries at which a message is
	// dead-lettered.
	MaxDeliveries uint16
	// TimeToLive is both the default and the ceiling for a message's own.
	TimeToLive time.Duration
	// Expired is what becomes of a message whose time has run out.
	Expired ExpiryPolicy

	// RedeliveryDelay hides a message after its first failed delivery. Each
	// further one multiplies it by RedeliveryMultiplier, up to MaxRedeliveryDelay.
	RedeliveryDelay      time.Duration
	RedeliveryMultiplier float64
	MaxRedeliveryDelay   time.Duration

	// ExclusiveConsumer delivers only to the oldest consumer. The others stand by.
	ExclusiveConsumer bool
	// ForwardDeadLettersTo names a queue or topic that takes the dead letters.
	ForwardDeadLettersTo string
	// MaxSize is the bytes of messages at which producers have to wait.
	MaxSize int64
	// DuplicateWindow is how long a queue or topic knows a duplicate id again.
	DuplicateWindow time.Duration
	// MaxMessageSize, in bytes, lowers the broker's limit for a queue or topic.
	MaxMessageSize int64
	// Express confirms first and stores within a second. A subscription has it from its topic.
	Express bool

	// The rest is never inherited.

	// DetectDuplicates makes every message id a duplicate id, on a queue or topic.
	DetectDuplicates bool
	// RequiresSession makes a session of each message group, and takes no message without one.
	RequiresSession bool
	// ForwardTo names a queue or topic to which every message moves on.
	ForwardTo string
	// AutoDeleteOnIdle deletes the entity, with its messages, once it has been unused for so long.
	AutoDeleteOnIdle time.Duration
	Status           Status
	// SkipFilterErrors makes a subscription miss a message on which a rule
	// fails, where it would dead-letter it.
	SkipFilterErrors bool
	// Notes is text that an admin API keeps with the entity, up to [MaxNotes]. The broker does not read it.
	Notes string
}

// MaxNotes limits Settings.Notes, in bytes.
const MaxNotes = 16 << 10

// Status is what an entity is closed to. The values are part of the journal format.
type Status uint8

// The parts of a status. With neither the entity is active, and with both disabled.
const (
	// SendDisabled also keeps a topic's messages out of a subscription.
	SendDisabled Status = 1 << iota
	ReceiveDisabled
)

// ExpiryPolicy is what becomes of an expired message. Unset, it is discarded.
type ExpiryPolicy uint8

// The expiry policies. Their values are part of the journal format.
const (
	DiscardExpired ExpiryPolicy = iota + 1
	DeadLetterExpired
)

// Or fills the unset fields from defaults.
func (s Settings) Or(defaults Settings) Settings {
	s.LockDuration = cmp.Or(s.LockDuration, defaults.LockDuration)
	s.MaxDeliveries = cmp.Or(s.MaxDeliveries, defaults.MaxDeliveries)
	s.TimeToLive = cmp.Or(s.TimeToLive, defaults.TimeToLive)
	s.Expired = cmp.Or(s.Expired, defaults.Expired)
	s.RedeliveryDelay = cmp.Or(s.RedeliveryDelay, defaults.RedeliveryDelay)
	s.RedeliveryMultiplier = cmp.Or(s.RedeliveryMultiplier, defaults.RedeliveryMultiplier)
	s.MaxRedeliveryDelay = cmp.Or(s.MaxRedeliveryDelay, defaults.MaxRedeliveryDelay)
	s.ExclusiveConsumer = cmp.Or(s.ExclusiveConsumer, defaults.ExclusiveConsumer)
	s.ForwardDeadLettersTo = cmp.Or(s.ForwardDeadLettersTo, defaults.ForwardDeadLettersTo)
	s.MaxSize = cmp.Or(s.MaxSize, defaults.MaxSize)
	s.DuplicateWindow = cmp.Or(s.DuplicateWindow, defaults.DuplicateWindow)
	s.MaxMessageSize = cmp.Or(s.MaxMessageSize, defaults.MaxMessageSize)
	s.Express = cmp.Or(s.Express, defaults.Express)
	return s
}
