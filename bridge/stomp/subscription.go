package stomp

import (
	"time"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// subscription is a consumer. It can close before UNSUBSCRIBE, at its limit or at the end of browsing.
type subscription struct {
	terms
	link    *broker.Link
	id      string // the client's
	hasID   bool   // stomp-php gives none, whatever the version
	number  uint64 // ours, which unlike the id is never used again
	openRef uint64

	// Guarded by conn.mu, as is terms.prefetch.
	delivered uint64
	unsettled []held // in the order of delivery
	// enlisted has the deliveries that open transactions settle, by number.
	enlisted map[uint64]*enlistment
	// expiry is nil unless its locks run out.
	expiry *time.Timer
	// deletes says that its durable subscription goes with it, and that closeRef awaits that.
	deletes  bool
	closeRef uint64
	owed     bool // it is in conn.owed
	closed   bool
}

func (c *conn) subscribe(f *frame.Frame, r receipt) (err error) {
	s := &subscription{}
	if s.id, s.hasID = f.Lookup(hdrID); s.hasID {
		if s.id, err = keep(hdrID, s.id); err != nil {
			return err
		}
	}
	if s.terms, err = c.parseTerms(f); err != nil {
		return err
	}
	if err = c.register(s); err != nil {
		return err
	}
	opened := answer{receipt: r}
	if r.wanted {
		opened.start = s
	}
	c.submit(opened, func(ref uint64) {
		c.takeReplies(s.destination)
		if c.open(s, ref); !r.wanted {
			c.owe(s)
		}
	})
	return nil
}

func (c *conn) register(s *subscription) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byID[s.id]; s.hasID && old != nil {
		if !old.ended() {
			return jms.Errorf(jms.Invalid, "the subscription id %.100q is in use on this connection: choose another", s.id)
		}
		c.remove(old)
	}
	if len(c.byNumber) == maxSubscriptions {
		for _, old := range c.byNumber {
			if old.ended() {
				c.remove(old)
			}
		}
	}
	if len(c.byNumber) == maxSubscriptions {
		return jms.Errorf(jms.LimitExceeded,
			"a connection may have %d subscriptions: end one, or open another connection", maxSubscriptions)
	}
	c.subscribed++
	if s.number, c.byNumber[c.subscribed] = c.subscribed, s; s.hasID {
		c.byID[s.id] = s
	}
	return nil
}

// The functions below need c.mu.

func (c *conn) open(s *subscription, ref uint64) {
	s.openRef, s.link = ref, c.broker.OpenConsumer(s.address, s.options, s)
}

// ended reports whether the subscription is closed, or has had and settled all that it asked for.
func (s *subscription) ended() bool {
	return s.closed || (s.delivered == s.limit && len(s.unsettled) == 0 && len(s.enlisted) == 0)
}

// close returns the unsettled messages.
func (c *conn) close(s *subscription) {
	switch {
	case s.closed:
	case s.deletes:
		c.broker.Unsubscribe(s.link)
	default:
		c.broker.CloseLink(s.link)
	}
	if s.closed, s.unsettled = true, nil; s.expiry != nil {
		s.expiry.Stop()
	}
}

// remove also frees the subscription's id, and is for the reader alone.
func (c *conn) remove(s *subscription) {
	c.close(s)
	if delete(c.byNumber, s.number); s.hasID {
		delete(c.byID, s.id)
	}
}
