package stomp

import (
	"math"
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

type ackMode uint8

const (
	ackAuto ackMode = iota
	ackClient
	ackClientIndividual
)

var ackModes = map[string]ackMode{"": ackAuto, "auto": ackAuto, "client": ackClient, "client-individual": ackClientIndividual}

type subscription struct {
	link        *broker.Link
	id          string // the client's
	number      uint64 // ours, which unlike the id is never used again
	destination string // as the client wrote it
	address     jms.Address
	mode        ackMode
	prefetch    uint32
	openRef     uint64

	// Guarded by conn.mu.
	delivered uint64
	settled   uint32 // wraps, as the broker's count does
	unsettled []held // in the order of delivery
	owed      bool   // it is in conn.owed
	closed    bool   // UNSUBSCRIBE was read
	over      bool   // the broker has closed the link
	finished  bool   // and the writer is past its last delivery
}

func (c *conn) subscribe(f *frame.Frame, r receipt) error {
	s, err := parseSubscribe(f)
	switch {
	case err != nil:
		return err
	case c.byID[s.id] != nil:
		return jms.Errorf(jms.Invalid, "the subscription id %.100q is in use on this connection: choose another", s.id)
	case len(c.byID) == maxSubscriptions:
		return jms.Errorf(jms.LimitExceeded,
			"a connection may have %d subscriptions: end one, or open another connection", maxSubscriptions)
	}
	c.subscribed++
	s.number = c.subscribed
	c.byID[s.id], c.byNumber[s.number] = s, s

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending {
		return nil
	}
	opened := answer{receipt: r, awaited: 1}
	if r.wanted {
		opened.start = s
	} else {
		c.owe(s)
	}
	s.openRef = c.answers.push(opened)
	s.link = c.broker.OpenConsumer(s.address, jms.ConsumerOptions{ReceiveAndDelete: s.mode == ackAuto}, s)
	return nil
}

func parseSubscribe(f *frame.Frame) (s *subscription, err error) {
	s = &subscription{}
	if s.id, err = required(f, hdrID); err != nil {
		return nil, err
	}
	if s.id, err = keep(hdrID, s.id); err != nil {
		return nil, err
	}
	if s.destination, err = required(f, hdrDestination); err != nil {
		return nil, err
	}
	s.destination = strings.Clone(s.destination)
	if s.address, err = parseDestination(s.destination, f.Get(hdrSubscriptionType)); err != nil {
		return nil, err
	}
	var known bool
	if s.mode, known = ackModes[f.Get(hdrAck)]; !known {
		return nil, jms.Errorf(jms.Invalid, "ack must be auto, client or client-individual, not %.40q", f.Get(hdrAck))
	}
	if s.prefetch, err = parsePrefetch(f); err != nil {
		return nil, err
	}
	return s, s.refuseUnsupported(f)
}

func parsePrefetch(f *frame.Frame) (uint32, error) {
	for _, h := range f.Headers {
		if h.Name != hdrPrefetch && h.Name != hdrActiveMQPrefetch {
			continue
		}
		n, err := parseNumber(h, math.MaxInt64)
		if n == 0 && h.Name == hdrPrefetch {
			n = maxPrefetch // to RabbitMQ, zero means no limit; to ActiveMQ, one at a time
		}
		return uint32(min(max(n, 1), maxPrefetch)), err
	}
	return defaultPrefetch, nil
}

func (s *subscription) refuseUnsupported(f *frame.Frame) error {
	if s.address.Kind != jms.Queue && s.address.Subscription == "" {
		if err := refuseUnsupported(f, unsupportedOnTopic); err != nil {
			return err
		}
	}
	return refuseUnsupported(f, unsupportedOnSubscribe)
}

// unsubscribe is answered by the link's Closed, which no delivery follows.
func (c *conn) unsubscribe(f *frame.Frame, r receipt) error {
	id, err := required(f, hdrID)
	if err != nil {
		return err
	}
	s := c.byID[id]
	if s == nil {
		return jms.Errorf(jms.NotFound, "this connection has no subscription with the id %.100q", id)
	}
	if err := s.refuseUnsupported(f); err != nil {
		return err
	}
	delete(c.byID, s.id)
	delete(c.byNumber, s.number)

	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ending {
		s.closed, s.unsettled = true, nil
		c.answers.push(answer{receipt: r, stop: s})
		c.broker.CloseLink(s.link)
	}
	return nil
}

// subscriptionClosed takes the answer to UNSUBSCRIBE, or the news that the
// broker ended the subscription, which STOMP can only tell by an ERROR.
func (c *conn) subscriptionClosed(s *subscription, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.finished = true
	if cause != nil {
		c.endLocked(jms.Lost, cause)
	}
}

// owe has the next flush renew a subscription's credit. The caller holds c.mu.
func (c *conn) owe(s *subscription) {
	if !s.owed {
		s.owed = true
		c.owed = append(c.owed, s)
	}
}
