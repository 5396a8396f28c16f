//go:build interop

package soak

import "github.com/Azure/go-amqp"

// session, sender and receiver are go-amqp's, with methods that end the visit's test if they fail.
type (
	session struct {
		*amqp.Session
		conn *amqp.Conn
		v    *visit
	}
	sender struct {
		*amqp.Sender
		v *visit
	}
	receiver struct {
		*amqp.Receiver
		v *visit
	}
)

// amqp opens a connection with one session.
func (v *visit) amqp() session {
	v.Helper()
	conn, err := amqp.NewConn(v.ctx, v.socket(v.broker.AMQP), &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()})
	v.check(err)
	v.farewells = append(v.farewells, conn.Close)
	return session{conn: conn, v: v}.begin()
}

// begin returns another session of the same connection.
func (s session) begin() session {
	s.v.Helper()
	another, err := s.conn.NewSession(s.v.ctx, nil)
	s.v.check(err)
	return session{another, s.conn, s.v}
}

func (s session) sender(address string) sender {
	s.v.Helper()
	link, err := s.NewSender(s.v.ctx, address, nil)
	s.v.check(err)
	return sender{link, s.v}
}

// receiver settles second, so a settlement returns once the broker has confirmed it.
func (s session) receiver(address string, options amqp.ReceiverOptions) receiver {
	s.v.Helper()
	options.SettlementMode = amqp.ReceiverSettleModeSecond.Ptr()
	link, err := s.NewReceiver(s.v.ctx, address, &options)
	s.v.check(err)
	return receiver{link, s.v}
}

func (s sender) send(m *amqp.Message) {
	s.v.Helper()
	s.v.check(s.Send(s.v.ctx, m, nil))
}

func (r receiver) receive(want []byte) *amqp.Message {
	r.v.Helper()
	m, err := r.Receive(r.v.ctx, nil)
	r.v.check(err)
	r.v.expect(m.GetData(), want)
	return m
}

func (r receiver) accept(want []byte) {
	r.v.Helper()
	r.v.check(r.AcceptMessage(r.v.ctx, r.receive(want)))
}

func (r receiver) close() {
	r.v.Helper()
	r.v.check(r.Close(r.v.ctx))
}
