package jms

import (
	"cmp"
	"time"
)

// DefaultMaxDeliveries applies where no setting gives a limit.
const DefaultMaxDeliveries = 10

// Settings govern a queue or a subscription. A zero field is unset, and takes
// the namespace's default.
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
		LockDuration:  cmp.Or(s.LockDuration, defaults.LockDuration),
		MaxDeliveries: cmp.Or(s.MaxDeliveries, defaults.MaxDeliveries),
		TimeToLive:    cmp.Or(s.TimeToLive, defaults.TimeToLive),
		Expired:       cmp.Or(s.Expired, defaults.Expired),
	}
}
