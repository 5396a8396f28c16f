package stomp

import (
	"cmp"
	"math"
	"strings"
	"time"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

type ackMode uint8

const (
	ackAuto ackMode = iota
	ackClient
	ackClientIndividual
)

var ackModes = map[string]ackMode{"": ackAuto, "auto": ackAuto, "client": ackClient, "client-individual": ackClientIndividual}

const unlimited = math.MaxInt64

// terms are what SUBSCRIBE asks for, in any broker's dialect.
type terms struct {
	destination string // as the client wrote it
	address     jms.Address
	wildcard    bool
	options     jms.ConsumerOptions
	mode        ackMode
	// limit is how many messages it takes in all.
	limit uint64
	// prefetch counts messages. It follows window, which counts bytes, unless that is zero.
	prefetch, window uint64
	// xstream asks for maps in ActiveMQ's shape.
	xstream bool
}

func (c *conn) parseTerms(f *frame.Frame) (t terms, err error) {
	if t.destination, t.address, err = c.destinationOf(f, hdrSubscriptionType); err != nil {
		return t, err
	}
	t.wildcard = t.address.Wildcard()
	var known bool
	if t.mode, known = ackModes[f.Get(hdrAck)]; !known {
		return t, jms.Errorf(jms.Invalid, "ack must be auto, client or client-individual, not %.40q", f.Get(hdrAck))
	}
	h := &headerReader{Frame: f}
	t.options = jms.ConsumerOptions{
		TracksLocks:    true,
		Browse:         h.flag(false, hdrBrowser),
		Exclusive:      h.flag(false, "activemq.exclusive", "exclusive", "x-single-active-consumer"),
		Priority:       int32(h.number(0, math.MinInt32, math.MaxInt32, "activemq.priority", "x-priority")),
		LockDuration:   time.Duration(h.number(0, 0, maxLockDuration.Milliseconds(), hdrLockDuration)) * time.Millisecond,
		KeepOnRollback: true,
	}
	t.options.ReceiveAndDelete = t.mode == ackAuto && !t.options.Browse
	if selector := f.Get(hdrSelector); selector != "" {
		t.options.Selector = jms.ConvertStrings + selector // since a STOMP sender has only text
	}
	t.limit = uint64(h.number(unlimited, 1, unlimited, hdrMaxMessages))
	t.readPrefetch(h)
	t.xstream = h.wantsJSON()
	t.options.Subscription = c.subscriptionOf(h, t.address)
	t.options.Subscription.NoLocal = h.flag(false, "no-local", "activemq.noLocal")
	return t, cmp.Or(h.err, refuseUnsupported(f, unsupportedOnSubscribe), t.checkKind(f))
}

// readPrefetch knows that zero means no limit to RabbitMQ, and one at a time to the ActiveMQs.
func (t *terms) readPrefetch(h *headerReader) {
	n := int64(defaultPrefetch)
	switch name := h.First(hdrPrefetch, hdrWindowSize, hdrOldWindowSize, hdrActiveMQPrefetch).Name; name {
	case hdrPrefetch:
		n = cmp.Or(h.number(0, 0, unlimited, name), maxPrefetch)
	case hdrActiveMQPrefetch:
		n = h.number(0, -1, unlimited, name)
	case hdrWindowSize, hdrOldWindowSize:
		if window := h.number(0, -1, unlimited, name); window < 0 {
			n = window
		} else if t.mode != ackAuto {
			n, t.window = 1, uint64(window)
		}
	}
	t.prefetch = min(max(uint64(n), 1), maxPrefetch) // -1, Artemis's no limit, wraps to the most
}

// checkKind refuses what the destination cannot give, and lets the headers say what a bare name is.
func (t *terms) checkKind(f *frame.Frame) error {
	noLocal := t.options.Subscription.NoLocal
	if t.address.Kind == jms.AnyKind && !t.address.DeadLetter &&
		(noLocal || f.First(nameHeaders...).Value != "" || f.Get(hdrSubscriptionName) != "") {
		t.address.Kind = jms.Topic
	}
	switch {
	case t.options.Browse && t.address.Kind == jms.Topic && !isQueue(t.address):
		return jms.Errorf(jms.NotAllowed, "a topic keeps nothing to browse: name one of its subscriptions, as TOPIC/Subscriptions/NAME")
	case noLocal && isQueue(t.address):
		return jms.Errorf(jms.NotImplemented, "no-local works only on a topic: on %.100q, keep out the client's own messages by a selector", t.destination)
	case t.options.Browse || isQueue(t.address):
		t.options.Subscription = jms.Subscription{}
	}
	return nil
}

// isQueue reports whether an address is sure to be read as a queue.
func isQueue(a jms.Address) bool { return a.Kind == jms.Queue || a.Subscription != "" || a.DeadLetter }

// nameHeaders name a durable subscription. stomp-php sends two, and this is Artemis's order.
var nameHeaders = []string{
	"durable-subscription-name", "durable-subscriber-name", "activemq.subscriptionName",
	"activemq.subcriptionName", // ActiveMQ once spelled it so
}

// subscriptionOf returns the JMS subscription that SUBSCRIBE or UNSUBSCRIBE names.
func (c *conn) subscriptionOf(h *headerReader, topic jms.Address) (s jms.Subscription) {
	durable := h.flag(false, "durable", hdrPersistent) && !h.flag(false, "auto-delete")
	switch name := h.First(nameHeaders...).Value; {
	case name != "":
		// JMS has no unshared subscription without a client id.
		s = jms.Subscription{Name: name, Durable: true, Shared: !c.hasClientID}
	case h.Get(hdrSubscriptionName) != "":
		s = jms.Subscription{Name: h.Get(hdrSubscriptionName), Durable: durable, Shared: true}
	case durable || h.Get(hdrQueueName) != "":
		// RabbitMQ lets one name serve for several topics, where JMS would replace one subscription by the next.
		s = jms.Subscription{Name: h.First(hdrQueueName, hdrID).Value + "@" + topic.Name, Durable: durable, Shared: true, Global: true}
	}
	s.Name, s.Shared = strings.Clone(s.Name), h.flag(s.Shared, hdrShared)
	return s
}
