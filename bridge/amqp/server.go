// Package amqp serves AMQP 1.0 connections. It translates frames into the
// broker's commands and the broker's events into frames, and decides nothing.
//
// After its handshake a connection has two goroutines. The reader turns all
// that one read brought into commands, and the writer turns all pending events
// into one write. They share one mutex, which guards the connection with its
// sessions and links. Each takes it once per batch, and never across I/O.
//
// A peer's mistake ends the least that it can: a delivery, a link, a session or
// the connection. No detach, end or close is sent before the broker has stored
// what came ahead of it.
package amqp

import (
	"context"
	"errors"
	"net"

	"github.com/rs/zerolog"

	"jetbus/bridge/internal/login"
	"jetbus/bridge/relay"
	"jetbus/jms/broker"
)

// Server is a node's AMQP bridge.
type Server struct {
	node      relay.Node
	log       zerolog.Logger
	extension Extension
	lobby     login.Lobby
}

// NewServer makes a bridge. It does not listen: hand its connections to [Server.Serve].
func NewServer(node relay.Node, log zerolog.Logger, extension Extension) *Server {
	return &Server{node: node, log: log, extension: extension}
}

// Serve speaks AMQP on nc until the connection is over, and closes it. Once
// ctx is cancelled, a client has one second to take the news.
func (s *Server) Serve(ctx context.Context, nc net.Conn) {
	s.serve(ctx, &handshake{nc: nc, client: relay.Client{Protocol: relay.AMQP, Failover: failoverFor(nc, s.node.Failover())}})
}

// ServeWebSocket is Serve with no failover addresses, since such a client may
// have no way to the nodes but the proxy that it came through.
func (s *Server) ServeWebSocket(ctx context.Context, nc net.Conn) {
	s.serve(ctx, &handshake{nc: nc, client: relay.Client{Protocol: relay.AMQP, WebSocket: true}})
}

// ServeRelayed is Serve for a client that another node has authenticated.
func (s *Server) ServeRelayed(ctx context.Context, nc *relay.Conn, core *broker.Broker) {
	s.serve(ctx, &handshake{nc: nc, client: nc.Client, core: core})
}

func (s *Server) serve(ctx context.Context, h *handshake) {
	defer h.nc.Close()
	h.node, h.anonymous, h.in, h.visit.Lobby = s.node, s.extension.Mechanisms, new(inbox), &s.lobby
	defer h.in.release()
	log := s.log.With().Stringer("remote", h.nc.RemoteAddr()).Logger()

	open, client, err := h.run(ctx)
	h.ahead = nil // it would keep a buffer that the inbox gives back
	switch {
	case errors.Is(err, relay.ErrForwarded):
		log.Debug().Msg("relayed AMQP connection closed")
		return
	case h.turnedDown:
		return
	case err != nil:
		logEnd(&log, err).Msg("AMQP handshake failed")
		return
	}

	c := newConn(h.nc, h.in, open, client, h.core.MaxMessageSize())
	c.extension = &s.extension
	c.log = log.With().Str("container", clip(open.ContainerID, maxLoggedName)).Logger()
	c.sendOpen(h.client.Failover, open.Hostname, h.core)
	defer context.AfterFunc(ctx, c.shutdown)()
	c.run(h.core)
}
