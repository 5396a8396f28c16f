package cluster

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Why a tenure ends.
var (
	errLapsed   = errors.New("its lease could not be renewed in time")
	errDeposed  = errors.New("another node has taken its lease")
	errReleased = errors.New("it has released its lease")
)

// Tenure is one stretch for which this node owns a namespace. It is a broker.Lease.
type Tenure struct {
	seat *seat
	// expires is moved on at each renewal.
	expires atomic.Pointer[time.Time]
	ctx     context.Context
	end     context.CancelCauseFunc
	surplus chan struct{}
	// retired is closed when the renewing has stopped.
	retired chan struct{}
	// serve is guarded by the seat's mutex.
	serve func(context.Context, net.Conn)
}

// begin starts a tenure whose lease was sent at the given time.
func (s *seat) begin(sent time.Time) *Tenure {
	t := &Tenure{seat: s, surplus: make(chan struct{}), retired: make(chan struct{})}
	t.ctx, t.end = context.WithCancelCause(context.Background())
	t.expires.Store(new(sent.Add(s.node.beats(leaseBeats))))
	s.change(func() { s.tenure, s.reached = t, sent })
	go t.renew()
	return t
}

// Done is closed once the tenure is over.
func (t *Tenure) Done() <-chan struct{} { return t.ctx.Done() }

// Err says why the tenure is over, if it is.
func (t *Tenure) Err() error {
	if time.Until(*t.expires.Load()) <= 0 {
		t.end(errLapsed)
	}
	if t.ctx.Err() == nil {
		return nil
	}
	return context.Cause(t.ctx)
}

// Surplus is closed when a node with less to do should have the namespace.
func (t *Tenure) Surplus() <-chan struct{} { return t.surplus }

// Serve takes the connections that other nodes relay, each on its own goroutine.
// Its context ends when that node stops.
func (t *Tenure) Serve(serve func(context.Context, net.Conn)) {
	t.seat.change(func() { t.serve = serve })
}

func (t *Tenure) renew() {
	defer close(t.retired)
	s, n := t.seat, t.seat.node
	lapse := time.AfterFunc(time.Until(*t.expires.Load()), func() { t.end(errLapsed) })
	defer lapse.Stop()
	yield := sync.OnceFunc(func() { close(t.surplus) })
	for uneven, wait := 0, n.cfg.Beat; ; {
		select {
		case <-time.After(wait):
		case <-t.Done():
			return
		}
		sent := time.Now()
		err := s.replace(t.ctx, n.self)
		if errors.Is(err, errDeposed) {
			t.end(err)
		}
		if wait = n.cfg.Beat / pollsPerBeat; err != nil || t.Err() != nil {
			continue
		}
		t.expires.Store(new(sent.Add(n.beats(leaseBeats))))
		lapse.Reset(time.Until(*t.expires.Load()))
		s.reach(sent)

		if wait, uneven = n.cfg.Beat, uneven+1; n.roster.plan()[s.namespace] == n.self.Run {
			uneven = 0
		}
		if uneven == surplusBeats {
			yield()
		}
	}
}

// Release ends the tenure, after which nothing may be stored or delivered in
// it, and frees the lease for another node to take at once. With withdraw, this
// one is no candidate until it campaigns again.
func (t *Tenure) Release(withdraw bool) {
	s := t.seat
	held := t.Err() == nil
	t.end(errReleased)
	<-t.retired
	s.change(func() {
		if s.tenure = nil; withdraw {
			s.reached = time.Time{}
		}
	})
	// A renewal that was cut short may still be in flight, and turn the first attempt away.
	for attempt := 0; held && attempt < 2; attempt++ {
		err := s.replace(context.Background(), holder{})
		held = err != nil && !errors.Is(err, errDeposed)
	}
}
