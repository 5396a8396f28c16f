package server

import (
	"testing"

	"github.com/Azure/go-amqp"
)

// MustStart is Start for a test. A broker that still runs when the test ends
// is stopped, and its log is shown if the test failed.
func MustStart(t testing.TB, data string, flags ...string) *Server {
	t.Helper()
	s, err := Start(data, flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if s.cmd.ProcessState != nil {
			return
		}
		if err := s.Stop(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Logf("jetbus log:\n%s", &s.log)
		}
	})
	return s
}

// session opens an AMQP session on a connection of its own, which ends with the test.
func (s *Server) session(t testing.TB) *amqp.Session {
	t.Helper()
	conn, err := amqp.Dial(t.Context(), s.AMQP, &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()})
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	t.Cleanup(func() { conn.Close() })
	session, err := conn.NewSession(t.Context(), nil)
	if err != nil {
		t.Fatalf("begin a session: %v", err)
	}
	return session
}

// Sender attaches to the address on a connection of its own. Every send awaits an outcome.
func (s *Server) Sender(t testing.TB, address string) *amqp.Sender {
	t.Helper()
	sender, err := s.session(t).NewSender(t.Context(), address, &amqp.SenderOptions{
		SettlementMode: amqp.SenderSettleModeUnsettled.Ptr(),
	})
	if err != nil {
		t.Fatalf("attach a sender to %s: %v", address, err)
	}
	return sender
}

// Receiver attaches to the address on a connection of its own. It settles second,
// so AcceptMessage returns only once the broker has confirmed the completion.
func (s *Server) Receiver(t testing.TB, address string, credit int32) *amqp.Receiver {
	t.Helper()
	receiver, err := s.session(t).NewReceiver(t.Context(), address, &amqp.ReceiverOptions{
		Credit:                    credit,
		RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(),
		SettlementMode:            amqp.ReceiverSettleModeSecond.Ptr(),
	})
	if err != nil {
		t.Fatalf("attach a receiver to %s: %v", address, err)
	}
	return receiver
}
