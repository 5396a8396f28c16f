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
		if !s.Running() {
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

// connect opens a connection that ends with the test.
func (s *Server) connect(t testing.TB) *Client {
	t.Helper()
	c, err := Connect(t.Context(), s.AMQP)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// Sender is [Client.Sender] on a connection of its own.
func (s *Server) Sender(t testing.TB, address string) *amqp.Sender {
	t.Helper()
	sender, err := s.connect(t).Sender(t.Context(), address)
	if err != nil {
		t.Fatalf("attach a sender to %s: %v", address, err)
	}
	return sender
}

// Receiver is [Client.Receiver] on a connection of its own.
func (s *Server) Receiver(t testing.TB, address string, credit int32) *amqp.Receiver {
	t.Helper()
	receiver, err := s.connect(t).Receiver(t.Context(), address, credit)
	if err != nil {
		t.Fatalf("attach a receiver to %s: %v", address, err)
	}
	return receiver
}
