//go:build interop

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"jetbus/interop/internal/history"
)

const (
	retryPause = 50 * time.Millisecond
	// stallLimit only turns a hang into a failure.
	stallLimit = 2 * time.Minute
)

// load is the clients of one round.
type load struct {
	cluster *cluster
	history *history.History
	seed    uint64
	began   time.Time
	// lasting are the workers that run from the first fault to the last.
	lasting []*worker
	spawned uint64
	// passed counts the bytes of confirmed sends.
	passed atomic.Int64
	// surgeEnds is a time since began.
	surgeEnds atomic.Int64
}

func newLoad(c *cluster, seed uint64) *load {
	return &load{cluster: c, history: history.New(seed), seed: seed, began: time.Now()}
}

// surge has the producers send at full speed for a while.
func (l *load) surge(d time.Duration) { l.surgeEnds.Store(int64(time.Since(l.began) + d)) }
func (l *load) surging() bool         { return time.Since(l.began) < time.Duration(l.surgeEnds.Load()) }

// job is what a worker does on each of its connections, until that fails. If it returns nil, the worker is done.
type job struct {
	name string
	do   func(*session) error
	// only has the protocols that it needs, if any.
	only []int
}

// worker does a job. After any error it connects to a random node, as behind a
// TCP balancer with no health checks, and speaks the other protocol.
type worker struct {
	job
	// served counts what the broker has done for it.
	served    atomic.Int64
	done      atomic.Bool
	lastError atomic.Pointer[error]
	// stop returns once the history has all that the worker was told.
	stop func()
}

// session is one of a worker's connections.
type session struct {
	client
	*load
	ctx    context.Context
	worker *worker
	random *rand.Rand
	// awaiting counts the requests in flight.
	awaiting sync.WaitGroup
	// hangUp ends the connection.
	hangUp context.CancelCauseFunc
}

func (l *load) spawn(j job, nodes []*node) *worker {
	l.spawned++
	ctx, cancel := context.WithCancel(l.cluster.t.Context())
	var running sync.WaitGroup
	w := &worker{job: j, stop: func() {
		cancel()
		running.Wait()
	}}
	l.cluster.t.Cleanup(w.stop)
	if j.only == nil {
		j.only = []int{overAMQP, overSTOMP}
	}
	random, turn := rand.New(rand.NewPCG(l.seed, l.spawned)), int(l.spawned)
	running.Go(func() {
		for retry := time.Tick(retryPause); ctx.Err() == nil; <-retry {
			protocol := j.only[turn%len(j.only)]
			s := &session{load: l, worker: w, random: random}
			err := s.run(ctx, protocol, nodes[random.IntN(len(nodes))])
			if err == nil {
				w.done.Store(true)
				return
			}
			if s.client != nil {
				turn++
			}
			err = fmt.Errorf("over %s: %w", protocols[protocol].name, err)
			w.lastError.Store(&err)
		}
	})
	return w
}

func (s *session) run(ctx context.Context, protocol int, n *node) error {
	s.ctx, s.hangUp = context.WithCancelCause(ctx)
	defer s.awaiting.Wait()
	defer s.hangUp(nil)
	c, err := dial(s.ctx, protocol, n.doors[protocol].address)
	if err != nil {
		return err
	}
	s.client = c
	return s.worker.do(s)
}

// finish records an outcome. It counts a confirmation, and hangs up on a doubt.
func (s *session) finish(r *history.Request, outcome error) error {
	if r.Answer(outcome) == nil {
		s.worker.served.Add(1)
	} else if !refused(outcome) {
		s.hangUp(outcome)
	}
	return outcome
}

func refused(err error) bool { return errors.As(err, new(history.Refusal)) }

// post sends the producer's next message along a route.
func (s *session) post(p *history.Producer, to route) answer {
	id, body := p.Next()
	var effects history.Effects
	for _, q := range to.queues {
		effects.Puts = append(effects.Puts, history.Copy{ID: id, Queue: q})
	}
	request, outcome := s.history.Ask(effects), s.send(to.address, body)
	return func() error {
		err := s.finish(request, outcome())
		if err == nil {
			s.passed.Add(int64(len(body)))
		}
		return err
	}
}

// delivery is a message that a session holds.
type delivery struct {
	*history.Delivery
	message
}

// attach subscribes, and returns the function that receives.
func (s *session) attach(q *history.Queue, prefetch int) (next func() (delivery, error)) {
	consumer := s.history.NewConsumer(q)
	err := s.subscribe(q, prefetch)
	return func() (delivery, error) {
		if err != nil {
			return delivery{}, err
		}
		m, err := s.receive()
		if err != nil {
			return delivery{}, err
		}
		return delivery{consumer.Received(m.body), m}, nil
	}
}

// decide settles a delivery, and returns the outcome.
func (s *session) decide(d delivery, v verdict) error {
	effects := history.Effects{Takes: []*history.Delivery{d.Delivery}}
	switch v {
	case abandon:
		effects = history.Effects{Returns: effects.Takes}
	case deadLetter:
		effects.Puts = []history.Copy{{ID: d.ID, Queue: deadOrders}}
	}
	request := s.history.Ask(effects)
	return s.finish(request, d.settle(v))
}

// await fails the test, with the workers' last errors, if the condition does not come about.
func (l *load) await(what string, condition func() bool, workers ...*worker) {
	t := l.cluster.t
	t.Helper()
	deadline := time.Now().Add(stallLimit)
	for poll := time.Tick(5 * time.Millisecond); !condition(); <-poll {
		if time.Now().Before(deadline) {
			continue
		}
		for _, w := range workers {
			if err := w.lastError.Load(); err != nil {
				t.Logf("%s was served %d times, and last failed %v", w.name, w.served.Load(), *err)
			}
		}
		t.Fatalf("waited %v for %s", stallLimit, what)
	}
}

// finishJob has a worker try until it is done.
func (l *load) finishJob(j job, nodes []*node) *worker {
	l.cluster.t.Helper()
	w := l.spawn(j, nodes)
	l.await(j.name, w.done.Load, w)
	return w
}

// awaitEveryClient returns once each has been served again.
func (l *load) awaitEveryClient() {
	l.cluster.t.Helper()
	var before []int64
	for _, w := range l.lasting {
		before = append(before, w.served.Load())
	}
	for i, w := range l.lasting {
		l.await("service to "+w.name, func() bool { return w.served.Load() > before[i] }, l.lasting...)
	}
}

// awaitReclaiming returns once more has passed through the store than it could have held.
func (l *load) awaitReclaiming() {
	l.cluster.t.Helper()
	l.await("twice the store's size to pass", func() bool { return l.passed.Load() > 2*maxDisk }, l.lasting...)
}

func (l *load) stopClients() {
	for _, w := range l.lasting {
		w.stop()
	}
}
