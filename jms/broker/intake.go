package broker

import (
	"container/list"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"jetbus/jms"
)

const (
	// SmallInput is how much of its messages a connection may have read without asking for room.
	SmallInput = 256 << 10
	// modestInput is the size up to which a message may use the last quarter of the room.
	modestInput = 1 << 20
	// MaxStall is how long the first in line may send nothing while others wait.
	MaxStall = 750 * time.Millisecond
	// recheck is how often one that waits looks at the first in line.
	recheck = 50 * time.Millisecond
)

// intake bounds the large messages that are half read, over all connections.
//
// A message's size is not known ahead, so those that only waited for room could all end up
// waiting for each other. The first in line is therefore always read, and the budget is for the
// others. One that outgrows the budget goes first if all the rest fit, so that a slow client with
// little in hand is in nobody's way. Otherwise, if the first holds the others up, by stalling
// or for longer than [Patience], it is refused.
type intake struct {
	budget int64

	mu   sync.Mutex
	line list.List // of *Arrival
	held int64
	// left is closed when one leaves the line. It is nil while nobody waits for that.
	left chan struct{}
}

// Arrival is the input of one connection or request, and is for one goroutine.
type Arrival struct {
	intake *intake
	source io.Reader
	socket Deadliner
	large  bool // it has joined the line, and not yet left of its own accord

	// The rest is guarded by intake.mu.

	place *list.Element // nil once it is refused
	held  int64
	// began is when it joined, put off by the time that it has waited since.
	began time.Time
	// readingSince is zero between reads.
	readingSince time.Time
	waiting      bool
}

// Deadliner ends a read that waits.
type Deadliner interface{ SetReadDeadline(time.Time) error }

// NewArrival reads from source, which reads from socket, within the broker's memory.
func (b *Broker) NewArrival(source io.Reader, socket Deadliner) *Arrival {
	return &Arrival{intake: &b.intake, source: source, socket: socket}
}

// Read waits for room, and reads. Held is the memory that the earlier reads still take.
// A bridge calls [Conn.Throttle] first, so a whole message counts until the disk has caught up.
//
// After [jms.LimitExceeded] the caller must drop what it holds, and end the connection.
func (a *Arrival) Read(p []byte, held int) (int, error) {
	if held <= SmallInput {
		a.Release()
		return a.source.Read(p)
	}
	if !a.beginRead(int64(held)) {
		return 0, a.intake.refusal()
	}
	n, err := a.source.Read(p)
	if !a.endRead() {
		return 0, a.intake.refusal()
	}
	return n, err
}

// Release says that nothing is held any longer.
func (a *Arrival) Release() {
	if a.large {
		a.large = false
		a.intake.mu.Lock()
		defer a.intake.mu.Unlock()
		a.intake.remove(a)
	}
}

func (a *Arrival) beginRead(held int64) (inLine bool) {
	in := a.intake
	in.mu.Lock()
	defer in.mu.Unlock()
	asked := time.Now()
	if !a.large {
		a.large, a.began, a.place = true, asked, in.line.PushBack(a)
	} else if a.place == nil {
		return false
	}
	in.held, a.held, a.waiting = in.held+held-a.held, held, true
	for first := in.first(); first != a && !in.hasRoom(a, first); first = in.first() {
		switch {
		case in.hasRoom(a, a):
			in.line.MoveToFront(a.place)
		case first.holdsUp():
			in.refuse(first)
		default:
			in.wait()
		}
	}
	a.readingSince, a.waiting = time.Now(), false
	a.began = a.began.Add(a.readingSince.Sub(asked))
	return true
}

func (a *Arrival) endRead() (inLine bool) {
	a.intake.mu.Lock()
	defer a.intake.mu.Unlock()
	a.readingSince = time.Time{}
	return a.place != nil
}

// The functions below need mu.

func (a *Arrival) holdsUp() bool {
	stalled := !a.readingSince.IsZero() && time.Since(a.readingSince) >= MaxStall
	return stalled || !a.waiting && time.Since(a.began) >= Patience
}

func (in *intake) first() *Arrival { return in.line.Front().Value.(*Arrival) }

// hasRoom reports whether a could be read if that one were the first.
func (in *intake) hasRoom(a, first *Arrival) bool {
	room := in.budget
	if a.held > modestInput {
		room -= room / 4
	}
	return in.held-first.held <= room
}

func (in *intake) wait() {
	if in.left == nil {
		in.left = make(chan struct{})
	}
	left := in.left
	in.mu.Unlock()
	defer in.mu.Lock()
	select {
	case <-left:
	case <-time.After(recheck):
	}
}

func (in *intake) refuse(a *Arrival) {
	if in.remove(a); !a.readingSince.IsZero() {
		_ = a.socket.SetReadDeadline(time.Now()) // if the socket is dead, the read has ended
	}
}

func (in *intake) remove(a *Arrival) {
	if a.place == nil {
		return
	}
	in.line.Remove(a.place)
	in.held, a.held, a.place = in.held-a.held, 0, nil
	if in.left != nil {
		close(in.left)
		in.left = nil
	}
}

func (in *intake) refusal() error {
	return jms.Errorf(jms.LimitExceeded, "half-sent messages fill the %s that they may use, and this one has kept the others waiting: "+
		"send it again without a pause, or raise the broker's --memory", humanize.IBytes(uint64(in.budget)))
}
