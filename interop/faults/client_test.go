//go:build interop

package faults

import (
	"context"
	"net"
	"time"

	"jetbus/interop/internal/history"
	"jetbus/interop/internal/server"
)

// connectLimit is a client's patience with a node that takes the connection and says nothing.
const connectLimit = 5 * time.Second

// client is a connection in either protocol, with at most one subscription. All its calls end when its socket does.
type client interface {
	// send returns once the message is under way.
	send(address string, body []byte) answer
	subscribe(q *history.Queue, prefetch int) error
	receive() (message, error)
}

// answer waits for the outcome: nil, a [history.Refusal], or an error that leaves it in doubt.
type answer func() error

func failed(err error) answer { return func() error { return err } }

type message struct {
	body []byte
	// settle returns the outcome, as an answer does.
	settle func(verdict) error
	// ack names the delivery in STOMP.
	ack string
}

type verdict int

const (
	complete verdict = iota
	abandon
	deadLetter
)

// The indexes of protocols.
const (
	overAMQP = iota
	overSTOMP
)

var protocols = [...]struct {
	name string
	url  func(*server.Server) string
	open func(context.Context, net.Conn) (client, error)
}{
	overAMQP:  {"AMQP", func(s *server.Server) string { return s.AMQP }, openAMQP},
	overSTOMP: {"STOMP", func(s *server.Server) string { return s.STOMP }, openSTOMP},
}

// dial returns a client that hangs up, with no goodbye, when ctx ends.
func dial(ctx context.Context, protocol int, address string) (client, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	defer time.AfterFunc(connectLimit, func() { conn.Close() }).Stop()
	return protocols[protocol].open(ctx, conn)
}
