package jetbus

import (
	"cmp"
	"math"
	"time"

	"jetbus/jms"
	"jetbus/jms/definition"
)

// Off turns off a time, a size or a [Switch] that [Settings] would inherit.
const Off = jms.Off

// OwnDeadLetterQueue is [Off] for Settings.ForwardDeadLettersTo.
const OwnDeadLetterQueue = jms.OwnDeadLetterQueue

// Switch is [On], [Off], or zero for unset.
type Switch int8

// On turns a [Switch] on.
const On Switch = 1

// Status is what an entity is closed to. With both parts it is disabled, and with neither active.
type Status uint8

// The parts of a [Status].
const (
	// SendDisabled also keeps a topic's messages out of a subscription.
	SendDisabled    = Status(jms.SendDisabled)
	ReceiveDisabled = Status(jms.ReceiveDisabled)
)

// Settings govern queues, topics and subscriptions. A zero field is unset: a
// subscription then takes its topic's, and all take those of the [Config].
type Settings struct {
	// LockDuration is how long a consumer may hold a message unsettled. The
	// default is until its link closes.
	LockDuration time.Duration
	// MaxDeliveries is the number of failed deliveries at which a message is dead-lettered.
	MaxDeliveries int
	// DefaultTTL is the longest that a message waits for a consumer. The default is
	// for ever. Of a subscription's and its topic's, the shorter counts.
	DefaultTTL time.Duration
	// DeadLetterExpired moves an expired message to the dead-letter queue
	// instead of discarding it.
	DeadLetterExpired Switch
	// ForwardDeadLettersTo names a queue or topic that takes the dead letters.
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
	// DuplicateWindow is how long a queue or topic remembers an _AMQ_DUPL_ID, or
	// with DetectDuplicates a message id. A subscription has none.
	DuplicateWindow time.Duration
	// ExclusiveConsumer delivers only to the oldest consumer. It cannot be set
	// for the whole broker, nor turned off below a topic that has it on.
	ExclusiveConsumer Switch

	// The rest cannot be set for the whole broker, and is not inherited.

	// MaxMessageSize, in bytes, lowers Config.MaxMessageSize for a queue or topic.
	MaxMessageSize int64
	// Express makes a queue or topic confirm first and store within a second.
	// A crash may lose or repeat that last second.
	Express bool
	// DetectDuplicates makes a queue or topic discard a message whose id it has seen.
	DetectDuplicates bool
	// RequiresSession makes a session of each message group in a queue or
	// subscription, which then takes no message without one.
	RequiresSession bool
	// ForwardTo names a queue or topic to which each message of a queue or subscription moves on.
	ForwardTo string
	// AutoDeleteOnIdle deletes the entity, with its messages, once it has been unused for so long.
	AutoDeleteOnIdle time.Duration
	// Status closes the entity to producers, consumers or both.
	Status Status
	// SkipFilterErrors makes a subscription miss a message on which a rule
	// fails, where it would dead-letter it.
	SkipFilterErrors bool
}

const onBroker = definition.OnBroker

// check returns the first mistake in s, which takes what it leaves unset from inherited.
func (s Settings) check(here definition.Places, inherited jms.Settings) *ConfigError {
	return asMistake(cmp.Or(s.checkLost(inherited), definition.Check(s.internal(), here, inherited)))
}

// checkLost refuses what internal would lose.
func (s Settings) checkLost(inherited jms.Settings) error {
	switch {
	case s.MaxDeliveries < 0 || s.MaxDeliveries > math.MaxUint16:
		return definition.Errorf("max-deliveries", "must be from 1 to %d", math.MaxUint16)
	case s.ExclusiveConsumer == Off && inherited.ExclusiveConsumer:
		return definition.ErrExclusiveOff
	}
	return nil
}

func (s Settings) internal() jms.Settings {
	return jms.Settings{
		LockDuration:         s.LockDuration,
		MaxDeliveries:        uint16(s.MaxDeliveries),
		TimeToLive:           s.DefaultTTL,
		Expired:              map[Switch]jms.ExpiryPolicy{On: jms.DeadLetterExpired, Off: jms.DiscardExpired}[s.DeadLetterExpired],
		ForwardDeadLettersTo: definition.TargetName(s.ForwardDeadLettersTo),
		RedeliveryDelay:      s.RedeliveryDelay,
		RedeliveryMultiplier: s.RedeliveryMultiplier,
		MaxRedeliveryDelay:   s.MaxRedeliveryDelay,
		MaxSize:              s.MaxSize,
		DuplicateWindow:      s.DuplicateWindow,
		ExclusiveConsumer:    s.ExclusiveConsumer == On,
		MaxMessageSize:       unsetIfOff(s.MaxMessageSize),
		Express:              s.Express,
		DetectDuplicates:     s.DetectDuplicates,
		RequiresSession:      s.RequiresSession,
		ForwardTo:            definition.TargetName(s.ForwardTo),
		AutoDeleteOnIdle:     unsetIfOff(s.AutoDeleteOnIdle),
		Status:               jms.Status(s.Status),
		SkipFilterErrors:     s.SkipFilterErrors,
	}
}

// unsetIfOff is for what is not inherited.
func unsetIfOff[T ~int64](value T) T {
	if value == Off {
		return 0
	}
	return value
}

// SettingsOf converts settings that package definition has read.
func SettingsOf(s jms.Settings) Settings {
	return Settings{
		LockDuration:         s.LockDuration,
		MaxDeliveries:        int(s.MaxDeliveries),
		DefaultTTL:           s.TimeToLive,
		DeadLetterExpired:    map[jms.ExpiryPolicy]Switch{jms.DeadLetterExpired: On, jms.DiscardExpired: Off}[s.Expired],
		ForwardDeadLettersTo: s.ForwardDeadLettersTo,
		RedeliveryDelay:      s.RedeliveryDelay,
		RedeliveryMultiplier: s.RedeliveryMultiplier,
		MaxRedeliveryDelay:   s.MaxRedeliveryDelay,
		MaxSize:              s.MaxSize,
		DuplicateWindow:      s.DuplicateWindow,
		ExclusiveConsumer:    map[bool]Switch{true: On}[s.ExclusiveConsumer],
		MaxMessageSize:       s.MaxMessageSize,
		Express:              s.Express,
		DetectDuplicates:     s.DetectDuplicates,
		RequiresSession:      s.RequiresSession,
		ForwardTo:            s.ForwardTo,
		AutoDeleteOnIdle:     s.AutoDeleteOnIdle,
		Status:               Status(s.Status),
		SkipFilterErrors:     s.SkipFilterErrors,
	}
}
