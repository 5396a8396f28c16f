// Package history records what the clients of a broker did and were told while
// it was being broken, and holds that against the guarantees.
//
// The checks assume what the tests arrange: a producer sends to one queue, and
// a consumer gives no message back.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
)

// ID names a message by its producer and its place among that producer's sends.
type ID struct{ Producer, Seq uint32 }

// Fault is a way to break a guarantee.
type Fault string

// The faults that a History finds.
const (
	Lost           Fault = "lost"
	Duplicated     Fault = "duplicated"
	Reordered      Fault = "reordered"
	Resurrected    Fault = "resurrected"
	CompletedTwice Fault = "completed twice"
	Invented       Fault = "delivered though refused or never sent"
)

// Consumer numbers the connections that receive, from 1, in the order of their opening.
type Consumer int

// Violation is a fault, the message it befell, and the consumer to which it
// showed. If it showed to none, that is the newest.
type Violation struct {
	Fault    Fault
	ID       ID
	Consumer Consumer
}

func (v Violation) String() string {
	return fmt.Sprintf("consumer %d: message %d of producer %d was %s", v.Consumer, v.ID.Seq, v.ID.Producer, v.Fault)
}

// fate is what the clients know of one message.
type fate struct {
	confirmed   bool
	refused     bool
	deliveredTo Consumer // the last that got it, or 0
	completing  bool     // completion was asked for since that delivery, so it may be gone
	completedBy Consumer // the newest when completion was confirmed, so no later one may get it; or 0
}

// History is safe for concurrent use.
type History struct {
	seed    uint64
	ordered bool

	mu         sync.Mutex
	fates      map[ID]*fate
	sent       map[uint32]uint32   // by producer: how many it has sent
	reached    []map[uint32]uint32 // by consumer, then producer: the highest Seq delivered
	violations map[ID]Violation    // the first of each message
}

// New returns an empty history, whose seed picks the bodies. Its consumers may compete for a queue.
func New(seed uint64) *History {
	return &History{seed: seed, fates: map[ID]*fate{}, sent: map[uint32]uint32{}, violations: map[ID]Violation{}}
}

// NewOrdered returns one that checks the order too, for consumers that each finish before the next begins.
func NewOrdered(seed uint64) *History {
	h := New(seed)
	h.ordered = true
	return h
}

// NextConsumer notes that one is about to connect.
func (h *History) NextConsumer() Consumer {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reached = append(h.reached, map[uint32]uint32{})
	return h.newest()
}

func (h *History) newest() Consumer { return Consumer(len(h.reached)) }

func (h *History) report(fault Fault, id ID, to Consumer) {
	if _, known := h.violations[id]; !known {
		h.violations[id] = Violation{fault, id, to}
	}
}

// Sending names the producer's next message, which from now on may be delivered.
func (h *History) Sending(producer uint32) ID {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sent[producer]++
	id := ID{producer, h.sent[producer]}
	h.fates[id] = &fate{}
	return id
}

// Confirmed notes that the broker accepted the send.
func (h *History) Confirmed(id ID) { h.update(id, func(f *fate) { f.confirmed = true }) }

// Refused notes that the broker rejected the send.
func (h *History) Refused(id ID) { h.update(id, func(f *fate) { f.refused = true }) }

// Completing notes that the consumer is about to ask for completion.
func (h *History) Completing(id ID) { h.update(id, func(f *fate) { f.completing = true }) }

// Completed notes that the broker confirmed the completion.
func (h *History) Completed(id ID) {
	h.update(id, func(f *fate) {
		if f.completedBy != 0 {
			h.report(CompletedTwice, id, f.deliveredTo)
		}
		f.completedBy = cmp.Or(f.completedBy, h.newest())
	})
}

func (h *History) update(id ID, change func(*fate)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f := h.fates[id]; f != nil {
		change(f)
	}
}

// Delivered notes that the consumer received the message. One that was
// connected before a completion was confirmed may still get the message, from
// an owner that woke with it half sent; but it must not be able to complete it.
func (h *History) Delivered(id ID, to Consumer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.fates[id]
	switch {
	case f == nil:
		h.report(Invented, id, to)
		return
	case f.deliveredTo == to:
		h.report(Duplicated, id, to)
	case f.completedBy != 0 && f.completedBy < to:
		h.report(Resurrected, id, to)
	case h.ordered && h.overtaken(id, f.deliveredTo):
		h.report(Reordered, id, to)
	}
	f.deliveredTo, f.completing = to, false
	reached := h.reached[to-1]
	reached[id.Producer] = max(reached[id.Producer], id.Seq)
}

// overtaken reports whether a later message of the same producer went to a
// consumer after the given one: while this one was waiting in the queue.
func (h *History) overtaken(id ID, after Consumer) bool {
	return slices.ContainsFunc(h.reached[after:], func(reached map[uint32]uint32) bool {
		return reached[id.Producer] > id.Seq
	})
}

// Violations judges the history. Call it once every queue has been read to its end.
func (h *History) Violations() []Violation {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, f := range h.fates {
		// A delivery, like a confirmation, says that the message is stored.
		stored := f.confirmed || f.deliveredTo > 0
		switch {
		case f.refused && stored:
			h.report(Invented, id, f.deliveredTo)
		case stored && !f.completing && f.completedBy == 0:
			h.report(Lost, id, h.newest())
		}
	}
	return slices.SortedFunc(maps.Values(h.violations), func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Consumer, b.Consumer), cmp.Compare(a.ID.Producer, b.ID.Producer), cmp.Compare(a.ID.Seq, b.ID.Seq))
	})
}

// Judge fails the test with the first few violations of each kind.
func (h *History) Judge(t testing.TB) {
	t.Helper()
	violations, counts := h.Violations(), map[Fault]int{}
	for _, violation := range violations {
		if counts[violation.Fault]++; counts[violation.Fault] <= 10 {
			t.Error(violation)
		}
	}
	t.Logf("%d violations; sends: %+v", len(violations), h.Tally())
}

// Tally counts messages by how their sends were answered.
type Tally struct {
	Confirmed, Refused int
	Unanswered         int // cut off by a fault
	UnansweredStored   int // of those, the ones that turned up
}

// Tally shows whether the faults hit sends in flight.
func (h *History) Tally() Tally {
	h.mu.Lock()
	defer h.mu.Unlock()
	var t Tally
	for _, f := range h.fates {
		switch {
		case f.confirmed:
			t.Confirmed++
		case f.refused:
			t.Refused++
		default:
			t.Unanswered++
			if f.deliveredTo > 0 {
				t.UnansweredStored++
			}
		}
	}
	return t
}
