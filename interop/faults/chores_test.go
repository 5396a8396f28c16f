//go:build interop

package faults

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"jetbus/interop/internal/history"
)

// awaitService returns once a new client of one of the nodes has had a send and a completion confirmed. The first time, that ends the outage.
func (r *round) awaitService(nodes []*node) {
	r.t.Helper()
	probe := job{name: "a probe", do: func(s *session) error {
		defer time.AfterFunc(connectLimit, func() { s.hangUp(errors.New("it lost patience")) }).Stop()
		if s.post(s.history.NewProducer(history.Small), direct(probes))() != nil {
			return errors.New("its send was not confirmed")
		}
		d, err := s.attach(probes, 1)()
		if err != nil {
			return err
		}
		return s.decide(d, complete)
	}}
	var workers []*worker
	for _, n := range nodes {
		workers = append(workers, r.spawn(probe, []*node{n}))
	}
	r.await("service to resume", func() bool { return slices.ContainsFunc(workers, func(w *worker) bool { return w.done.Load() }) }, workers...)
	if r.outage == 0 {
		r.outage = time.Since(r.struck)
	}
	for _, w := range workers {
		w.stop()
	}
}

// putBallast sends until one message is confirmed.
func (r *round) putBallast() {
	r.t.Helper()
	r.finishJob(job{name: "a send to the ballast", do: func(s *session) error {
		return s.post(s.history.NewProducer(history.Small), direct(ballast))()
	}}, r.nodes)
}

// overfill shrinks the room, and sends ballast until that is refused for the cause. It then has the ballast consumed.
func (r *round) overfill(cause string, shrink func()) {
	r.t.Helper()
	r.putBallast()
	over := r.history.Filling(cause)
	shrink()
	flood := r.finishJob(job{name: "a refusal", do: (*session).flood}, r.nodes)
	r.pause(longestHiccup)
	// No marker can show the end, since there may be no room for one.
	consumer := r.spawn(consume(ballast, completeAll), r.nodes)
	r.await("the ballast to be consumed", func() bool { return consumer.served.Load() > flood.served.Load() }, consumer)
	consumer.stop()
	over()
}

// flood sends ballast, a window at a time, until some is refused.
func (s *session) flood() error {
	for p := s.history.NewProducer(history.Large); ; {
		var window []answer
		for range sendWindow / 2 {
			window = append(window, s.post(p, direct(ballast)))
		}
		var err error
		for _, outcome := range window {
			err = errors.Join(err, outcome())
		}
		if refused(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// keepWriting has the broker write even while it refuses every send, until stop.
func (r *round) keepWriting() (stop func()) {
	r.t.Helper()
	r.putBallast()
	return r.spawn(consume(ballast, func(int) plan { return plan{verdict: abandon, after: brisk} }), r.nodes).stop
}

// drainAll reads every queue to its end, which it marks with a message. Nothing else may be running.
func (r *round) drainAll() {
	r.t.Helper()
	for _, to := range routes {
		r.finishJob(job{name: "the end of " + to.address, only: []int{overAMQP}, do: func(s *session) error { return s.drain(to) }}, r.nodes)
	}
}

// drain sends the marker meanwhile, since a full queue may make it wait. The marker of orders goes on to its dead letters.
func (s *session) drain(to route) error {
	p := s.history.NewProducer(history.Small)
	marker := p.Upcoming()
	s.awaiting.Go(func() {
		if s.post(p, to)() != nil {
			s.hangUp(errors.New("its marker was not confirmed"))
		}
	})
	for _, q := range to.queues {
		if err := s.consumeUpTo(marker, q); err != nil {
			return err
		}
	}
	if slices.Contains(to.queues, orders) {
		return s.consumeUpTo(marker, deadOrders)
	}
	return nil
}

func (s *session) consumeUpTo(marker history.ID, q *history.Queue) error {
	var settling errgroup.Group
	for next, reached := s.attach(q, prefetch), false; !reached; {
		d, err := next()
		if err != nil {
			return errors.Join(err, settling.Wait())
		}
		v := complete
		if reached = d.ID == marker; reached && q == orders {
			v = deadLetter
		}
		if !q.Deleting {
			settling.Go(func() error { return s.decide(d, v) })
		}
	}
	return settling.Wait()
}
