package broker

import (
	"sync/atomic"
	"time"

	"jetbus/jms"
	"jetbus/jms/queue"
)

const (
	// connWindow is to a connection what [queue.Window] is to one of its consumers.
	connWindow = 8 * queue.Window
	// narrowWindow takes its place while all connections together have too much unwritten.
	narrowWindow = 64 << 10
	// recountInterval spaces the walks over all connections.
	recountInterval = 100 * time.Millisecond
)

// window counts the deliveries that a connection's bridge has yet to write.
type window struct {
	unwritten atomic.Int64
	// reopensAt is zero while the window is open. The owner sets it, and the bridge clears it as it asks to resume.
	reopensAt atomic.Int64

	// The rest is the owner's.

	paused bool
	// counted is the connection's part of the owner's sum.
	counted int64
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
	left := c.window.unwritten.Add(-weight)
	if at := c.window.reopensAt.Load(); at != 0 && left <= at && c.window.reopensAt.CompareAndSwap(at, 0) {
		c.add(command{verb: resume})
	}
}

// taker is a link as its queue sees it.
type taker struct{ *Link }

// Dealt counts a delivery that the bridge has not got yet, so its Written is
// sure to find the window shut.
func (t taker) Dealt(weight int) {
	c, w := t.conn, &t.conn.window
	unwritten := w.unwritten.Add(int64(weight))
	c.owner.unwritten, w.counted = c.owner.unwritten+unwritten-w.counted, unwritten
	if size := c.owner.windowSize(); unwritten > size && !w.paused {
		w.reopensAt.Store(size / 2)
		c.pause(true)
	}
}

// windowSize counts afresh before it narrows the windows. The owner hears of no
// write, which spares the bridges a counter that they would all contend for.
func (o *owner) windowSize() int64 {
	if o.unwritten > o.cfg.MaxUnwritten && o.now.Sub(o.counted).Abs() >= recountInterval {
		o.unwritten, o.counted = 0, o.now
		for c := range o.conns {
			c.window.counted = c.window.unwritten.Load()
			o.unwritten += c.window.counted
		}
	}
	if o.unwritten > o.cfg.MaxUnwritten {
		return narrowWindow
	}
	return connWindow
}

func (c *Conn) pause(paused bool) {
	c.window.paused = paused
	for l := range c.links {
		if l.consumer != nil {
			l.consumer.Pause(paused)
		}
	}
}
