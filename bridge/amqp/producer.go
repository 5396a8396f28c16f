package amqp

import (
	"cmp"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// producer is a link on which the peer sends.
type producer struct {
	*link
	credit sendCredit
	// arriving is set from a delivery's first frame to its last.
	arriving bool
	arrival  arrival
	partial  partial
	// relay is set if each message names its own destination.
	relay *anonymousRelay
	// coordinator is set if the messages are declares and discharges.
	coordinator *coordinator
	// node is set if they are requests.
	node Node
}

// arrival is a delivery from the peer.
type arrival struct {
	id      uint32
	format  uint32
	settled bool
	txn     txnID
	// err is why it will be rejected. Its remaining frames are discarded.
	err       error
	discarded int
}

// ref packs an arrival into the value that comes back with the broker's answer.
func (a *arrival) ref() uint64 {
	ref := uint64(a.txn)<<33 | uint64(a.id)
	if a.settled {
		ref |= 1 << 32
	}
	return ref
}

func arrivalOf(e *broker.Event) arrival {
	return arrival{id: uint32(e.Ref), settled: e.Ref&(1<<32) != 0, txn: txnID(e.Ref >> 33), err: e.Err}
}

func (l *link) openProducer(a *wire.Attach) error {
	var (
		asked   wire.Terminus
		address jms.Address
		err     error
	)
	if a.Target != nil {
		asked = a.Target.Terminus
	}
	options := jms.ProducerOptions{Temporary: asked.Dynamic, Credit: true}
	anonymous := asked.Address == "" && !asked.Dynamic
	if l.dialect != nil {
		address, options, err = l.dialect.Producer(a)
	} else if !anonymous {
		address, err = nodeAddress(&asked)
	}
	if err != nil {
		return err
	}
	p := l.acceptSends(a, &wire.Target{Terminus: ownTerminus(&asked)})
	if anonymous {
		p.relay = new(anonymousRelay)
	}
	l.broker = l.session.conn.broker.OpenProducer(address, options, l)
	return nil
}

func (l *link) acceptSends(a *wire.Attach, target *wire.Target) *producer {
	l.reply.Source, l.reply.Target = a.Source, target
	l.reply.MaxMessageSize = uint64(l.session.conn.maxMessageSize)
	// The credit counts from now, since transfers may be pipelined behind the attach.
	credit := allowance{count: a.InitialDeliveryCount.Value, left: producerCredit}
	p := &producer{link: l, credit: sendCredit{allowance: credit}}
	l.endpoint = p
	return p
}

func (p *producer) start() {
	p.credit.topUp()
	p.announceCredit()
}

func (p *producer) announceCredit() {
	if p.attached && !p.closing {
		p.sendFlow(p.credit.announced(), false)
	}
}

func (p *producer) stop() {
	p.dropPartial()
	if p.coordinator != nil {
		p.coordinator.forget(p.session.conn)
	}
}

func (p *producer) onFlow(f wire.Flow) {
	// A sender may give up credit by advancing its count.
	if skipped := f.DeliveryCount.Or(p.credit.count) - p.credit.count; skipped <= p.credit.left {
		p.credit.advanceTo(p.credit.count + skipped)
	}
	if p.attached && (p.credit.topUp() || f.Echo) {
		p.announceCredit()
	}
}

func (s *session) onTransfer(body *wire.Body) error {
	var t wire.Transfer
	if err := t.Parse(&body.Fields); err != nil {
		return err
	}
	if s.incoming.use() {
		s.send(s.flow())
	}
	l := s.link(t.Handle)
	if l != nil && !l.closing {
		if p, ok := l.endpoint.(*producer); ok {
			return p.onTransfer(&t, body.Payload)
		}
		l.close(wire.Errorf(wire.NotAllowed, "a transfer came from the receiving end of the link"))
	}
	s.conn.leaveOut(&t.State)
	return nil
}

func (p *producer) onTransfer(t *wire.Transfer, payload []byte) error {
	a := &p.arrival
	switch {
	case p.arriving && t.DeliveryID.Or(a.id) != a.id:
		return wire.Errorf(wire.InvalidField, "delivery %d began before delivery %d on the same link was complete", t.DeliveryID.Value, a.id)
	case p.arriving:
	case !t.DeliveryID.Set:
		return wire.Errorf(wire.InvalidField, "the first transfer of a delivery has no delivery-id")
	case !p.credit.take():
		p.close(wire.Errorf(wire.TransferLimitExceeded, "a message was sent without credit"))
		p.session.conn.leaveOut(&t.State)
		return nil
	default:
		*a = arrival{id: t.DeliveryID.Value, format: t.MessageFormat.Value}
		if p.credit.misread() {
			p.announceCredit()
		}
	}
	p.arriving = t.More && !t.Aborted
	a.settled = a.settled || t.Settled
	open := &p.session.conn.transactions
	if t.State.Transactional && a.txn == 0 {
		var err error
		a.txn, err = open.find(t.State.TxnID)
		a.err = cmp.Or(a.err, err)
		open.countUnfinished(a.txn, 1)
	}
	if !p.arriving {
		open.countUnfinished(a.txn, -1)
	}
	if a.err == nil {
		a.err = p.admit(t, len(payload))
	}
	switch {
	case t.Aborted:
		p.dropPartial()
		p.answer(arrival{settled: true})
	case a.err != nil:
		p.discard(len(payload))
	case t.More:
		p.partial.add(payload)
		p.session.conn.partialBytes += len(payload)
	default:
		p.complete(payload)
	}
	return nil
}

// discard passes over a frame of a delivery that is to be rejected.
func (p *producer) discard(size int) {
	a := &p.arrival
	p.dropPartial()
	if a.discarded += size; !p.arriving {
		p.refuse(*a)
	} else if a.discarded > maxDiscarded {
		p.close(a.err) // its end may never come
	}
}

// admit checks a frame of a delivery before its payload is kept.
func (p *producer) admit(t *wire.Transfer, size int) error {
	c := p.session.conn
	switch limit := c.maxMessageSize + partialAllowance; {
	case t.MessageFormat.Value != 0 && !p.translates():
		return ErrFormat(t.MessageFormat.Value)
	case t.Resume:
		return notImplemented("resuming a delivery is not supported; send the message anew")
	case p.node != nil && c.partialBytes+c.calls.waitingBytes+c.calls.unreadBytes+size > maxStrangersCalls && c.broker.Stranger():
		return jms.Errorf(jms.Unauthorized, "a client that has no rights may have %d bytes of requests open: log in, or present a token first", maxStrangersCalls)
	case p.partial.size+size > c.maxMessageSize:
		return jms.ErrTooLarge(c.maxMessageSize)
	case t.More && c.partialBytes+size > limit:
		return wire.Errorf(wire.ResourceLimitExceeded,
			"the connection's half-sent messages are over the limit of %d bytes: send fewer at a time", limit)
	}
	return nil
}

// ErrFormat refuses a delivery for its message-format.
func ErrFormat(format uint32) error {
	return wire.Errorf(wire.NotImplemented, "message-format 0x%x is not supported", format)
}

// translates reports whether a dialect reads the link's deliveries.
func (p *producer) translates() bool { return p.dialect != nil && !p.local }

// complete hands the broker a delivery whose last frame has come.
func (p *producer) complete(payload []byte) {
	a := &p.arrival
	var (
		s   broker.Send
		err error
	)
	if whole := p.partial.join(payload); p.translates() {
		s, err = p.dialect.Incoming(a.format, whole)
	} else {
		s.Message, err = message.Parse(whole)
	}
	p.dropPartial()
	switch {
	case err != nil:
	case p.coordinator != nil:
		err = p.control(&s.Message)
	case p.node != nil:
		err = p.request(&s.Message)
	default:
		err = p.send(&s)
	}
	if a.err = err; err != nil {
		p.refuse(*a)
	}
}

func (p *producer) send(s *broker.Send) (err error) {
	c, a := p.session.conn, &p.arrival
	s.Link = p.broker
	if a.txn != 0 {
		if s.Transaction = c.transactions.get(a.txn); s.Transaction == nil {
			return wire.Errorf(wire.UnknownTransaction, "the transaction ended while the message was being sent")
		}
	}
	if p.relay != nil {
		if s.To, err = p.relay.addressOf(&s.Message); err != nil {
			return err
		}
	}
	c.broker.Send(*s, a.ref())
	return nil
}

// refuse answers a delivery that never reached the broker.
func (p *producer) refuse(a arrival) {
	c := p.session.conn
	if t := c.transactions.get(a.txn); t != nil {
		c.broker.Fail(t, a.err)
	}
	p.answer(a)
}

func (p *producer) dropPartial() {
	p.session.conn.partialBytes -= p.partial.size
	p.partial = partial{}
}

func (p *producer) onEvent(e *broker.Event) {
	switch e.Kind {
	case broker.Stopped, broker.Resumed:
		p.credit.withdraw(e.Kind == broker.Stopped)
		p.credit.topUp()
		p.announceCredit()
	case broker.Begun:
		p.onBegun(arrivalOf(e))
	default:
		p.answer(arrivalOf(e))
	}
}

// answer tells the peer how a send ended, and frees its credit. It settles in
// either rcv-settle-mode: there is nothing left to wait for, and some senders
// that ask for the second one ignore an outcome that is not settled.
func (p *producer) answer(a arrival) {
	s := p.session
	switch {
	case a.settled && a.err != nil:
		p.close(a.err) // the only way left to say that a message was lost
	case a.err != nil:
		s.reject(wire.Receiver, a.id, p.explain(a.err))
	case !a.settled:
		s.conn.sends.add(s, a.id, wire.CodeAccepted, a.txn)
	}
	p.renewCredit()
}

func (p *producer) renewCredit() {
	p.credit.answer()
	if p.attached && !p.closing && p.credit.topUp() {
		p.announceCredit()
	}
}
