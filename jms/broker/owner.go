package broker

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// maxIdleOps is the most room for operations that is kept after a large transaction.
const maxIdleOps = 1 << 16

// owner is the goroutine that holds a namespace, and gives the pure state
// machine its clock, its stores and its clients.
type owner struct {
	cfg       Config
	inbox     inbox
	clients   clients
	unstored  atomic.Int64 // summed over the connections
	allowance allowance
	done      chan struct{}
	err       error // set before done is closed

	ns      *namespace.Namespace
	now     jms.Time
	started jms.Time // when the counters began
	conns   map[*Conn]struct{}
	gate    gate
	slowed  []*Link          // producers that wait for a destination
	loaded  []*asking        // requests whose bodies have come
	sends   []namespace.Send // room for those of one command
	// transacted is the weight of the sends in open transactions.
	transacted int64
	// unwritten is at least the sum of the connections' windows, which it was when counted.
	unwritten int64
	counted   jms.Time
	// advanced is the milliseconds of every [Advance] since the start or the last [Reset].
	advanced jms.Time
	// discards and waits are sampled apart, so that neither crowds the other out.
	discards, waits zerolog.Logger

	timer *time.Timer
	wake  jms.Time // when timer is set for
}

func newOwner(cfg Config) *owner {
	if cfg.Lease == nil {
		cfg.Lease = context.Background()
	}
	if cfg.Clock == nil {
		cfg.Clock = wallClock
	}
	o := &owner{
		cfg:   cfg,
		inbox: inbox{ready: make(chan struct{}, 1)},
		done:  make(chan struct{}),
		ns: namespace.New(namespace.Config{
			Defaults: cfg.Defaults, SubscriberBacklog: cfg.SubscriberBacklog, MaxHeld: cfg.MaxUnstored, Salt: rand.Uint64(),
			MaxMessageSize: int64(cfg.MaxMessageSize), MaxEntities: cfg.MaxEntities, MaxBacklog: cfg.MaxBacklog,
		}),
		conns: map[*Conn]struct{}{},

		allowance: allowance{budget: cfg.MaxReserved},
		clients:   clients{ids: map[string]claim{}},
		discards:  sampled(cfg.Log),
		waits:     sampled(cfg.Log),
	}
	o.ns.Output.Durable.Store, o.ns.Output.Transient.Store = cfg.Durable, cfg.Transient
	return o
}

// sampled returns a log that keeps only a few entries a minute.
func sampled(log zerolog.Logger) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute})
}

func (o *owner) run() {
	defer close(o.done)
	defer o.cfg.Durable.Close()
	o.timer = time.NewTimer(0)
	defer o.timer.Stop()

	if o.err = o.serve(); o.err == nil {
		o.err = o.stop()
	}
	if o.err != nil {
		o.abort()
	}
}

// serve takes turns until the inbox is closed, the store fails or the lease ends.
func (o *owner) serve() error {
	o.now = o.cfg.Clock()
	o.started = o.now
	if err := o.ns.Resume(o.now); err != nil {
		return err
	}
	o.appendOps()

	var batches []batch
	for closed := false; !closed; {
		select {
		case complete := <-o.cfg.Durable.Completions():
			if err := complete(); err != nil {
				return err
			}
		case <-o.inbox.ready:
		case <-o.cfg.Lease.Done():
		case <-o.timer.C:
			o.wake = 0
		}
		if err := o.cfg.Lease.Err(); err != nil {
			return err
		}
		o.gate.release(o.cfg.Durable.Stored())
		// The clock comes second, so that no command is judged by a time before it came, however long the process is frozen.
		batches, closed = o.inbox.take(batches)
		o.now = o.cfg.Clock()
		o.ns.Tick(o.now)
		o.appendOps()
		o.askAgain()
		for _, b := range batches {
			o.execute(b)
		}
		if !closed {
			o.finishTurn()
		}
	}
	return nil
}

// finishTurn delivers, and then starts the commit. In that order a message and
// the note of its hand-out share one record.
func (o *owner) finishTurn() {
	o.runQueues()
	o.relieveProducers()
	o.cfg.Durable.Flush(o.gate.awaited)
	o.gate.release(o.cfg.Durable.Stored())

	if o.ns.Busy() {
		signal(o.inbox.ready)
	} else if wake := o.deadline(); wake != 0 && wake != o.wake {
		o.wake = wake
		// A far deadline would overflow a Duration; and the wall clock can be set.
		o.timer.Reset(min(wake, o.now.Add(time.Minute)).Sub(o.now))
	}
}

