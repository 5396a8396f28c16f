package amqp

import (
	"encoding/binary"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/message"
)

// delivery is a message on its way to the peer.
type delivery struct {
	consumer *consumer
	jms.Delivery
}

// release tells the broker that the delivery was written or dropped.
func (d *delivery) release() {
	if c := d.consumer; !c.local {
		c.session.conn.broker.Written(c.broker, &d.Delivery)
	}
}

// finish counts a delivery that leaves the session's queue.
func (d *delivery) finish() {
	c := d.consumer
	if c.finished++; c.local {
		c.session.conn.calls.unreadBytes -= callWeight(d.Encoded)
	}
}

// encode is [message.Outgoing] for any kind of link.
func (d *delivery) encode(buf []byte, now jms.Time) (head, tail []byte) {
	switch c := d.consumer; {
	case c.local:
		return buf, d.Encoded
	case c.dialect != nil:
		return c.dialect.Outgoing(buf, &d.Delivery, now)
	default:
		return message.Outgoing(buf, &d.Delivery, now)
	}
}

// sending is how far the first of a session's deliveries has got.
type sending struct {
	started bool
	// head, which lies in room, and then tail are yet to be sent.
	head, tail, room []byte
}

func (s *session) canTransmit() bool {
	return s.deliveries.len() > 0 && s.outgoing.left > 0 && !s.endSent
}

// schedule gives the session a turn with the writer, if it can use one.
func (s *session) schedule() {
	if !s.scheduled && s.canTransmit() {
		s.scheduled = true
		s.conn.ready.push(s)
	}
}

// transmit is the session's turn. It stops, even in mid-message, when the
// peer's window is shut or the outbox is full.
func (s *session) transmit(now jms.Time) {
	for s.canTransmit() && !s.conn.out.full() {
		s.transmitFrame(now)
	}
	s.scheduled = false
	s.schedule()
}

func (s *session) transmitFrame(now jms.Time) {
	d, p := s.deliveries.front(), &s.sending
	c := d.consumer
	t := wire.Transfer{Handle: c.handle, Settled: c.presettled}
	if !p.started {
		p.room, p.tail = d.encode(p.room[:0], now)
		p.started, p.head = true, p.room
		tag := DeliveryTag(d.Token)
		t.DeliveryID, t.DeliveryTag, t.MessageFormat = wire.Some(s.unsettled.issue(c, d.Token)), tag[:], wire.Some(0)
		c.credit.use()
	}
	out := s.conn.outbox()
	p.appendFrame(out, s.channel, &t, s.conn.frameSize)
	s.outgoing.use()
	if !t.More {
		*p = sending{room: p.room}
		d.finish()
		out.finished = append(out.finished, s.deliveries.pop())
		c.sendReports()
	}
}

// appendFrame sends as much as fits a frame, and sets t.More if that is not all.
func (p *sending) appendFrame(out *outbox, channel uint16, t *wire.Transfer, frameSize int) {
	start := len(out.buf)
	out.buf = t.Append(wire.AppendEmptyFrame(out.buf, wire.FrameAMQP, channel))
	overhead := len(out.buf) - start
	room := frameSize - overhead
	if t.More = len(p.head)+len(p.tail) > room; t.More {
		out.buf = t.Append(out.buf[:start+wire.FrameHeaderSize])
	}
	fromHead := min(room, len(p.head))
	fromTail := min(room-fromHead, len(p.tail))
	wire.SetFrameSize(out.buf[start:], overhead+fromHead+fromTail)
	out.buf = append(out.buf, p.head[:fromHead]...)
	out.addShared(p.tail[:fromTail])
	p.head, p.tail = p.head[fromHead:], p.tail[fromTail:]
}

// DeliveryTag returns the tag of the delivery that a lock is for.
func DeliveryTag(token jms.LockToken) (tag [16]byte) {
	binary.BigEndian.PutUint64(tag[:], token.Issuer)
	binary.BigEndian.PutUint64(tag[8:], token.Number)
	return tag
}

// LockToken reverses [DeliveryTag].
func LockToken(tag [16]byte) jms.LockToken {
	return jms.LockToken{Issuer: binary.BigEndian.Uint64(tag[:]), Number: binary.BigEndian.Uint64(tag[8:])}
}

// dropDeliveries gives up the queued deliveries of a consumer, or of all if it
// is nil. One that is half sent is not aborted, which some clients cannot
// handle: the detach, end or close that follows disposes of it.
func (s *session) dropDeliveries(of *consumer) {
	drops := func(d *delivery) bool { return of == nil || d.consumer == of }
	if s.sending.started && drops(s.deliveries.front()) {
		s.sending = sending{}
	}
	s.deliveries.remove(func(d delivery) bool {
		if !drops(&d) {
			return false
		}
		d.finish()
		d.release()
		return true
	})
}
