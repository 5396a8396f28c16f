package jetbus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
)

// acceptRetry is the pause after a failed accept.
const acceptRetry = 100 * time.Millisecond

// httpReserve is how many connections the HTTP port takes beyond the broker's limit.
const httpReserve = 64

// connectionWeight is about the memory of a connection that is not busy.
const connectionWeight = 32 << 10

const tooManyConnections = "too many connections are open; raise the limit on open files (ulimit -n), or --memory"

// maxConnections leaves file descriptors for the store, which stops for good
// when it cannot open a file to write.
func (c *Config) maxConnections() int64 {
	files := maxOpenFiles()
	return min(int64(files-min(files/2, 512)), c.Memory/connectionWeight)
}

// listener is a port and its main protocol. It is off if TCPListener is nil.
type listener struct {
	*net.TCPListener
	protocol string
}

// resolve returns nil for a listener that is off.
func resolve(setting, address string, mayBeReached bool) (*net.TCPAddr, error) {
	if address == "" {
		return nil, nil
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, mistake(setting, "must be HOST:PORT, such as 127.0.0.1:0 for a free port: %v", err)
	case !resolved.IP.IsLoopback() && !mayBeReached:
		return nil, mistake(setting, "%s can be reached from other machines, and any credentials are accepted: "+
			"use a loopback address such as 127.0.0.1, name users with --users, or add --allow-anonymous", address)
	}
	return resolved, nil
}

func (b *Broker) listen() (err error) {
	open := func(protocol, address string) (l listener) {
		if err == nil {
			l, err = listen(protocol, strings.ToLower(protocol), address, b.cfg.mayBeReached())
		}
		return l
	}
	b.amqp, b.amqps = open("AMQP", b.cfg.AMQP), open("AMQPS", b.cfg.AMQPS)
	b.stomp, b.stomps = open("STOMP", b.cfg.STOMP), open("STOMPS", b.cfg.STOMPS)
	b.http = open("HTTP", b.cfg.HTTP)
	return err
}

// hasOtherNames reports whether clients may call the broker by names that it cannot know.
func (b *Broker) hasOtherNames() bool {
	return b.cfg.AllowAnonymous || slices.ContainsFunc([]listener{b.amqp, b.amqps, b.stomp, b.stomps, b.http}, func(l listener) bool {
		return l.TCPListener != nil && !l.Addr().(*net.TCPAddr).IP.IsLoopback()
	})
}

// probe tries an address that the embedded server is to listen on, so that a clash reads like any other.
func probe(protocol, setting, address string, mayBeReached bool) (*net.TCPAddr, error) {
	l, err := listen(protocol, setting, address, mayBeReached)
	if l.close(); err != nil {
		return nil, err
	}
	return resolve(setting, address, mayBeReached)
}

func listen(protocol, setting, address string, mayBeReached bool) (listener, error) {
	resolved, err := resolve(setting, address, mayBeReached)
	if resolved == nil {
		return listener{}, err
	}
	l, err := net.ListenTCP("tcp", resolved)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return listener{}, fmt.Errorf("the %s address %s is in use: stop the program that has it, or choose another with --%s", protocol, address, setting)
	case err != nil:
		return listener{}, fmt.Errorf("cannot listen for %s (%w): choose another address with --%s", protocol, err, setting)
	}
	return listener{l, protocol}, nil
}

func (l listener) address() string {
	if l.TCPListener == nil {
		return ""
	}
	return l.Addr().String()
}

func (l listener) close() {
	if l.TCPListener != nil {
		_ = l.Close() // nothing is lost with a listener
	}
}

// acceptLog is for what a client can cause as often as it likes.
func (b *Broker) acceptLog(protocol string) zerolog.Logger {
	return b.cfg.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Second}).With().Str("protocol", protocol).Logger()
}

func withinLimit(connections, limit int64, log *zerolog.Logger) bool {
	if connections > limit {
		log.Warn().Int64("limit", limit).Msg("refused a connection: " + tooManyConnections)
	}
	return connections <= limit
}

// accept hands each connection to a bridge, until the listener is closed. The
// limit is on the connections of all ports together.
func (b *Broker) accept(ctx context.Context, l listener, limit int64, serve func(context.Context, *net.TCPConn)) {
	log := b.acceptLog(l.protocol)
	for l.TCPListener != nil {
		conn, err := l.AcceptTCP()
		switch {
		case err == nil && !withinLimit(b.connections.Load()+1, limit, &log):
			_ = conn.Close() // nothing was said on it
		case err == nil:
			b.connections.Add(1)
			b.serving.Go(func() {
				defer b.connections.Add(-1)
				serve(ctx, conn)
			})
		case errors.Is(err, net.ErrClosed):
			return
		default:
			log.Warn().Err(err).Msg("cannot accept a connection")
			time.Sleep(acceptRetry)
		}
	}
}
