package stomp

import "math"

// owe has the next flush renew a subscription's credit. The caller holds c.mu.
func (c *conn) owe(s *subscription) {
	if !s.owed {
		s.owed = true
		c.owed = append(c.owed, s)
	}
}

// flush hands the broker the buffered commands, with one renewal of credit for
// each subscription, however many of its messages were settled.
func (c *conn) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushLocked()
}

func (c *conn) flushLocked() {
	for _, s := range c.owed {
		if s.owed = false; !s.closed {
			c.renewCredit(s)
		}
	}
	clear(c.owed)
	c.owed = c.owed[:0]
	c.broker.Flush()
}

func (c *conn) renewCredit(s *subscription) {
	settled := s.delivered - uint64(len(s.unsettled))
	left := s.limit - settled
	switch {
	case s.options.Browse: // once, and Drained ends it
		c.broker.Flow(s.link, 0, uint32(min(left, math.MaxInt32)), true)
	case s.ended():
		// It must not keep its groups, or hold up a topic.
		c.close(s)
	default:
		c.broker.Flow(s.link, uint32(settled), uint32(min(left, s.prefetch)), false)
	}
}

// fitWindow turns a prefetch in bytes into so many messages of the latest size. The caller holds c.mu.
func (c *conn) fitWindow(s *subscription, size int) {
	if s.window > 0 {
		s.prefetch = min((s.window-1)/uint64(max(size, 1))+1, maxPrefetch)
		c.owe(s)
	}
}
