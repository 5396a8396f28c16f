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
	capabilityGlobal         = "global"
)

// nodeAddress returns what a terminus names. A dynamic one has only a kind.
func nodeAddress(t *wire.Terminus) (jms.Address, error) {
	kind := jms.AnyKind
	switch {
	case t.Has(capabilityQueue) || t.Has(capabilityTemporaryQueue):
		kind = jms.Queue
	case t.Has(capabilityTopic) || t.Has(capabilityTemporaryTopic):
		kind = jms.Topic
	}
	if t.Dynamic {
		return jms.Address{Kind: kind}, nil
	}
	return parseAddress(t.Address, kind, t.Has(capabilityTemporaryQueue) || t.Has(capabilityTemporaryTopic))
}

// parseAddress keeps the temporary destination of some other broker, as an old
// reply-to may name one, from being created here as a lasting one.
func parseAddress(text string, kind jms.Kind, temporary bool) (jms.Address, error) {
	a, err := jms.ParseAddress(text, kind)
	if temporary && !a.Temporary() {
		return a, jms.Errorf(jms.NotFound, "%.100q is no temporary destination of this broker", text)
	}
	return a, err
}

// ownTerminus is the broker's version of a terminus that the peer asked for. It
// repeats the address untouched, which clients compare, and claims only the
// capabilities that it acts on.
func ownTerminus(asked *wire.Terminus) wire.Terminus {
	t := wire.Terminus{Address: asked.Address, Durable: asked.Durable, ExpiryPolicy: asked.ExpiryPolicy, Dynamic: asked.Dynamic}
	for _, capability := range [...]string{
		capabilityQueue, capabilityTopic, capabilityTemporaryQueue, capabilityTemporaryTopic, capabilityShared, capabilityGlobal,
	} {
		if asked.Has(capability) {
			t.Capabilities = append(t.Capabilities, capability)
		}
	}
	return t
}

// nameTerminus tells the peer the address that the broker chose or found.
func nameTerminus(reply *wire.Attach, a jms.Address) {
	switch {
	case reply.Role == wire.Sender && (reply.Source.Dynamic || reply.Source.Address == ""):
		reply.Source.Address = a.Name
	case reply.Role == wire.Receiver && reply.Target.Dynamic:
		reply.Target.Address = a.Name
	}
}
