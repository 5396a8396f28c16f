package broker

import (
	"sync/atomic"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/queue"
)

// Link is a producer or a consumer of one connection.
type Link struct {
	// Context is the bridge's own.
	Context any

	conn    *Conn
	address jms.Address
	options jms.ConsumerOptions
	// written is the weight of deliveries that the owner has yet to hear of.
	written atomic.Int64

	// The rest is the owner's.

	target   *namespace.Target // of a producer
	consumer *queue.Consumer   // stays after the link closes, to settle by
	// refusal is why the link cannot be used: it was refused, or is closed.
	refusal error
	// withheld has the answers that are kept back to slow a producer.
	withheld []heldEvent
}

var (
	errLinkClosed  = jms.Errorf(jms.NotAllowed, "the link is closed")
	errNotProducer = jms.Errorf(jms.NotAllowed, "the link is not one to send on")
	errNotConsumer = jms.Errorf(jms.NotAllowed, "the link is not one to receive on")
)
