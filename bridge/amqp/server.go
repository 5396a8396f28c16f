// Package amqp serves AMQP 1.0 connections. It translates frames into the
// broker's commands and the broker's events into frames, and decides nothing.
//
// After its handshake a connection has two goroutines. The reader turns all
// that one read brought into commands, and the writer turns all pending events
// into one write. They share one mutex, which guards the connection with its
// sessions and links. Each takes it once per batch, and never across I/O.
package amqp

import (
	"context"
	"net"

	"github.com/rs/zerolog"

	"jetbus/jms/broker"
)

// Server is the AMQP bridge to a broker.
type Server struct {
	broker    *broker.Broker
	log       zerolog.Logger
	extension Extension
}

// NewServer makes a bridge. It does not listen: hand its connections to [Server.Serve].
func NewServer(b *broker.Broker, log zerolog.Logger, extension Extension) *Server {
	return &Server{broker: b, log: log, extension: extension}
}

// Serve speaks AMQP on nc until the connection is over, and closes it. Once
// ctx is cancelled, a client has one second to take the news.
func (s *Server) Serve(ctx context.Context, nc net.Conn) {
	defer nc.Close()
	in := new(inbox)
	defer in.release()
	log := s.log.With().Stringer("remote", nc.RemoteAddr()).Logger()

	h := handshake{broker: s.broker, nc: nc, in: in, anonymous: s.extension.Mechanisms}
	stop := context.AfterFunc(ctx, func() { nc.Close() })
	open, client, err := h.run()
	stop()
	if err != nil {
		logEnd(&log, err).Msg("AMQP handshake failed")
		return
	}

	c := newConn(nc, in, open, client, s.broker.MaxMessageSize())
	c.extension = &s.extension
	c.log = log.With().Str("container", clip(open.ContainerID, maxLoggedName)).Logger()
	defer context.AfterFunc(ctx, c.shutdown)()
	c.run()
}

// closeWrite tells the peer that nothing more will come, where nc can do that.
func closeWrite(nc net.Conn) {
	if half, ok := nc.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // the peer may be gone already
	}
}
