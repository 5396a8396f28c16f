package broker

import (
	"slices"

	"jetbus/jms/op"
)

// heldEvent is an event and the operation that it must not overtake.
type heldEvent struct {
	Event
	after op.Position
}

// charge is the weight of a batch's sends, which is lifted once they are stored.
type charge struct {
	conn   *Conn
	weight int64
	after  op.Position
}

// gate holds back each connection's events, in order, until the store has
// caught up with them.
type gate struct {
	conns   []*Conn // those with held events
	charges []charge
	// awaited is the newest operation that anything waits for.
	awaited op.Position
}

func (g *gate) hold(c *Conn, e heldEvent) {
	if len(c.held) == 0 {
		g.conns = append(g.conns, c)
	}
	c.held = append(c.held, e)
	g.awaited = max(g.awaited, e.after)
}

func (g *gate) charge(c charge) {
	g.charges = append(g.charges, c)
	g.awaited = max(g.awaited, c.after)
}

// release lets go of all that waited for no more than stored.
func (g *gate) release(stored op.Position) {
	g.conns = slices.DeleteFunc(g.conns, func(c *Conn) bool {
		n := 0
		for n < len(c.held) && c.held[n].after <= stored {
			n++
		}
		if n > 0 {
			c.publish(c.held[:n])
			c.held = slices.Delete(c.held, 0, n)
		}
		if n == 1 && len(c.held) == 0 && cap(c.held) > maxIdleEvents {
			c.held = nil
		}
		return len(c.held) == 0
	})
	g.charges = slices.DeleteFunc(g.charges, func(c charge) bool {
		if c.after <= stored {
			c.conn.account(0, -c.weight)
		}
		return c.after <= stored
	})
}
