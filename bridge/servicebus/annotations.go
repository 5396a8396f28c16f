package servicebus

import (
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// The annotations that only the broker may set.
const (
	sequenceAnnotation        = "x-opt-sequence-number"
	enqueueSequenceAnnotation = "x-opt-enqueue-sequence-number"
	enqueuedAnnotation        = "x-opt-enqueued-time"
	lockedUntilAnnotation     = "x-opt-locked-until"
	stateAnnotation           = "x-opt-message-state"
	sourceAnnotation          = "x-opt-deadletter-source"
	lockTokenAnnotation       = "x-opt-lock-token"
	// priorityAnnotation keeps a sender's priority, which Service Bus passes on
	// and does not act on. The Go SDK sets it to zero by accident.
	priorityAnnotation = "x-opt-jetbus-priority"
)

func isBrokers(e message.Entry) bool {
	switch string(e.Name()) {
	case sequenceAnnotation, enqueueSequenceAnnotation, enqueuedAnnotation, lockedUntilAnnotation,
		stateAnnotation, sourceAnnotation, lockTokenAnnotation, priorityAnnotation:
		return true
	default:
		return false
	}
}

// isMistyped finds a sender's annotation on which the SDKs would fail.
func isMistyped(e message.Entry) bool {
	switch string(e.Name()) {
	case "x-opt-scheduled-enqueue-time":
		return typeOf(e.Value) != codec.TypeTimestamp
	case "x-opt-partition-key", "x-opt-via-partition-key":
		return typeOf(e.Value) != codec.TypeString
	default:
		return false
	}
}

func typeOf(v message.Value) codec.Type {
	r := codec.NewReader(v)
	return r.Type()
}

// encoder encodes the few values that are added to a message into one buffer.
type encoder []byte

func (e *encoder) value(v any) message.Value {
	start := len(*e)
	*e = codec.AppendValue(*e, v)
	return message.Value((*e)[start:])
}

func (e *encoder) annotation(name codec.Symbol, v any) message.Entry {
	return message.Entry{Key: e.value(name), Value: e.value(v)}
}

func (e *encoder) property(name string, v any) message.Entry {
	return message.Entry{Key: e.value(name), Value: e.value(v)}
}
