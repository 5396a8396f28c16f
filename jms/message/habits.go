package message

import (
	"cmp"
	"strconv"
	"strings"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// The properties by which the clients of ActiveMQ and Artemis instruct a broker.
const (
	delayProperty = "AMQ_SCHEDULED_DELAY"
	// DuplicateProperty is the id by which a sender wants a repeat to be known.
	DuplicateProperty = "_AMQ_DUPL_ID"
)

// How JMS and Service Bus clients say when a message is due.
const (
	deliveryTimeAnnotation = "x-opt-delivery-time"
	scheduledAnnotation    = "x-opt-scheduled-enqueue-time"
)

// habits is what a message's annotations and properties ask of the broker.
type habits struct {
	deliveryTime jms.Time
	delay        jms.Time
	// delayIsProperty says that delayProperty is present.
	delayIsProperty bool
	// scheduled says that scheduledAnnotation gives a time.
	scheduled   bool
	duplicateID Value
	// err is why the message must be refused.
	err error
}

// DeliveryTime returns the time before which the sender wants no delivery of a
// message that arrives now. It is not after now if there is no delay.
func (m *Message) DeliveryTime(now jms.Time) jms.Time {
	return max(m.habits.deliveryTime, now+m.habits.delay)
}

// Scheduled reports whether the sender gave a time in the way of Service Bus,
// be it past or future.
func (m *Message) Scheduled() bool { return m.habits.scheduled }

// DuplicateID returns the id by which the sender wants a repeat to be known, or nil.
func (m *Message) DuplicateID() []byte {
	switch r := codec.NewReader(m.habits.duplicateID); r.Type() {
	case codec.TypeString, codec.TypeSymbol:
		return r.TextBytes()
	case codec.TypeBinary:
		return r.Binary()
	default:
		return m.habits.duplicateID
	}
}

var withoutDelay = NewChanges(nil, codec.Map{{Key: delayProperty}})

// ArrivalChanges returns what is laid over the message from the start. As in
// ActiveMQ, a delay is used up, so that a route that passes the properties on
// does not delay the message at every hop.
func (m *Message) ArrivalChanges() jms.Changes {
	if m.habits.delayIsProperty {
		return withoutDelay
	}
	return nil
}

func (h *habits) noteAnnotation(name, _, value []byte) {
	switch string(name) {
	case deliveryTimeAnnotation, scheduledAnnotation:
		at := h.milliseconds(name, value)
		h.deliveryTime = max(h.deliveryTime, at)
		h.scheduled = h.scheduled || (at != 0 && string(name) == scheduledAnnotation)
	case "x-opt-delivery-delay":
		h.delay = max(h.delay, h.milliseconds(name, value))
	case "x-opt-delivery-cron", "x-opt-delivery-repeat", "x-opt-delivery-period":
		h.refuseRepeat(name, value)
	}
}

func (h *habits) noteProperty(name, _, value []byte) {
	switch string(name) {
	case "_AMQ_SCHED_DELIVERY", "AMQ_SCHEDULED_TIME":
		h.deliveryTime = max(h.deliveryTime, h.milliseconds(name, value))
	case delayProperty:
		h.delay, h.delayIsProperty = max(h.delay, h.milliseconds(name, value)), true
	case "AMQ_SCHEDULED_CRON", "AMQ_SCHEDULED_REPEAT", "AMQ_SCHEDULED_PERIOD":
		h.refuseRepeat(name, value)
	case DuplicateProperty:
		if !Value(value).IsNull() {
			h.duplicateID = value
		}
	}
}

// milliseconds reads a whole number of any type, or as text, which is all that STOMP has.
func (h *habits) milliseconds(name []byte, value Value) jms.Time {
	text := strings.TrimSpace(value.String())
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil && h.err == nil {
		h.err = jms.Errorf(jms.Invalid, "%s must be a whole number of milliseconds, not %.40q", name, text)
	}
	return jms.Time(min(max(n, 0), jms.EndOfTime))
}

func (h *habits) refuseRepeat(name []byte, value Value) {
	if text := value.String(); text != "" && text != "0" && h.err == nil {
		h.err = jms.Errorf(jms.NotImplemented,
			"cron and repeating schedules are not supported: leave out %s, and send each message with a delay of its own", name)
	}
}
