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
	case broker.Sent, broker.Settled, broker.Begun, broker.Discharged:
		c.arrive(e.Ref, e.Err)
	case broker.Answered:
		if c.arrive(e.Ref, e.Err); e.Err == nil {
			c.answers.at(e.Ref).renewal.grant(e.Answer.Times[0])
		}
	case broker.Synced:
		c.arrive(e.Ref, nil)
		return !c.answers.at(e.Ref).behind
	case broker.Opened:
		c.opened(e)
	case broker.Closed:
		return c.closed(e)
	default:
		return false
	}
	return true
}

func (c *conn) opened(e *broker.Event) {
	switch link := e.Link.Context.(type) {
	case *subscription:
		c.arrive(link.openRef, e.Err)
	case *temporary:
		c.arrive(link.openRef, e.Err)
	}
}

// closed leaves the writer a subscription that the broker ended, which STOMP can only tell by an ERROR.
func (c *conn) closed(e *broker.Event) (absorbed bool) {
	switch link := e.Link.Context.(type) {
	case *subscription:
		if !link.deletes {
			return e.Err == nil
		}
		c.arrive(link.closeRef, e.Err)
	case *producer:
		link.closed.Store(true)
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
