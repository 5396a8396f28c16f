package jetbus

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/rs/zerolog"
)

func TestAConnectionPastTheLimitIsClosed(t *testing.T) {
	l, err := listen("AMQP", "amqp", "127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	b := &Broker{cfg: Config{Log: zerolog.Nop()}}
	go b.accept(t.Context(), l, 2, func(ctx context.Context, conn *net.TCPConn) {
		defer conn.Close()
		_, _ = conn.Write([]byte{0}) // the reader notices a failure
		<-ctx.Done()
	})
	for i, want := range []error{nil, nil, io.EOF} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", l.address())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, want) {
			t.Errorf("connection %d got %v, want %v", i, err, want)
		}
		conn.Close()
	}
}

func TestAWebSocketPastTheLimitIsNotServed(t *testing.T) {
	b := &Broker{cfg: Config{Log: zerolog.Nop()}, maxConnections: 2}
	for _, want := range []bool{true, true, false} {
		b.connections.Add(1)
		served := false
		b.outsideReserve(func(context.Context, net.Conn) { served = true })(t.Context(), nil)
		if served != want {
			t.Errorf("connection %d is served: %v", b.connections.Load(), served)
		}
	}
}
