// Package stomp is the bridge for STOMP 1.0, 1.1 and 1.2, with the headers of
// ActiveMQ Classic, Artemis and RabbitMQ. It turns frames into commands to
// the broker and events into frames, and decides nothing itself.
//
// A connection has two goroutines. The reader handles frames, and hands the
// broker their commands in one batch before it waits for more. The writer takes
// the broker's events, and writes a batch's frames in one call. Every way for a
// connection to end leads through conn.end to the broker's last event, so an
// ERROR is always the last frame, and follows all the receipts that are due.
package stomp

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/internal/login"
	"jetbus/bridge/relay"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// Server is a node's STOMP bridge.
type Server struct {
	node  relay.Node
	log   zerolog.Logger
	name  string
	lobby login.Lobby
}

// DefaultName mentions ActiveMQ, since stomp-php sends the headers for prefetch
// and durable subscriptions only to a broker that it knows.
const DefaultName = "jetbus (ActiveMQ-compatible)"

// NewServer makes a server, which has no listener of its own. The name is for CONNECTED.
func NewServer(node relay.Node, log zerolog.Logger, name string) *Server {
	return &Server{node: node, log: log, name: name}
}

// Serve runs a connection until it is over, and closes it. When ctx ends, a
// client that has logged in gets an ERROR and a second to read it.
func (s *Server) Serve(ctx context.Context, nc net.Conn) {
	s.serve(ctx, nc, relay.Client{Protocol: relay.STOMP}, nil)
}

// ServeMessages is Serve for a WebSocket: each write is one whole frame, or one heart-beat.
func (s *Server) ServeMessages(ctx context.Context, nc net.Conn) {
	s.serve(ctx, nc, relay.Client{Protocol: relay.STOMP, WebSocket: true, Framed: true}, nil)
}

// ServeRelayed is Serve for a client that another node has authenticated.
func (s *Server) ServeRelayed(ctx context.Context, nc *relay.Conn, core *broker.Broker) {
	s.serve(ctx, nc, nc.Client, core)
}

// serve takes a nil core for a client that came to this node.
func (s *Server) serve(ctx context.Context, nc net.Conn, client relay.Client, core *broker.Broker) {
	defer nc.Close()
	c := s.newConn(nc)
	c.socket.framed, c.core = client.Framed, core

	stopLogin := context.AfterFunc(ctx, func() { nc.Close() })
	err := c.login(ctx, client, stopLogin)
	if err != nil && ctx.Err() == nil {
		c.refuseLogin(err)
	}
	stopLogin()
	if err != nil {
		return
	}

	defer context.AfterFunc(ctx, func() {
		c.end(jms.Interrupted, jms.ErrStopping)
		time.AfterFunc(stopTimeout, func() { nc.Close() })
	})()
	var writer sync.WaitGroup
	writer.Go(c.write)
	c.read()
	writer.Wait()
}

func (s *Server) newConn(nc net.Conn) *conn {
	c := &conn{server: s, socket: socket{Conn: nc}, session: newSession(), visit: login.Visit{Lobby: &s.lobby}}
	c.log = s.log.With().Str("session", c.session).Stringer("remote", nc.RemoteAddr()).Logger()
	c.in = frame.NewReader(input{c}, frame.V12, loginLimits)
	c.producers, c.byID, c.byNumber = map[producerKey]*producer{}, map[string]*subscription{}, map[uint64]*subscription{}
	c.transactions, c.temporaries, c.temporaryNames = map[string]*transaction{}, map[string]*temporary{}, map[string]string{}
	c.room, c.collected = make(chan struct{}, 1), make(chan struct{}, 1)
	return c
}
