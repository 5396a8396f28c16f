package simulation

import (
	"context"
	"sync/atomic"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/op"
)

// owner is one life of a broker.
type owner struct {
	// broker is nil until it has started, and err says why it did not.
	broker *broker.Broker
	err    error
	disk   *disk
	store  *fillable
	// cancel ends it at once, with nothing more said or stored.
	cancel context.CancelFunc
	// doomed says that it has a reason to fail.
	doomed bool
}

// fillable is a store that is full when the simulation says so, since the model has to know.
type fillable struct {
	broker.DurableStore
	// tight says that the real one is about to refuse.
	full, tight atomic.Bool
}

func (f *fillable) Flush(awaited op.Position) {
	f.tight.Store(f.DurableStore.Admit(16<<10) != nil)
	f.DurableStore.Flush(awaited)
}

func (f *fillable) Admit(int) error {
	if f.full.Load() {
		return jms.Errorf(jms.LimitExceeded, "the store is full")
	}
	return nil
}

// launch returns an owner that waits for its first step.
func (s *simulation) launch() *owner {
	ctx, cancel := context.WithCancel(context.Background())
	o := &owner{disk: &disk{Journal: s.journal}, cancel: cancel}
	cfg := brokertest.Config(durable.Config{Journal: o.disk, Capacity: s.capacity, CacheSize: pick[int64](s, 1<<10, 8<<10, 1<<20)})
	o.store = &fillable{DurableStore: cfg.Durable}
	cfg.Durable, cfg.Lease, cfg.MaxUnstored = o.store, ctx, pick[int64](s, 2<<10, 1<<20)
	cfg.Clock = func() jms.Time { return jms.Time(s.clock.Load()) }
	go func() { o.broker, o.err = broker.Start(ctx, cfg) }()
	s.Cleanup(o.kill)
	synctest.Wait()
	return o
}

func (o *owner) kill() {
	o.cancel()
	synctest.Wait()
}

func (o *owner) starting() bool { return o.broker == nil && o.err == nil }

func (o *owner) ended() bool {
	select {
	case <-o.broker.Done():
		return true
	default:
		return false
	}
}

// turnDisk lets one of an owner's storage steps happen, and reports whether any was waiting.
func (s *simulation) turnDisk(o *owner, reply error) bool {
	steps := o.disk.steps()
	if len(steps) == 0 {
		return false
	}
	next := pick(s, steps...)
	s.note(next.kind, next.record)
	next.reply <- reply
	s.listen()
	return true
}

// await turns the disk until something has happened.
func (s *simulation) await(what string, happened func() bool) {
	for idle := 0; !happened(); {
		if s.turnDisk(s.owner, nil) {
			continue
		}
		if idle++; idle > 10 {
			s.Fatalf("the broker is stuck before %s", what)
		}
		s.linger()
	}
}

// linger gives the store the time after which it writes what nobody waits for. The broker's own clock stands still.
func (s *simulation) linger() {
	<-time.After(10 * time.Millisecond)
	s.listen()
}
