package amqp

import (
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
)

// The capabilities with which JMS clients say what kind of node they mean.
const (
	capabilityQueue          = "queue"
	capabilityTopic          = "topic"
	capabilityTemporaryQueue = "temporary-queue"
	capabilityTemporaryTopic = "temporary-topic"
	capabilityShared         = "shared"
)

// targetAddress returns where a producer sends.
func targetAddress(t *wire.Target) (jms.Address, error) {
	switch {
	case t != nil && t.Coordinator:
		return jms.Address{}, errTransactions
	case t == nil || (t.Address == "" && !t.Dynamic):
		return jms.Address{}, notImplemented("a sender without a target address (anonymous relay) is not supported; name a queue or topic")
	}
	return nodeAddress(&t.Terminus)
}

// sourceAddress returns where a consumer receives from.
func sourceAddress(s *wire.Source) (jms.Address, error) {
	if s == nil {
		// This is how a JMS client looks for a durable subscription by link name.
		return jms.Address{}, wire.Errorf(wire.NotFound, "the link has no source, and no subscription has its name")
	}
	a, err := nodeAddress(&s.Terminus)
	subscribes := a.Kind == jms.Topic && a.Subscription == ""
	switch {
	case err != nil:
	case s.Filter != nil:
		err = notImplemented("filters, such as a selector or no-local, are not supported")
	case s.DistributionMode == wire.DistributionCopy && !subscribes:
		err = notImplemented("browsing a queue (distribution-mode copy) is not supported")
	}
	return a, err
}

// lasting reports whether a source asks to be more than its link.
func lasting(s *wire.Source) bool {
	return s.Durable != 0 || s.ExpiryPolicy == wire.ExpiryNever || s.Has(capabilityShared)
}

func nodeAddress(t *wire.Terminus) (jms.Address, error) {
	kind := jms.AnyKind
	switch {
	case t.Dynamic || t.Has(capabilityTemporaryQueue) || t.Has(capabilityTemporaryTopic):
		return jms.Address{}, notImplemented("temporary queues and topics (dynamic nodes) are not supported")
	case t.Has(capabilityQueue):
		kind = jms.Queue
	case t.Has(capabilityTopic):
		kind = jms.Topic
	}
	return jms.ParseAddress(t.Address, kind)
}

// ownTerminus is the broker's version of a terminus that the peer asked for. It
// repeats the address untouched, which clients compare, and claims no
// capability but the kind.
func ownTerminus(asked *wire.Terminus) wire.Terminus {
	t := wire.Terminus{Address: asked.Address, Durable: asked.Durable, ExpiryPolicy: asked.ExpiryPolicy}
	for _, kind := range []string{capabilityQueue, capabilityTopic} {
		if asked.Has(kind) {
			t.Capabilities = []string{kind}
			break
		}
	}
	return t
}
