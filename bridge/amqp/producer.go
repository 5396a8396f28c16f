package amqp

import (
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
}

// arrival is a delivery from the peer.
type arrival struct {
	id      uint32
	settled bool
	// err is why it will be rejected. Its remaining frames are discarded.
	err error
}

// refSettled marks, beside the delivery-id, a send whose sender wants no answer.
const refSettled = 1 << 32

func (l *link) openProducer(a *wire.Attach) error {
	address, err := targetAddress(a.Target)
	if err != nil {
		return err
	}
	c := l.session.conn
	l.reply.Source, l.reply.Target = a.Source, &wire.Target{Terminus: ownTerminus(&a.Target.Terminus)}
	l.reply.MaxMessageSize = uint64(c.maxMessageSize)
	// The credit counts from now, since transfers may be pipelined behind the attach.
	credit := allowance{count: a.InitialDeliveryCount.Value, left: producerCredit}
	l.endpoint = &producer{link: l, credit: sendCredit{allowance: credit}}
	l.broker = c.broker.OpenProducer(address, l)
	return nil
}

func (p *producer) start() {
	p.credit.topUp()
	p.sendFlow(p.credit.allowance, false)
}

func (p *producer) stop() { p.dropPartial() }

func (p *producer) onFlow(f wire.Flow) {
	// A sender may give up credit by advancing its count.
	if skipped := f.DeliveryCount.Or(p.credit.count) - p.credit.count; skipped <= p.credit.left {
		p.credit.advanceTo(p.credit.count + skipped)
	}
	if p.attached && (p.credit.topUp() || f.Echo) {
		p.sendFlow(p.credit.allowance, false)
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
	if l == nil || l.closing {
		return nil
	}
	if p, ok := l.endpoint.(*producer); ok {
		return p.onTransfer(&t, body.Payload)
	}
	l.close(wire.Errorf(wire.NotAllowed, "a transfer came from the receiving end of the link"))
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
		return nil
	default:
		*a = arrival{id: t.DeliveryID.Value}
	}
	p.arriving = t.More && !t.Aborted
	a.settled = a.settled || t.Settled
	if a.err == nil {
		a.err = p.admit(t, len(payload))
	}
	switch {
	case t.Aborted:
		p.dropPartial()
		p.answer(arrival{settled: true})
	case a.err != nil:
		if p.dropPartial(); !t.More {
			p.answer(*a)
		}
	case t.More:
		p.partial.add(payload)
		p.session.conn.partialBytes += len(payload)
	default:
		p.complete(payload)
	}
	return nil
}

// admit checks a frame of a delivery before its payload is kept.
func (p *producer) admit(t *wire.Transfer, size int) error {
	c := p.session.conn
	switch limit := c.maxMessageSize + partialAllowance; {
	case t.MessageFormat.Value != 0:
		return wire.Errorf(wire.NotImplemented, "message-format 0x%x is not supported", t.MessageFormat.Value)
	case t.State.Transactional:
		return errTransactions
	case t.Resume:
		return notImplemented("resuming a delivery is not supported; send the message anew")
	case p.partial.size+size > c.maxMessageSize:
		return jms.ErrTooLarge(c.maxMessageSize)
	case t.More && c.partialBytes+size > limit:
		return wire.Errorf(wire.ResourceLimitExceeded,
			"the connection's half-sent messages are over the limit of %d bytes: send fewer at a time", limit)
	}
	return nil
}

// complete hands the broker a delivery whose last frame has come.
func (p *producer) complete(payload []byte) {
	a := &p.arrival
	m, err := message.Parse(p.partial.join(payload))
	p.dropPartial()
	if a.err = err; err != nil {
		p.answer(*a)
		return
	}
	ref := uint64(a.id)
	if a.settled {
		ref |= refSettled
	}
	p.session.conn.broker.Send(p.broker, m, ref)
}

func (p *producer) dropPartial() {
	p.session.conn.partialBytes -= p.partial.size
	p.partial = partial{}
}

func (p *producer) onEvent(e *broker.Event) {
	p.answer(arrival{id: uint32(e.Ref), settled: e.Ref&refSettled != 0, err: e.Err})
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
		s.reject(wire.Receiver, a.id, a.err)
	case !a.settled:
		s.conn.sends.add(s, a.id, wire.CodeAccepted)
	}
	p.credit.answer()
	if p.attached && !p.closing && p.credit.topUp() {
		p.sendFlow(p.credit.allowance, false)
	}
}
