package stomp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// deliveryID is a MESSAGE's message-id and ack header. It names one delivery,
// so an ACK that comes late cannot settle the next delivery of its message.
type deliveryID struct {
	session              string
	subscription, number uint64
}

// String uses no character that needs an escape, since clients differ on those.
func (id deliveryID) String() string {
	b := append(make([]byte, 0, 64), id.session...)
	b = strconv.AppendUint(append(b, '-'), id.subscription, 10)
	return string(strconv.AppendUint(append(b, '-'), id.number, 10))
}

func parseDeliveryID(f *frame.Frame) (deliveryID, error) {
	text := cmp.Or(f.Get(hdrID), f.Get(hdrMessageID))
	session, numbers, _ := strings.Cut(text, "-")
	first, second, _ := strings.Cut(numbers, "-")
	subscription, err1 := strconv.ParseUint(first, 10, 64)
	number, err2 := strconv.ParseUint(second, 10, 64)
	if len(session) != sessionLength || err1 != nil || err2 != nil {
		return deliveryID{}, jms.Errorf(jms.Invalid,
			"the id of an %s must be the ack header of a MESSAGE, not %.100q", f.Command, text)
	}
	return deliveryID{session, subscription, number}, nil
}

// held is a delivery that the client has yet to settle.
type held struct {
	number   uint64
	sequence uint64 // tells which message it is
	token    jms.LockToken
}

// hold numbers a delivery. It reports false for one that need not be written,
// because the broker takes it back or the client cannot get it.
func (c *conn) hold(s *subscription, d *jms.Delivery) (deliveryID, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.broken:
		return deliveryID{}, false
	case s.mode == ackAuto:
		// It is deleted already, so it goes out even after UNSUBSCRIBE was read.
		s.settled++
		c.owe(s)
	case s.closed || c.ending:
		return deliveryID{}, false
	default:
		s.unsettled = append(s.unsettled, held{s.delivered + 1, d.Sequence, d.Token})
	}
	s.delivered++
	return deliveryID{c.session, s.number, s.delivered}, true
}

// settle handles ACK and NACK. One that finds nothing left to settle is late or
// repeated, and its receipt only says that the earlier frames are stored.
func (c *conn) settle(f *frame.Frame, r receipt) error {
	if err := refuseUnsupported(f, unsupportedOnAck); err != nil {
		return err
	}
	id, err := parseDeliveryID(f)
	if err != nil {
		return err
	}
	outcome, err := outcomeOf(f)
	if err != nil {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending {
		return nil
	}
	s := c.byNumber[id.subscription]
	var from, to int
	if s != nil && id.session == c.session {
		from, to = s.covered(id.number)
	}
	if from == to {
		if r.wanted {
			c.broker.Sync(nil, c.answers.push(answer{receipt: r, awaited: 1}))
		}
		return nil
	}

	if r.wanted {
		deliveries := latest(s.unsettled[from:to])
		ref := c.answers.push(answer{receipt: r, awaited: len(deliveries)})
		for _, h := range deliveries {
			c.broker.SettleAndConfirm(broker.Settlement{Link: s.link, Token: h.token, Outcome: outcome}, ref)
		}
	} else {
		for _, h := range s.unsettled[from:to] {
			c.broker.Settle(broker.Settlement{Link: s.link, Token: h.token, Outcome: outcome})
		}
	}
	s.forget(from, to)
	c.owe(s)
	return nil
}

func outcomeOf(f *frame.Frame) (jms.Outcome, error) {
	if f.Command == frame.Ack {
		return jms.Outcome{Action: jms.Complete}, nil
	}
	requeue, err := parseBool(frame.Header{Name: hdrRequeue, Value: cmp.Or(f.Get(hdrRequeue), "true")})
	if requeue {
		return jms.Outcome{Action: jms.Abandon}, nil
	}
	return jms.Outcome{Action: jms.DeadLetter, Reason: "Rejected", Description: "a STOMP client sent NACK with requeue:false"}, err
}

// covered returns the range of unsettled deliveries that naming one settles.
func (s *subscription) covered(number uint64) (from, to int) {
	i, found := slices.BinarySearchFunc(s.unsettled, number, func(h held, n uint64) int { return cmp.Compare(h.number, n) })
	switch {
	case !found:
		return 0, 0
	case s.mode == ackClient:
		return 0, i + 1
	default:
		return i, i + 1
	}
}

func (s *subscription) forget(from, to int) {
	s.settled += uint32(to - from)
	if from == 0 { // the usual case, and no copy
		s.unsettled = s.unsettled[to:]
	} else {
		s.unsettled = slices.Delete(s.unsettled, from, to)
	}
}

// latest leaves out each delivery whose message came again in a later one. Its
// lock ran out, but that is no failure, since the later one settles the message.
func latest(deliveries []held) []held {
	if len(deliveries) == 1 {
		return deliveries
	}
	last := make(map[uint64]uint64, len(deliveries))
	for _, h := range deliveries {
		last[h.sequence] = h.number
	}
	return slices.DeleteFunc(slices.Clone(deliveries), func(h held) bool { return last[h.sequence] != h.number })
}
