//go:build interop

package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/interop/internal/history"
	"jetbus/interop/internal/server"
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
	*load
	conn   *server.Client
	sender *amqp.Sender
	held   []*history.Delivery

	asking sync.WaitGroup
	// takenOver is closed to end the asking of the outage.
	takenOver chan struct{}
	// confirmedLate counts what the old owner confirmed though asked after the takeover.
	confirmedLate atomic.Int64
}

// linger attaches to the owner, and takes messages that it does not complete yet.
func (l *load) linger(owner int) *lingering {
	l.t.Helper()
	ctx, cancel := context.WithTimeout(l.ctx, stallLimit)
	defer cancel()
	g, as := &lingering{load: l, takenOver: make(chan struct{})}, l.history.NextConsumer()
	var err error
	g.conn, err = l.connect(ctx, owner)
	l.check(err)
	g.sender, err = g.conn.Sender(ctx, unreadQueue)
	l.check(err)
	receiver, err := g.conn.Receiver(ctx, busyQueue, heldForOutage+heldForLater)
	l.check(err)
	for range heldForOutage + heldForLater {
		d, err := l.history.Receive(ctx, receiver, as)
		l.check(err)
		g.held = append(g.held, d)
	}
	return g
}

// askThroughOutage asks for what may or may not be stored, until askAfterTakeover.
func (g *lingering) askThroughOutage() {
	g.asking.Go(func() {
		pace := time.Tick(lingerInterval)
		for _, d := range g.held[:heldForOutage] {
			g.history.Completing(d.ID)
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

func (g *lingering) ask(d *history.Delivery, confirmed func()) {
	g.asking.Go(func() {
		if d.Complete(g.ctx) == nil {
			confirmed()
		}
	})
	g.asking.Go(func() {
		if sent, err := g.history.Send(g.ctx, g.sender, lingerer); err == nil {
			if ok, _ := sent.Await(g.ctx); ok { // an error is the right answer
				confirmed()
			}
		}
	})
}

// awaitDismissal waits for the old owner to hang up, as it must for its clients to find the new one.
func (g *lingering) awaitDismissal() {
	g.t.Helper()
	g.await("the old owner to end its connections", func() bool { return g.conn.Err() != nil })
	g.asking.Wait()
	if n := g.confirmedLate.Load(); n > 0 {
		g.t.Errorf("the old owner confirmed %d requests that were made after the takeover", n)
	}
}
