package broker

import (
	"sync/atomic"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// connWindow is to a connection what [queue.Window] is to one of its consumers.
const connWindow = 8 * queue.Window

// window counts the deliveries that a connection's bridge has yet to write.
type window struct {
	unwritten atomic.Int64
	// shut is set by the owner, and cleared by the bridge as it asks to resume.
	shut atomic.Bool
	// paused is the owner's own record of it.
	paused bool
}

// Written tells the broker that a delivery has left the bridge's hands. A
// consumer that has too much unwritten gets no more, whatever its credit, and
// so it is with all the consumers of a connection.
func (c *Conn) Written(l *Link, d *jms.Delivery) {
	weight := int64(queue.Weight(len(d.Encoded)))
	// Reporting in large steps is enough: what goes unreported never fills the window.
	if l.written.Add(weight) >= queue.Window/4 {
		c.add(command{verb: written, link: l, ref: uint64(l.written.Swap(0))})
	}
	if c.window.unwritten.Add(-weight) <= connWindow/2 && c.window.shut.CompareAndSwap(true, false) {
		c.add(command{verb: resume})
	}
}

// taker is a link as its queue sees it.
type taker struct{ *Link }

// Dealt counts a delivery that the bridge has not got yet, so its Written is
// sure to find the window shut.
func (t taker) Dealt(weight int) {
	c := t.conn
	if c.window.unwritten.Add(int64(weight)) > connWindow && !c.window.paused {
		c.window.shut.Store(true)
		c.pause(true)
	}
}

func (c *Conn) pause(paused bool) {
	c.window.paused = paused
	for l := range c.links {
		if l.consumer != nil {
			l.consumer.Pause(paused)
		}
	}
}
