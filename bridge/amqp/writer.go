package amqp

import (
	"errors"
	"os"
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/internal/hangup"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// writer is the state that only a connection's writing goroutine touches.
type writer struct {
	*conn
	events   []broker.Event
	handled  int // how many of events
	patience patience
	// broken is set once a write has failed. Deliveries then stay queued, so that
	// the broker holds back the next ones.
	broken bool

	heartbeats <-chan time.Time
	beat       bool
	trimming   <-chan time.Time
}

func (c *conn) writeLoop() {
	w := writer{conn: c, patience: patience{set: c.nc.SetWriteDeadline}}
	if c.heartbeat > 0 {
		ticker := time.NewTicker(c.heartbeat)
		defer ticker.Stop()
		w.heartbeats = ticker.C
	}
	for !c.closeSent {
		out, more := w.collect()
		if out != nil {
			w.write(out)
		}
		c.broker.Flush()
		if !more {
			w.wait()
		}
	}
}

func (w *writer) wait() {
	select {
	case <-w.broker.Ready():
	case <-w.wake:
	case <-w.heartbeats:
		w.beat = true
	case <-w.trimming:
		w.trim()
	}
}

// collect fills an outbox and takes it, and reports whether there is more to
// do at once.
//
// An event is handled only when every transfer that the windows allow has been
// queued for the socket. So no answer overtakes a delivery that could have
// gone, and a delivery that a detach or a close drops is one that could not.
func (w *writer) collect() (out *outbox, more bool) {
	leftOver := w.handled < len(w.events)
	if !leftOver {
		w.events, w.handled = w.broker.Take(w.events), 0
	}
	if len(w.events) > 0 && w.trimming == nil {
		w.trimming = time.After(trimInterval)
	}
	now := jms.TimeOf(time.Now())

	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.out.full() && !w.closeSent {
		w.startCalls() // an answer or a written reply may have made room
		if w.ready.len() > 0 && !w.broken {
			w.ready.pop().transmit(now)
			continue
		}
		if w.handled == len(w.events) {
			break
		}
		w.onEvent(&w.events[w.handled])
		w.handled++
	}
	w.flushRuns()
	if w.beat && w.out == nil {
		w.outbox().buf = wire.AppendEmptyFrame(w.outbox().buf, wire.FrameAMQP, 0)
	}
	out, w.out, w.beat = w.out, nil, false
	w.taken.Signal()
	return out, out.full() || leftOver || w.closeSent
}

func (c *conn) onEvent(e *broker.Event) {
	switch e.Kind {
	case broker.Ended:
		c.onEnded(e.Err)
	case broker.Answered:
		c.onAnswered(e)
	case broker.Opened:
		linkOf(e).onOpened(e.Err)
	case broker.Closed:
		linkOf(e).onClosed(e.Err)
	default:
		linkOf(e).endpoint.onEvent(e)
	}
}

func linkOf(e *broker.Event) *link { return e.Link.Context.(*link) }

func (w *writer) write(out *outbox) {
	if !w.broken {
		w.patience.renew()
		if err := out.writeTo(w.nc); err != nil {
			w.writeFailed(err)
		}
	}
	for i := range out.finished {
		out.finished[i].release()
	}
	out.release()
}

func (w *writer) writeFailed(err error) {
	w.broken = true
	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		w.fail(wire.Errorf(wire.ResourceLimitExceeded, "the peer left a write untaken for %v", silenceLimit))
	}
	// A peer may send its last settlements and leave without waiting. Let the
	// reader get to them.
	w.hangUpIn(hangup.Linger)
}

// trim gives back the room that a burst took, so that an idle connection is small.
func (w *writer) trim() {
	// Take swaps two slices. This drops ours, and the one that it returns next.
	if w.events, w.handled = w.broker.Take(nil), 0; len(w.events) == 0 {
		w.events = nil
	}
	w.trimming = nil
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.sessions {
		s.trim()
	}
}
