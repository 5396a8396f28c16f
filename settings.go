package jetbus

import (
	"math"
	"time"

	"jetbus/jms"
)

// Off turns off a time, a size or a [Switch] that [Settings] would inherit.
const Off = jms.Off

// OwnDeadLetterQueue is [Off] for Settings.ForwardDeadLettersTo.
const OwnDeadLetterQueue = jms.OwnDeadLetterQueue

// Switch is [On], [Off], or zero for unset.
type Switch int8

// On turns a [Switch] on.
const On Switch = 1

const maxRedeliveryMultiplier = 100

// Settings govern queues, topics and subscriptions. A zero field is unset: a
// subscription then takes its topic's, and all take those of the [Config].
type Settings struct {
	// LockDuration is how long a consumer may hold a message unsettled. The
	// default is until its link closes.
	LockDuration time.Duration
	// MaxDeliveries is the number of failed deliveries at which a message is dead-lettered.
	MaxDeliveries int
	// DefaultTTL is the longest that a message waits for a consumer. The default is
	// for ever. A subscription can shorten its topic's, but not lengthen it.
	DefaultTTL time.Duration
	// DeadLetterExpired moves an expired message to the dead-letter queue
	// instead of discarding it.
	DeadLetterExpired Switch
	// ForwardDeadLettersTo names a queue that takes the dead letters.
	ForwardDeadLettersTo string

	// RedeliveryDelay hides a message after its first failed delivery. The default is off.
	RedeliveryDelay time.Duration
	// RedeliveryMultiplier lengthens the delay after each further one. It is from 1 to 100.
	RedeliveryMultiplier float64
	// MaxRedeliveryDelay is the longest delay. The default is 10 times the
	// first, and with Off the delay keeps growing.
	MaxRedeliveryDelay time.Duration

	// MaxSize is the bytes of messages in one queue or subscription at which
	// producers wait. The default is no limit.
	MaxSize int64
	// DuplicateWindow is how long a queue or topic remembers an _AMQ_DUPL_ID.
	// A subscription has none.
	DuplicateWindow time.Duration
	// ExclusiveConsumer delivers only to the oldest consumer. It cannot be set
	// for the whole broker, nor turned off below a topic that has it on.
	ExclusiveConsumer Switch
}

// check returns the first mistake in s, which takes what it leaves unset from inherited.
func (s Settings) check(inherited jms.Settings) *ConfigError {
	for _, t := range []struct {
		setting string
		value   time.Duration
	}{
		{"lock-duration", s.LockDuration},
		{"default-ttl", s.DefaultTTL},
		{"redelivery-delay", s.RedeliveryDelay},
		{"max-redelivery-delay", s.MaxRedeliveryDelay},
		{"duplicate-window", s.DuplicateWindow},
	} {
		if t.value != 0 && t.value != Off && t.value < time.Millisecond {
			return mistake(t.setting, "must be at least 1ms, or off")
		}
	}
	_, badTarget := s.deadLetterTarget()
	all := s.internal().Or(inherited)
	capped := all.MaxRedeliveryDelay > 0 && all.MaxRedeliveryDelay < all.RedeliveryDelay
	switch multiplier := s.RedeliveryMultiplier; {
	case s.MaxDeliveries < 0 || s.MaxDeliveries > math.MaxUint16:
		return mistake("max-deliveries", "must be from 1 to %d", math.MaxUint16)
	case multiplier != 0 && (multiplier < 1 || multiplier > maxRedeliveryMultiplier || math.IsNaN(multiplier)):
		return mistake("redelivery-multiplier", "must be from 1 to %d", maxRedeliveryMultiplier)
	case capped && s.MaxRedeliveryDelay != 0:
		return mistake("max-redelivery-delay", "must be at least the redelivery-delay of %v", all.RedeliveryDelay)
	case capped:
		return mistake("redelivery-delay", "must be at most the max-redelivery-delay of %v that it inherits", all.MaxRedeliveryDelay)
	case s.MaxSize < Off:
		return mistake("max-size", "must be a number of bytes, or off")
	case badTarget != nil:
		return mistake("forward-dead-letters-to", "must name a queue: %v", badTarget)
	case s.ExclusiveConsumer == Off && inherited.ExclusiveConsumer:
		return mistake("exclusive-consumer", "cannot be off while the topic has it on: set it on the other subscriptions instead")
	}
	return nil
}

// deadLetterTarget returns ForwardDeadLettersTo without a prefix such as queue://.
func (s Settings) deadLetterTarget() (string, error) {
	text := s.ForwardDeadLettersTo
	if text == "" || text == OwnDeadLetterQueue {
		return text, nil
	}
	a, err := jms.ParseAddress(text, jms.Queue)
	if err == nil && (a != jms.Address{Kind: jms.Queue, Name: a.Name} || a.Temporary()) {
		err = jms.Errorf(jms.Invalid, "%.100q is not the address of a regular queue", text)
	}
	return a.Name, err
}

func (s Settings) internal() jms.Settings {
	target, _ := s.deadLetterTarget() // check reports it
	return jms.Settings{
		LockDuration:         s.LockDuration,
		MaxDeliveries:        uint16(s.MaxDeliveries),
		TimeToLive:           s.DefaultTTL,
		Expired:              map[Switch]jms.ExpiryPolicy{On: jms.DeadLetterExpired, Off: jms.DiscardExpired}[s.DeadLetterExpired],
		ForwardDeadLettersTo: target,
		RedeliveryDelay:      s.RedeliveryDelay,
		RedeliveryMultiplier: s.RedeliveryMultiplier,
		MaxRedeliveryDelay:   s.MaxRedeliveryDelay,
		MaxSize:              s.MaxSize,
		DuplicateWindow:      s.DuplicateWindow,
		ExclusiveConsumer:    s.ExclusiveConsumer == On,
	}
}
