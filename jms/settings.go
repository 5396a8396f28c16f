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
	// ForwardDeadLettersTo names a queue that takes the dead letters.
	ForwardDeadLettersTo string
	// MaxSize is the bytes of messages at which producers have to wait.
	MaxSize int64
	// DuplicateWindow is how long a queue or topic knows a duplicate id again.
	DuplicateWindow time.Duration
}

// ExpiryPolicy is what becomes of an expired message. Unset, it is discarded.
type ExpiryPolicy uint8

// The expiry policies. Their values are part of the journal format.
const (
	DiscardExpired ExpiryPolicy = iota + 1
	DeadLetterExpired
)

// Or fills the unset fields from defaults.
func (s Settings) Or(defaults Settings) Settings {
	return Settings{
		LockDuration:         cmp.Or(s.LockDuration, defaults.LockDuration),
		MaxDeliveries:        cmp.Or(s.MaxDeliveries, defaults.MaxDeliveries),
		TimeToLive:           cmp.Or(s.TimeToLive, defaults.TimeToLive),
		Expired:              cmp.Or(s.Expired, defaults.Expired),
		RedeliveryDelay:      cmp.Or(s.RedeliveryDelay, defaults.RedeliveryDelay),
		RedeliveryMultiplier: cmp.Or(s.RedeliveryMultiplier, defaults.RedeliveryMultiplier),
		MaxRedeliveryDelay:   cmp.Or(s.MaxRedeliveryDelay, defaults.MaxRedeliveryDelay),
		ExclusiveConsumer:    s.ExclusiveConsumer || defaults.ExclusiveConsumer,
		ForwardDeadLettersTo: cmp.Or(s.ForwardDeadLettersTo, defaults.ForwardDeadLettersTo),
		MaxSize:              cmp.Or(s.MaxSize, defaults.MaxSize),
		DuplicateWindow:      cmp.Or(s.DuplicateWindow, defaults.DuplicateWindow),
	}
}
