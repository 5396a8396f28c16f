package stomp

import (
	"slices"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// A delivery whose lock has run out still counts toward the prefetch, since a
// client that is behind would get a copy of all its prefetch with each lock
// duration. But a client may also leave a message unanswered on purpose. So
// it stops counting once the client has answered a later one, and one stops
// whenever the newest lock runs out. All of this needs conn.mu.

// expiryMargin lets the broker offer the message to a consumer that has room first.
const expiryMargin = 10 * time.Millisecond

// watchExpiry takes when a lock runs out, or zero.
func (c *conn) watchExpiry(s *subscription, until jms.Time) {
	if until == 0 {
		return
	}
	wait := until.Sub(jms.TimeOf(time.Now())) + expiryMargin
	if s.expiry == nil {
		s.expiry = time.AfterFunc(wait, func() { c.checkExpiry(s) })
	} else {
		s.expiry.Reset(wait)
	}
}

func (c *conn) checkExpiry(s *subscription) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ending || len(s.unsettled) == 0:
	case s.forgetExpired(1):
		c.owe(s)
		c.flushLocked()
	default:
		c.watchExpiry(s, s.unsettled[0].until)
	}
}

// forgetExpired drops up to so many of the oldest deliveries, as far as their locks have run out.
func (s *subscription) forgetExpired(most int) (forgot bool) {
	n := 0
	for n < most && s.unsettled[n].until.Due(jms.TimeOf(time.Now())) {
		n++
	}
	s.forget(0, n)
	return n > 0
}

// find returns a delivery that is unsettled or enlisted, or nil.
func (s *subscription) find(number uint64) *held {
	if i, found := slices.BinarySearchFunc(s.unsettled, held{number: number}, compareHeld); found {
		return &s.unsettled[i]
	}
	if e := s.enlisted[number]; e != nil {
		return &e.held
	}
	return nil
}

// renewal is a request to renew one delivery's lock.
type renewal struct {
	of     *subscription
	number uint64
	until  jms.Time // the answer
}

func (c *conn) renew(s *subscription, number uint64, r receipt) {
	a := answer{receipt: r, awaited: 1, harmless: jms.LockLost, renewal: &renewal{of: s, number: number}}
	c.broker.Ask(broker.RenewHeld{Link: s.link, Token: s.find(number).token}, c.answers.push(a))
}

func (r *renewal) grant(until jms.Time) {
	r.until = until
	if h := r.of.find(r.number); h != nil {
		h.until = until
	}
}
