package stomp

import "time"

// advance follows the broker, in which a subscription's locks have grown older.
func (c *conn) advance(s *subscription, by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range s.unsettled {
		s.unsettled[i].until.Advance(by)
	}
	if n := len(s.unsettled); n > 0 {
		c.watchExpiry(s, s.unsettled[n-1].until)
	}
}

// clear gives a subscription its whole prefetch back, since its messages are gone.
func (c *conn) clear(s *subscription) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(s.unsettled) > 0 && !c.ending {
		s.forget(0, len(s.unsettled))
		c.owe(s)
		c.flushLocked()
	}
}
