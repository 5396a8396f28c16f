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

func (o *owner) openLink(l *Link, v verb) {
	create := !o.cfg.NoAutoCreate
	if v == openConsumer {
		l.consumer, l.refusal = o.ns.Consume(l.address, create, l.options, taker{l})
	} else {
		l.target, l.refusal = o.ns.Target(l.address, create)
	}
	if l.refusal == nil {
		l.conn.links[l] = struct{}{}
	}
	if l.consumer != nil {
		l.consumer.Pause(l.conn.window.paused)
	}
	o.tell(l.conn, o.ns.Defined(), Event{Kind: Opened, Link: l, Err: l.refusal})
}

func (o *owner) closeLink(l *Link, why error) {
	if l.refusal == nil {
		o.endLink(l, jms.Clean)
		o.tell(l.conn, l.conn.last, Event{Kind: Closed, Link: l, Err: why})
	}
}

func (o *owner) endLink(l *Link, how jms.Ending) {
	if l.consumer != nil {
		before := o.ns.Output.Position
		o.ns.CloseConsumer(l.consumer, how, o.now)
		o.madeBy(l.conn, before)
	}
	o.releaseWithheld(l)
	o.forget(l)
}

func (o *owner) forget(l *Link) {
	l.refusal = errLinkClosed
	delete(l.conn.links, l)
}

func (o *owner) endConn(c *Conn, how jms.Ending, why error) {
	for l := range c.links {
		o.endLink(l, how)
	}
	c.ended = true
	delete(o.conns, c)
	o.tell(c, c.last, Event{Kind: Ended, Err: why})
}
