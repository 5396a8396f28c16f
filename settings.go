package jetbus

import (
	"fmt"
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

// Status is what an entity is closed to. With both parts it is disabled, and with neither active.
type Status uint8

// The parts of a [Status].
const (
	// SendDisabled also keeps a topic's messages out of a subscription.
	SendDisabled    = Status(jms.SendDisabled)
	ReceiveDisabled = Status(jms.ReceiveDisabled)
)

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

// places are where a setting can stand.
type places uint8

const (
	onBroker places = 1 << iota
	onQueue
	onTopic
	onSubscription
	onEntity = onQueue | onTopic | onSubscription
)

var placeNames = map[places]string{
	onBroker: "the whole broker", onQueue: "a queue", onTopic: "a topic", onSubscription: "a subscription",
	onQueue | onTopic: "a queue or topic", onQueue | onSubscription: "a queue or subscription",
	onEntity: "a queue, topic or subscription",
}

// checkPlace refuses a setting that would have no effect here.
func (s Settings) checkPlace(here places) *ConfigError {
	for _, t := range []struct {
		setting string
		set     bool
		places  places
	}{
		{"duplicate-window", s.DuplicateWindow != 0, onBroker | onQueue | onTopic},
		{"exclusive-consumer", s.ExclusiveConsumer != 0, onEntity},
		{"max-message-size", s.MaxMessageSize != 0, onQueue | onTopic},
		{"express", s.Express, onQueue | onTopic},
		{"detect-duplicates", s.DetectDuplicates, onQueue | onTopic},
		{"requires-session", s.RequiresSession, onQueue | onSubscription},
		{"forward-to", s.ForwardTo != "", onQueue | onSubscription},
		{"auto-delete-on-idle", s.AutoDeleteOnIdle != 0, onEntity},
		{"status", s.Status != 0, onEntity},
		{"skip-filter-errors", s.SkipFilterErrors, onSubscription},
	} {
		if t.set && t.places&here == 0 {
			return mistake(t.setting, "means nothing on %s: set it on %s", placeNames[here], placeNames[t.places&onEntity])
		}
	}
	return nil
}

// check returns the first mistake in s, which takes what it leaves unset from inherited.
func (s Settings) check(here places, inherited jms.Settings) *ConfigError {
	if err := s.checkPlace(here); err != nil {
		return err
	}
	for _, t := range []struct {
		setting string
		value   time.Duration
	}{
		{"lock-duration", s.LockDuration},
		{"default-ttl", s.DefaultTTL},
		{"redelivery-delay", s.RedeliveryDelay},
		{"max-redelivery-delay", s.MaxRedeliveryDelay},
		{"duplicate-window", s.DuplicateWindow},
		{"auto-delete-on-idle", s.AutoDeleteOnIdle},
	} {
		if t.value != 0 && t.value != Off && t.value < time.Millisecond {
			return mistake(t.setting, "must be at least 1ms, or off")
		}
	}
	_, badDeadLetterTarget := s.deadLetterTarget()
	_, badTarget := target(s.ForwardTo)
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
	case s.MaxMessageSize < Off:
		return mistake("max-message-size", "must be a number of bytes, or off")
	case s.Status > SendDisabled|ReceiveDisabled:
		return mistake("status", "must be zero, SendDisabled, ReceiveDisabled or both")
	case s.DetectDuplicates && all.DuplicateWindow == Off:
		return mistake("detect-duplicates", "needs a duplicate-window, which is off")
	case s.DetectDuplicates && s.Express:
		return mistake("detect-duplicates", "cannot stand beside express, which stores nothing before it confirms")
	case s.RequiresSession && s.ForwardTo != "":
		return mistake("requires-session", "cannot stand beside forward-to: set it where the messages end up")
	case badDeadLetterTarget != nil:
		return mistake("forward-dead-letters-to", "must name a queue or topic: %v", badDeadLetterTarget)
	case badTarget != nil:
		return mistake("forward-to", "must name a queue or topic: %v", badTarget)
	case s.ExclusiveConsumer == Off && inherited.ExclusiveConsumer:
		return mistake("exclusive-consumer", "cannot be off while the topic has it on: set it on the other subscriptions instead")
	}
	return nil
}

func (s Settings) deadLetterTarget() (string, error) {
	if s.ForwardDeadLettersTo == OwnDeadLetterQueue {
		return OwnDeadLetterQueue, nil
	}
	return target(s.ForwardDeadLettersTo)
}

// target returns the name to forward to, without a prefix such as queue://.
func target(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	switch a, err := jms.ParseAddress(text, jms.Queue); {
	case err != nil:
		return "", err
	case a != jms.Address{Kind: a.Kind, Name: a.Name} || a.Temporary():
		return "", fmt.Errorf("%.100q is not the address of a regular one", text)
	case a.Kind == jms.Topic:
		// Only the name is passed on, so the broker could not keep this promise.
		return "", fmt.Errorf("write %.100q with no prefix, which means the topic unless a queue has that name", a.Name)
	default:
		return a.Name, nil
	}
}

func (s Settings) internal() jms.Settings {
	deadLetterTarget, _ := s.deadLetterTarget() // check reports it
	forwardTo, _ := target(s.ForwardTo)         // likewise
	return jms.Settings{
		LockDuration:         s.LockDuration,
		MaxDeliveries:        uint16(s.MaxDeliveries),
		TimeToLive:           s.DefaultTTL,
		Expired:              map[Switch]jms.ExpiryPolicy{On: jms.DeadLetterExpired, Off: jms.DiscardExpired}[s.DeadLetterExpired],
		ForwardDeadLettersTo: deadLetterTarget,
		RedeliveryDelay:      s.RedeliveryDelay,
		RedeliveryMultiplier: s.RedeliveryMultiplier,
		MaxRedeliveryDelay:   s.MaxRedeliveryDelay,
		MaxSize:              s.MaxSize,
		DuplicateWindow:      s.DuplicateWindow,
		ExclusiveConsumer:    s.ExclusiveConsumer == On,
		MaxMessageSize:       max(s.MaxMessageSize, 0),
		Express:              s.Express,
		DetectDuplicates:     s.DetectDuplicates,
		RequiresSession:      s.RequiresSession,
		ForwardTo:            forwardTo,
		AutoDeleteOnIdle:     max(s.AutoDeleteOnIdle, 0),
		Status:               jms.Status(s.Status),
		SkipFilterErrors:     s.SkipFilterErrors,
	}
}
