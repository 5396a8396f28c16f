package stomp

import "jetbus/jms/broker"

// collect takes the broker's events. It counts answers at once, and leaves the
// writer those events that have a place among the frames.
//
// The reader collects too, when it is out of room. A script may send a long run
// of messages before it reads any, and the writer is then stuck in a write.
// The caller holds c.mu.
func (c *conn) collect() {
	c.taken = c.broker.Take(c.taken)
	for i := range c.taken {
		if e := &c.taken[i]; !c.absorb(e) {
			c.unwritten = append(c.unwritten, *e)
		}
	}
	clear(c.taken)
	c.answers.dropSilent()
}

// absorb reports whether it has dealt with an event.
func (c *conn) absorb(e *broker.Event) bool {
	switch e.Kind {
	case broker.Sent, broker.Settled, broker.Synced:
		c.arrive(e.Ref, e.Err)
	case broker.Opened:
		if s, ok := e.Link.Context.(*subscription); ok {
			c.arrive(s.openRef, e.Err)
		}
	case broker.Closed:
		if s, ok := e.Link.Context.(*subscription); ok {
			s.over = true
			return false
		}
		e.Link.Context.(*producer).closed.Store(true)
	default:
		return false
	}
	return true
}

// signal wakes the one goroutine that waits on ch, now or when it next looks.
func signal(ch chan struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
