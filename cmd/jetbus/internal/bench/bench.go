// Package bench puts a load on an AMQP 1.0 or STOMP broker, times each message, and checks that it arrives.
//
// At a given rate a message is timed from when it was due, so a stall counts for all
// that it held up. A message that no run has marked is never accepted.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"jetbus/cmd/jetbus/internal/client"
	"jetbus/cmd/jetbus/internal/exit"
)

const (
	// headStart lets the consumers find somebody's real messages before any is sent to join them.
	headStart = 100 * time.Millisecond
	// watchInterval is how often the progress is looked at. No measurement depends on it.
	watchInterval = 25 * time.Millisecond
	// grace is how long an interrupted run waits for what it has sent, and a failed one for its goodbyes.
	grace = 2 * time.Second
)

// Options describe a load. Each producer and consumer has a connection of its own.
type Options struct {
	To, From             client.Destination
	Producers, Consumers int
	// Size is that of a body, and at least [MinSize].
	Size int
	// Unconfirmed is for each producer, and Prefetch for each consumer.
	Unconfirmed, Prefetch int
	// Rate is the messages a second of all producers. With 0, a message is due as soon as there is room for it.
	Rate int64
	// The first of Count and Duration ends the sending, and 0 is no limit. Duration begins after Warmup.
	Count            int64
	Duration, Warmup time.Duration
	// Timeout is how long the broker may be silent while something is awaited.
	Timeout time.Duration
	// Progress is called on the goroutine of Run.
	Progress func(Progress)
}

// Bench is a load that is ready to run, once.
type Bench struct {
	*ledger
	conns     []client.Conn
	producers []client.Producer
	consumers []client.Consumer
	newAlarm  func(context.Context) alarm

	start time.Time
	// fail ends the run with the first error that it is given.
	fail context.CancelCauseFunc
}

// Open attaches the consumers and then the producers, so that a topic has its subscriptions first.
func Open(ctx context.Context, dial func(context.Context) (client.Conn, error), o Options) (*Bench, error) {
	b := &Bench{ledger: newLedger(o), newAlarm: preciseAlarm}
	if err := b.connect(ctx, dial); err != nil {
		b.hangUp()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return b, nil
}

func (b *Bench) connect(ctx context.Context, dial func(context.Context) (client.Conn, error)) error {
	for range b.Consumers + b.Producers {
		conn, err := dial(ctx)
		if err != nil {
			return err
		}
		b.conns = append(b.conns, conn)
	}
	b.start = time.Now() // of a drain, whose messages flow as soon as a consumer is attached
	for _, conn := range b.conns {
		if err := b.attach(ctx, conn); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bench) attach(ctx context.Context, conn client.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, b.Timeout)
	defer cancel()
	if len(b.consumers) < b.Consumers {
		consumer, err := conn.Consumer(ctx, b.From, b.Prefetch, b.Size)
		b.consumers = append(b.consumers, consumer)
		return b.blame("receive from", b.From, err)
	}
	producer, err := conn.Producer(ctx, b.To, b.Unconfirmed)
	b.producers = append(b.producers, producer)
	return b.blame("send to", b.To, err)
}

func (b *Bench) blame(verb string, d client.Destination, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = exit.Errorf(exit.Unreachable, "the broker has not answered for %v", b.Timeout)
	}
	if err != nil {
		return fmt.Errorf("cannot %s %q: %w", verb, d.Name, err)
	}
	return nil
}

func (b *Bench) hangUp() {
	var closing sync.WaitGroup
	for _, conn := range b.conns {
		closing.Go(func() { conn.Close() })
	}
	closing.Wait()
}

func (b *Bench) now() time.Duration { return time.Since(b.start) }

// Run returns what it has measured, with an error too. The end of ctx ends the sending.
func (b *Bench) Run(ctx context.Context) (Result, error) {
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	running, fail := context.WithCancelCause(connected)
	defer fail(nil)
	sending, stopSending := context.WithCancel(running)
	defer stopSending()
	defer context.AfterFunc(ctx, stopSending)()

	b.fail = fail
	if b.Consumers == 0 {
		b.start = time.Now()
	} else if b.Producers > 0 {
		b.start = time.Now().Add(headStart)
	}
	var producers, consumers sync.WaitGroup
	var active atomic.Int64
	for _, p := range b.producers {
		active.Add(1)
		producers.Go(func() { b.produce(running, sending, p); active.Add(-1) })
	}
	goodbyes := make([]error, len(b.consumers))
	for i, c := range b.consumers {
		consumers.Go(func() { b.consume(connected, running, c); goodbyes[i] = c.Finish(connected) })
	}

	lost, err := b.await(ctx, running, func() bool { return active.Load() > 0 })
	fail(err)
	patience := b.Timeout
	if err != nil {
		patience = min(patience, grace)
	}
	giveUp := time.AfterFunc(patience, func() { disconnect(); b.hangUp() })
	consumers.Wait()
	if giveUp.Stop() {
		b.hangUp()
	} else {
		goodbyes = []error{context.DeadlineExceeded}
	}
	producers.Wait()

	r := b.result()
	r.Lost = lost
	return r, cmp.Or(err, r.faults(), b.blame("finish receiving from", b.From, cmp.Or(goodbyes...)))
}

// await returns when the run is over.
func (b *Bench) await(ctx, running context.Context, sending func() bool) (lost int64, err error) {
	w := watch{Options: b.Options}
	var interruption silence
	for tick := time.Tick(watchInterval); ; {
		select {
		case <-running.Done():
			return 0, context.Cause(running)
		case <-tick:
		}
		stillSending := sending() // first, so that the counts are final if it is not
		p := b.progress(b.now())
		b.Progress(p)
		over, err := w.check(p, stillSending)
		if interrupted := ctx.Err() != nil; interruption.length(p.Elapsed, 0, interrupted) >= grace || interrupted && b.Producers == 0 {
			over = true
		}
		if over {
			// The sending may be over because it has just failed.
			return w.lost, cmp.Or(context.Cause(running), err, ctx.Err())
		}
	}
}

func (r Result) faults() error {
	if r.Lost+r.Repeated+r.Damaged == 0 {
		return nil
	}
	return fmt.Errorf("not every message came once and intact: %d lost, %d repeated, %d damaged", r.Lost, r.Repeated, r.Damaged)
}
