// Package tunnel carries connections between nodes over core NATS, so that a
// cluster needs no further port or secret.
//
// A node has one pipe to each node that it dials, from BASE.ID.out.PIPE to
// BASE.PEER.in.PIPE. On it yamux gives each connection a window of its own, and
// pings. A pipe is never mended: its connections end, and Dial makes another.
package tunnel

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

const (
	// A silent peer is noticed within the sum of these two.
	pingInterval = 2 * time.Second
	pingTimeout  = 7 * time.Second
	// halfCloseTimeout is how long a connection may outlast the end of one direction.
	halfCloseTimeout = 2 * time.Minute
	// flushTimeout is how long Close waits for NATS to take the last bytes.
	flushTimeout = time.Second
)

// Endpoint is one node's end of all its tunnels.
type Endpoint struct {
	nc           *nats.Conn
	base, id     string
	log          zerolog.Logger
	config       *yamux.Config
	subscription *nats.Subscription
	accepted     chan net.Conn
	closed       chan struct{}
	running      sync.WaitGroup

	mu sync.Mutex
	// pipes is by local subject, and nil once the endpoint is closed.
	pipes  map[string]*pipe
	dialed map[string]*yamux.Session // by peer
}

// Listen makes the endpoint of the node with that id, whose subjects are under
// base.id. The NATS connection must not buffer while it reconnects.
func Listen(nc *nats.Conn, base, id string, log zerolog.Logger) (_ *Endpoint, err error) {
	e := &Endpoint{
		nc: nc, base: base, id: id, log: log, config: yamux.DefaultConfig(),
		accepted: make(chan net.Conn), closed: make(chan struct{}),
		pipes: map[string]*pipe{}, dialed: map[string]*yamux.Session{},
	}
	e.config.KeepAliveInterval, e.config.ConnectionWriteTimeout, e.config.StreamCloseTimeout = pingInterval, pingTimeout, halfCloseTimeout
	e.config.LogOutput, e.config.Logger = nil, &e.log
	if e.subscription, err = nc.Subscribe(e.subject(id, "*", "*"), e.receive); err != nil {
		return nil, fmt.Errorf("cannot listen for the other nodes: %w", err)
	}
	_ = nc.FlushTimeout(flushTimeout) // if NATS is away, the subscription is made on its return
	outages := nc.StatusChanged(nats.RECONNECTING, nats.CLOSED)
	e.running.Go(func() { e.watch(outages) })
	return e, nil
}

func (e *Endpoint) subject(id, side, pipe string) string {
	return e.base + "." + id + "." + side + "." + pipe
}

// watch ends the pipes when NATS is lost, and their messages with it.
func (e *Endpoint) watch(outages chan nats.Status) {
	defer e.nc.RemoveStatusListener(outages)
	for {
		select {
		case <-e.closed:
			return
		case <-outages:
			e.mu.Lock()
			for _, p := range e.pipes {
				p.end(nats.ErrDisconnected)
			}
			e.mu.Unlock()
		}
	}
}

func (e *Endpoint) receive(m *nats.Msg) {
	fromNode := strings.HasPrefix(m.Reply, e.base+".")
	e.mu.Lock()
	p := e.pipes[m.Subject]
	if p == nil && e.pipes != nil && fromNode && isFirst(m.Data) && strings.HasPrefix(m.Subject, e.subject(e.id, "in", "")) {
		p = newPipe(e.nc, m.Subject, m.Reply)
		session := e.start(p, yamux.Server)
		e.running.Go(func() { e.acceptFrom(session) })
	}
	e.mu.Unlock()
	if p != nil {
		p.receive(m.Data)
	} else if fromNode {
		_ = m.Respond(nil) // ends a pipe that this node has forgotten; failing that, its pings do
	}
}

// multiplexer is yamux.Client or yamux.Server.
type multiplexer = func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)

// start runs a pipe until it ends. The caller holds mu.
func (e *Endpoint) start(p *pipe, multiplex multiplexer) *yamux.Session {
	session, err := multiplex(p, e.config)
	if err != nil {
		panic(err) // only a mistake in the constants
	}
	e.pipes[p.local] = p
	e.running.Go(func() {
		e.log.Debug().Err(p.send()).Str("peer", p.remote).Msg("a tunnel ended")
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.pipes, p.local)
	})
	return session
}

func (e *Endpoint) acceptFrom(session *yamux.Session) {
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return
		}
		select {
		case e.accepted <- &conn{stream: stream}:
		case <-session.CloseChan():
		}
	}
}

// Accept waits for a connection from another node. It fails only after Close.
func (e *Endpoint) Accept() (net.Conn, error) {
	select {
	case c := <-e.accepted:
		return c, nil
	case <-e.closed:
		return nil, net.ErrClosed
	}
}

// Dial returns a connection to a node that has just answered. The context covers only the dialing.
func (e *Endpoint) Dial(ctx context.Context, peerID string) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	go func() { // yamux takes no context, but gives up within pingTimeout
		c, err := e.open(ctx, peerID)
		select {
		case results <- result{c, err}:
		case <-ctx.Done():
			if err == nil {
				c.Close()
			}
		}
	}()
	var r result
	select {
	case r = <-results:
	case <-ctx.Done():
		r.err = ctx.Err()
	}
	if r.err != nil {
		return nil, fmt.Errorf("cannot reach the node %s: %w", peerID, r.err)
	}
	return r.conn, nil
}

// open tries a new pipe if the old one fails, as it does once the peer has restarted.
func (e *Endpoint) open(ctx context.Context, peerID string) (net.Conn, error) {
	for range 2 {
		session, fresh := e.sessionTo(peerID)
		if session == nil {
			return nil, net.ErrClosed
		}
		_, err := session.Ping()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			if stream, err := session.OpenStream(); err == nil {
				return &conn{stream: stream}, nil
			}
		}
		if session.Close(); fresh {
			break
		}
	}
	return nil, errors.New("it does not answer")
}

// sessionTo returns nil once the endpoint is closed.
func (e *Endpoint) sessionTo(peerID string) (_ *yamux.Session, fresh bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.dialed, func(_ string, s *yamux.Session) bool { return s.IsClosed() })
	if fresh = e.dialed[peerID] == nil && e.pipes != nil; fresh {
		name := rand.Text()
		e.dialed[peerID] = e.start(newPipe(e.nc, e.subject(e.id, "out", name), e.subject(peerID, "in", name)), yamux.Client)
	}
	return e.dialed[peerID], fresh
}

// Close breaks every connection, after sending what was written to it. It leaves the NATS connection open.
func (e *Endpoint) Close() {
	e.mu.Lock()
	pipes := e.pipes
	e.pipes, e.dialed = nil, nil
	e.mu.Unlock()
	if pipes == nil {
		return
	}
	close(e.closed)
	for _, p := range pipes {
		p.Close()
	}
	e.running.Wait()
	_ = e.subscription.Unsubscribe() // both fail only if NATS is away, and then the peers' pings do
	_ = e.nc.FlushTimeout(flushTimeout)
}