func (o *owner) runQueues() {
	o.ns.Output.Stored = o.cfg.Durable.Stored()
	o.ns.Run(o.now)
	o.appendOps()
	o.performEffects()
	o.appendOps() // those of the links that effects have ended
}

// deadline returns when the next turn is due, or zero.
func (o *owner) deadline() jms.Time {
	wake := o.ns.Deadline()
	if len(o.slowed) > 0 {
		// Nobody else may bring about the turn that squeezes again, or ends a producer's wait.
		wake = jms.Earlier(wake, o.now.Add(namespace.SqueezeInterval))
	}
	return wake
}

// appendOps hands the operations made so far to the stores, as one group.
func (o *owner) appendOps() {
	out := &o.ns.Output
	appendTo(o.cfg.Durable, &out.Durable)
	appendTo(o.cfg.Transient, &out.Transient)
}

func appendTo(store Store, ledger *queue.Ledger) {
	if len(ledger.Ops) > 0 {
		store.Append(ledger.Ops)
		clear(ledger.Ops)
		ledger.Ops = ledger.Ops[:0]
	}
	if cap(ledger.Ops) > maxIdleOps {
		ledger.Ops = nil
	}
}

func (o *owner) performEffects() {
	// The loop reads the slice afresh, since ending a link can add to it.
	out := &o.ns.Output
	for i := 0; i < len(out.Effects); i++ {
		switch e := &out.Effects[i]; e.Kind {
		case queue.Load:
			o.cfg.Durable.Load(e.Bodies, e.Loaded)
		case queue.Discarded:
			o.discards.Warn().Stringer("address", namespace.AddressOf(e.Queue)).Err(e.Err).
				Msg("discarded a dead letter of a temporary queue or non-durable subscription; --forward-dead-letters-to keeps them")
		case queue.Deliver:
			l := linkOf(e.Consumer)
			o.tell(l.conn, e.After, Event{Kind: Delivered, Link: l, Delivery: e.Delivery})
		case queue.Drained:
			l := linkOf(e.Consumer)
			o.tell(l.conn, e.After, Event{Kind: Drained, Link: l, Count: e.Count})
		case queue.Granted:
			o.granted(linkOf(e.Consumer))
		case queue.Evicted:
			o.evicted(linkOf(e.Consumer), e.Err)
		}
	}
	clear(out.Effects)
	out.Effects = out.Effects[:0]
}

func linkOf(c *queue.Consumer) *Link { return c.Owner.(taker).Link }

func (o *owner) evicted(l *Link, why error) {
	if jms.CodeOf(why) == jms.LimitExceeded {
		o.cfg.Log.Warn().Str("topic", l.address.Name).Str("client_id", l.conn.client.ID).Err(why).Msg("closed a slow subscriber")
	}
	l.conn.last = max(l.conn.last, o.ns.Defined())
	o.closeLink(l, why)
}

// tell gives a connection an event, once the operation after is stored.
func (o *owner) tell(c *Conn, after op.Position, e Event) { o.gate.hold(c, heldEvent{e, after}) }

// stop ends the connections, and waits until all that was done is stored.
func (o *owner) stop() error {
	for c := range o.conns {
		o.endConn(c, jms.Interrupted, jms.ErrStopping)
	}
	o.ns.StoreExpress()
	o.appendOps()
	store, last := o.cfg.Durable, o.ns.Output.Position
	for store.Stored() < last {
		store.Flush(last)
		select {
		case complete := <-store.Completions():
			if err := complete(); err != nil {
				return err
			}
		case <-o.cfg.Lease.Done():
			return o.cfg.Lease.Err()
		}
	}
	o.gate.release(last)
	return nil
}

// abort hangs up on everyone. What was held back may not be on disk, so it is
// never said.
func (o *owner) abort() {
	o.inbox.close()
	batches, _ := o.inbox.take(nil)
	for _, b := range batches {
		if !b.conn.ended {
			o.conns[b.conn] = struct{}{}
		}
	}
	for _, c := range o.gate.conns {
		o.conns[c] = struct{}{}
	}
	err := jms.Errorf(jms.Internal, "the broker cannot store messages, and has stopped: %v", o.err)
	if o.cfg.Lease.Done() != nil {
		err = jms.Errorf(jms.Stopping, "this node no longer owns the namespace (%v); connect again", o.err)
	}
	for c := range o.conns {
		c.publish([]heldEvent{{Event: Event{Kind: Ended, Err: err}}})
	}
}
