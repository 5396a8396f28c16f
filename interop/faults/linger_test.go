//go:build interop

package faults

import (
	"sync"
	"sync/atomic"
	"time"

	"jetbus/interop/internal/history"
)

const (
	// A lingering client asks once in each interval, and has enough messages for a lease and more.
	lingerInterval = 250 * time.Millisecond
	heldForOutage  = 60
	heldForLater   = 10
)

// lingering is a client that stays with the old owner whatever happens, and goes
// on asking it for sends and completions. The load's clients soon fill their
// windows and fall silent, so they would miss an owner that later confirmed too much.
type lingering struct {
	round  *round
	worker *worker
	// session and what follows are set once ready is.
	ready   atomic.Bool
	session *session
	held    []delivery

	sending  sync.Mutex
	producer *history.Producer

	asking sync.WaitGroup
	// takenOver is closed to end the asking of the outage.
	takenOver chan struct{}
	// confirmedLate counts what the old owner confirmed though asked after the takeover.
	confirmedLate atomic.Int64
}

// linger attaches to the owner, and takes messages that it does not complete yet.
func (r *round) linger(owner *node) *lingering {
	r.t.Helper()
	g := &lingering{round: r, takenOver: make(chan struct{})}
	g.worker = r.spawn(job{name: "a lingering client", do: g.stay}, []*node{owner})
	r.await("a client to linger", g.ready.Load, g.worker)
	return g
}

// stay is done when the owner hangs up.
func (g *lingering) stay(s *session) error {
	g.session, g.producer, g.held = s, s.history.NewProducer(history.Small), nil
	next := s.attach(orders, heldForOutage+heldForLater)
	for len(g.held) < heldForOutage+heldForLater {
		d, err := next()
		if err != nil {
			return err
		}
		g.held = append(g.held, d)
	}
	g.ready.Store(true)
	for connected := true; connected; {
		_, err := next()
		connected = err == nil
	}
	return nil
}

// askThroughOutage asks for what may or may not be stored, until askAfterTakeover.
func (g *lingering) askThroughOutage() {
	g.asking.Go(func() {
		pace := time.Tick(lingerInterval)
		for _, d := range g.held[:heldForOutage] {
			g.ask(d, func() {})
			select {
			case <-pace:
			case <-g.takenOver:
				return
			}
		}
	})
}

// askAfterTakeover asks for what the old owner must neither store nor confirm.
func (g *lingering) askAfterTakeover() {
	close(g.takenOver)
	for _, d := range g.held[heldForOutage:] {
		g.ask(d, func() { g.confirmedLate.Add(1) })
	}
}

func (g *lingering) ask(d delivery, confirmed func()) {
	g.asking.Go(func() {
		if g.session.decide(d, complete) == nil {
			confirmed()
		}
	})
	g.asking.Go(func() {
		g.sending.Lock()
		outcome := g.session.post(g.producer, direct(archive))
		g.sending.Unlock()
		if outcome() == nil {
			confirmed()
		}
	})
}

// awaitDismissal waits for the old owner to hang up, as it must for its clients to find the new one.
func (g *lingering) awaitDismissal() {
	g.round.t.Helper()
	g.round.await("the old owner to end its connections", g.worker.done.Load)
	g.asking.Wait()
	if n := g.confirmedLate.Load(); n > 0 {
		g.round.t.Errorf("the old owner confirmed %d requests that were made after the takeover", n)
	}
}
