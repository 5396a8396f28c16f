package amqp

import (
	"math"

	"jetbus/bridge/amqp/wire"
)

func (s *session) onFlow(body *wire.Body) error {
	var f wire.Flow
	if err := f.Parse(&body.Fields); err != nil {
		return err
	}
	s.outgoing.grant(f.NextIncomingID.Value, f.IncomingWindow)
	s.schedule()
	if !f.Handle.Set {
		if f.Echo {
			s.send(s.flow())
		}
	} else if l := s.link(f.Handle.Value); l != nil && !l.closing {
		l.endpoint.onFlow(f)
	}
	return nil
}

// flow returns the session's state for sending, and so reopens its window.
func (s *session) flow() *wire.Flow {
	return &wire.Flow{
		NextIncomingID: wire.Some(s.incoming.nextID),
		IncomingWindow: s.incoming.reopen(),
		NextOutgoingID: s.outgoing.count,
		OutgoingWindow: math.MaxInt32,
	}
}

func (l *link) sendFlow(credit allowance, drained bool) {
	f := l.session.flow()
	f.Handle, f.DeliveryCount, f.LinkCredit = wire.Some(l.handle), wire.Some(credit.count), wire.Some(credit.left)
	f.Drain = drained
	l.session.send(f)
}
