package stomp

import (
	"cmp"
	"slices"
	"strings"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// held is a delivery that the client has yet to settle.
type held struct {
	number   uint64
	sequence uint64 // tells which message it is
	token    jms.LockToken
	until    jms.Time // when its lock runs out, or zero
}

// hold numbers a delivery. It reports false for one that need not be written,
// because the broker takes it back or the client cannot get it.
func (c *conn) hold(s *subscription, d *jms.Delivery) (deliveryID, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.broken:
		return deliveryID{}, false
	case s.options.ReceiveAndDelete:
		// It is deleted already, so it goes out even after UNSUBSCRIBE was read.
		c.owe(s)
	case s.closed || c.ending:
		return deliveryID{}, false
	case !s.options.Browse:
		s.unsettled = append(s.unsettled, held{s.delivered + 1, d.Sequence, d.Token, d.LockedUntil})
		c.watchExpiry(s, d.LockedUntil)
		c.fitWindow(s, len(d.Encoded))
	}
	s.delivered++
	return deliveryID{session: c.session, subscription: s.number, number: s.delivered}, true
}

// acknowledgement is an ACK or a NACK.
type acknowledgement struct {
	id          deliveryID
	outcome     jms.Outcome
	renew       bool
	transaction *transaction
}

func (c *conn) parseAcknowledgement(f *frame.Frame) (a acknowledgement, err error) {
	// Clients differ on which header has the id, and PHP's extension adds all those of the message.
	first, second := hdrMessageID, hdrID
	if c.in.Version == frame.V12 {
		first, second = second, first
	}
	var ok bool
	if a.id, ok = parseDeliveryID(f.Get(first)); !ok {
		a.id, ok = parseDeliveryID(f.Get(second))
	}
	if text := f.First(first, second).Value; !ok && text != browseEndID {
		return a, jms.Errorf(jms.Invalid, "the id or message-id of %s must be the message-id of a MESSAGE, not %.100q", f.Command, text)
	}
	h := headerReader{Frame: f}
	a.renew = h.flag(false, hdrRenewLock)
	reason, description := f.Get(hdrDeadLetterReason), f.Get(hdrDeadLetterDescription)
	explained := reason != "" || description != ""
	switch requeue := f.Command == frame.Ack || h.flag(!explained, hdrRequeue); {
	case explained && requeue:
		return a, jms.Errorf(jms.Invalid, "only a NACK that does not requeue may have %s or %s", hdrDeadLetterReason, hdrDeadLetterDescription)
	case a.renew && f.Command == frame.Nack:
		return a, jms.Errorf(jms.Invalid, "%s belongs on an ACK, which then settles nothing", hdrRenewLock)
	case f.Command == frame.Ack:
		a.outcome = jms.Outcome{Action: jms.Complete}
	case requeue:
		a.outcome = jms.Outcome{Action: jms.Abandon}
	case explained:
		a.outcome = jms.Outcome{Action: jms.DeadLetter, Reason: strings.Clone(reason), Description: strings.Clone(description)}
	default:
		a.outcome = jms.Outcome{Action: jms.DeadLetter, Description: "a STOMP client sent NACK with requeue:false"}
	}
	a.transaction, err = c.transactionOf(f)
	return a, cmp.Or(h.err, err)
}

// acknowledge handles ACK and NACK. One that finds nothing left to settle is late
// or repeated, and its receipt says so, once the earlier frames are stored.
func (c *conn) acknowledge(f *frame.Frame, r receipt) error {
	a, err := c.parseAcknowledgement(f)
	if err != nil {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.byNumber[a.id.subscription]
	var from, to int
	if a.id.session != c.session {
		s = nil
	} else if s != nil {
		from, to = s.covered(a.id.number)
	}
	switch {
	case c.ending:
	case a.renew && s != nil && s.find(a.id.number) != nil:
		c.renew(s, a.id.number, r)
	case from == to:
		if err := a.checkLate(s); err != nil {
			return err
		}
		if r.wanted {
			c.broker.Sync(nil, c.answers.push(answer{receipt: r, awaited: 1, missed: true}))
		}
	default:
		c.settle(s, latest(s.unsettled[from:to]), &a, r)
		s.forget(from, to)
		s.forgetExpired(from)
		c.owe(s)
	}
	return nil
}

func (c *conn) settle(s *subscription, deliveries []held, a *acknowledgement, r receipt) {
	settlement := broker.Settlement{Link: s.link, Outcome: a.outcome}
	if a.transaction != nil {
		settlement.Transaction = a.transaction.Transaction
		a.transaction.enlist(s, deliveries)
	}
	var ref uint64
	if r.wanted {
		ref = c.answers.push(answer{receipt: r, awaited: len(deliveries), harmless: jms.LockLost})
	}
	for _, h := range deliveries {
		if settlement.Token = h.token; r.wanted {
			c.broker.SettleAndConfirm(settlement, ref)
		} else {
			c.broker.Settle(settlement)
		}
	}
}

// checkLate refuses an acknowledgement that settles nothing, where a transaction
// would make that matter. The subscription is nil if it has ended.
func (a *acknowledgement) checkLate(s *subscription) error {
	var enlisted *enlistment
	if s != nil {
		enlisted = s.enlisted[a.id.number]
	}
	holdsNothing := a.id.session == "" || (s != nil && (s.options.ReceiveAndDelete || s.options.Browse))
	switch {
	case a.renew || holdsNothing:
	case enlisted != nil && enlisted.in != a.transaction:
		return jms.Errorf(jms.NotAllowed, "the message is acknowledged already in a transaction that is open: commit or abort that first")
	case enlisted == nil && a.transaction != nil:
		return jms.Errorf(jms.LockLost, "a transaction cannot acknowledge a message that the client no longer holds: "+
			"it was settled before, its lock ran out, or its subscription has ended")
	}
	return nil
}

func compareHeld(a, b held) int { return cmp.Compare(a.number, b.number) }

// covered returns the range of unsettled deliveries that naming one settles.
func (s *subscription) covered(number uint64) (from, to int) {
	i, found := slices.BinarySearchFunc(s.unsettled, held{number: number}, compareHeld)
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
