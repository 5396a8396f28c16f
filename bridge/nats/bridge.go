// Package nats makes a namespace's queues and topics neighbours of NATS
// services: it gives each entity a subject, and runs the configured routes.
//
// The bridge is a set of tasks. Each has a goroutine and a connection to the
// core of its own, so that one that waits holds up no other.
//
//	Job                            Where            By way of
//	the entities' own subjects     entities.go      an intake and a feed
//	a route from a subject         fromsubject.go   an intake
//	a route to a subject           tosubject.go     an outlet, or from a topic a feed
//	a route from a stream          source.go        the core's Import
//	a route to a stream            sink.go          an outlet
//	a topic's stream               fanout.go        a sink
//
// Messages are mapped in inbound.go and outbound.go.
//
// Invariants:
//   - A publisher's ack leaves only once the core has confirmed its message.
//   - A message from a stream is stored in one group with the route's position.
//   - A message for a stream is completed only once the stream has it.
//   - No message is taken to a place that its trail has.
package nats

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// ErrUnavailable marks a failure that lasts only as long as NATS is away.
var ErrUnavailable = errors.New("NATS is unavailable")

func unavailable(cause error) error {
	if errors.Is(cause, nats.ErrReconnectBufExceeded) { // there is no such buffer
		cause = nats.ErrDisconnected
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// Bridge is the running bridge of one namespace.
type Bridge struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Start returns once the bridge's subscriptions are in place. The context covers
// only the start. A route whose stream is away for now waits for it, and holds up nothing.
func Start(ctx context.Context, core *broker.Broker, cfg Config) (*Bridge, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	first, err := open(ctx, life, core, cfg)
	if err != nil {
		cancel()
		return nil, err
	}
	b := &Bridge{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(b.done)
		for current := first; current != nil; {
			current = reopen(life, core, cfg, current.wait())
		}
	}()
	return b, nil
}

// Close stops the bridge. What it had taken from a queue, and NATS does not have yet, goes back.
func (b *Bridge) Close() {
	b.cancel()
	<-b.done
}

// bridge is a [Bridge] for as long as its NATS connections last. They come back
// by themselves, unless the server has turned one away for good.
type bridge struct {
	core *broker.Broker
	cfg  Config
	// ctx ends the tasks.
	ctx   context.Context
	end   context.CancelCauseFunc
	tasks sync.WaitGroup
	// started holds the tasks back until all have subscribed, since one may publish what another is to hear.
	started chan struct{}
	conns   []*nats.Conn
	ids     ids
}

// open starts the tasks, which run until life ends.
func open(ctx, life context.Context, core *broker.Broker, cfg Config) (*bridge, error) {
	b := &bridge{core: core, cfg: cfg, ids: newIDs(), started: make(chan struct{})}
	b.ctx, b.end = context.WithCancelCause(life)
	if err := b.start(ctx); err != nil {
		b.close()
		return nil, err
	}
	close(b.started)
	return b, nil
}

func (b *bridge) start(ctx context.Context) (err error) {
	if err := ensureSubscriptions(ctx, b.core, b.cfg); err != nil {
		return err
	}
	for _, r := range b.cfg.allRoutes() {
		switch {
		case r.hasStream(): // see startStreams
		case r.From.isEntity():
			err = b.startToSubject(ctx, r)
		default:
			err = b.startFromSubject(ctx, r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
	}
	if err := b.startStreams(ctx); err != nil {
		return err
	}
	return b.startEntities(ctx)
}

func (b *bridge) close() {
	b.end(nil)
	b.tasks.Wait()
	var closing sync.WaitGroup // since each may wait for a silent server
	for _, nc := range b.conns {
		closing.Go(nc.Close)
	}
	closing.Wait()
}

// wait closes the bridge once it or the core has ended, and says why.
func (b *bridge) wait() error {
	defer b.close()
	select {
	case <-b.ctx.Done():
		return context.Cause(b.ctx)
	case <-b.core.Done():
		return jms.ErrStopping
	}
}

// reopen follows a bridge that has ended with an error. It returns nil once life or the core has ended.
func reopen(life context.Context, core *broker.Broker, cfg Config, err error) (b *bridge) {
	trouble := newTrouble(cfg.Log, "the NATS bridge is down, and starts again", "the NATS bridge is up again")
	for b == nil && life.Err() == nil && jms.CodeOf(err) != jms.Stopping {
		trouble.note(err)
		pause(life, reopenPause)
		b, err = open(life, life, core, cfg)
	}
	if b != nil {
		trouble.over()
	}
	return b
}
