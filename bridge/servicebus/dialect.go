package servicebus

import (
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

const (
	sessionFilter = "com.microsoft:session-filter"

	timeoutProperty     = "com.microsoft:timeout"
	lockedUntilProperty = "com.microsoft:locked-until-utc"
	batchSizeProperty   = "com.microsoft:max-message-batch-size"
)

const (
	// sessionWait applies where a receiver does not say how long it waits for a session.
	sessionWait = time.Minute
	// batchSize is the size to which the SDKs are told to fill a batch.
	batchSize = 1 << 20
)

// dialect is what the links of a Service Bus client mean.
type dialect struct{}

func (dialect) Producer(a *wire.Attach) (jms.Address, jms.ProducerOptions, error) {
	address, err := entityOf(a.Target.Address, a)
	return address, jms.ProducerOptions{Impatient: true}, err
}

func (dialect) Consumer(a *wire.Attach) (jms.Address, jms.ConsumerOptions, error) {
	options := jms.ConsumerOptions{LockDuration: jms.DefaultLockDuration, KeepLocks: true}
	address, err := entityOf(a.Source.Address, a)
	if err != nil {
		return address, options, err
	}
	if address.Subscription == "" {
		address.Kind = jms.Queue // the name of a topic must not make a subscription
	}
	options.Session, err = sessionRequestOf(a)
	options.Ungrouped = options.Session == nil
	return address, options, err
}

func sessionRequestOf(a *wire.Attach) (request *jms.SessionRequest, err error) {
	for _, filter := range a.Source.Filter.Entries() {
		if name, _ := codec.TextOf(filter.Key); name != sessionFilter {
			return nil, jms.Errorf(jms.NotImplemented, "the filter %.100q is not supported: only %s is", name, sessionFilter)
		}
		value := decode(filter.Value)
		if described, ok := value.(codec.Described); ok {
			value = described.Value
		}
		if id, ok := textOf(value); ok {
			request = &jms.SessionRequest{ID: id}
		} else if value == nil {
			request = &jms.SessionRequest{Next: true, Wait: waitOf(a)}
		} else {
			return nil, jms.Errorf(jms.Invalid, "the value of %s must be a string, or null for the next session", sessionFilter)
		}
	}
	return request, nil
}

func waitOf(a *wire.Attach) time.Duration {
	ms, ok := integerOf(linkProperty(a, timeoutProperty))
	if !ok {
		return sessionWait
	}
	return time.Duration(min(max(ms, 0), jms.MaxSessionWait.Milliseconds())) * time.Millisecond
}

func (dialect) Opened(reply *wire.Attach, l *broker.Link) {
	if reply.Role == wire.Receiver {
		reply.Properties = oneEntry(batchSizeProperty, min(reply.MaxMessageSize, batchSize))
		return
	}
	asked := reply.Source.Filter.Entries().Get(sessionFilter)
	if asked == nil {
		return
	}
	// Each SDK can read the granted id only in the form in which it asked.
	id, lockedUntil := l.Session()
	var granted any = id
	if described, ok := decode(asked).(codec.Described); ok {
		granted = codec.Described{Descriptor: described.Descriptor, Value: id}
	}
	ticks := int64(lockedUntil)*ticksPerMillisecond + ticksAtUnixEpoch
	reply.Source.Filter, reply.Properties = oneEntry(sessionFilter, granted), oneEntry(lockedUntilProperty, ticks)
}

func oneEntry(key codec.Symbol, value any) wire.Map {
	return wire.NewMap(codec.Map{{Key: key, Value: value}})
}

// lockEnd gives a lock that never runs out an end, since the SDKs plan their renewals by it.
func lockEnd(lockedUntil, now jms.Time) jms.Time {
	if lockedUntil == 0 {
		return now.Add(jms.DefaultLockDuration)
	}
	return lockedUntil
}
