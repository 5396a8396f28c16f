// Package nats makes a namespace's queues and topics neighbours of NATS
// services: it gives each entity a subject, and runs the configured routes.
//
// The bridge is a set of tasks. Each has a goroutine and a connection to the
// core of its own, so that one that waits holds up no other.
package nats

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// ErrUnavailable marks a failure that lasts only as long as NATS is away.
var ErrUnavailable = errors.New("NATS is unavailable")

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// Bridge is the running bridge of one namespace.
type Bridge struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Start returns once the bridge's subscriptions are in place. The context covers only the start.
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
		first.keepOpen(life)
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
	// nc has the entities' subjects and JetStream. It does not hear what it publishes.
	nc *nats.Conn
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

// awaitStart reports false if the start fails.
func (b *bridge) awaitStart() bool {
	select {
	case <-b.started:
		return true
	case <-b.ctx.Done():
		return false
	}
}

func (b *bridge) start(ctx context.Context) (err error) {
	if err := Prepare(ctx, b.core, b.cfg); err != nil {
		return err
	}
	if b.nc, err = b.dial("entities", nats.NoEcho()); err != nil {
		return err
	}
	for _, r := range b.cfg.Routes {
		if err := b.startRoute(ctx, r); err != nil {
			return fmt.Errorf("route %q: %w", r.Name, err)
		}
	}
	if err := b.startStreams(ctx); err != nil {
		return err
	}
	return b.startEntities(ctx)
}

func (b *bridge) startRoute(ctx context.Context, r Route) error {
	switch {
	case r.hasStream():
		return nil // see startStreams
	case r.From.Subject != "":
		return b.startFromSubject(ctx, r)
	default:
		return b.startToSubject(ctx, r)
	}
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

// keepOpen opens the bridge anew whenever it ends, until life or the core does.
func (b *bridge) keepOpen(life context.Context) {
	core, cfg, log := b.core, b.cfg, sampled(b.cfg.Log)
	for {
		select {
		case <-b.ctx.Done():
		case <-core.Done():
		}
		err := context.Cause(b.ctx)
		for b.close(); ; {
			if life.Err() != nil || err == nil || jms.CodeOf(err) == jms.Stopping {
				return
			}
			log.Error().Err(err).Msg("the NATS bridge is down, and starts again")
			pause(life, reopenPause)
			if b, err = open(life, life, core, cfg); err == nil {
				break
			}
		}
	}
}

// keep runs a task until the bridge or the core ends. If it fails, it runs again after a pause.
func (b *bridge) keep(log zerolog.Logger, task func() error) {
	log = sampled(log)
	b.tasks.Go(func() {
		for b.awaitStart() {
			err := task()
			if b.ctx.Err() != nil || jms.CodeOf(err) == jms.Stopping {
				return
			}
			log.Warn().Err(err).Msg("a part of the NATS bridge is held up, and tries again")
			pause(b.ctx, retryPause)
		}
	})
}

func (b *bridge) routeLog(r Route) zerolog.Logger {
	return b.cfg.Log.With().Str("route", r.Name).Logger()
}

// sampled lets through ten entries a minute.
func sampled(log zerolog.Logger) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute})
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// withGrace returns a context that ends a moment after ctx.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}
