// Package crash kills the broker under load, again and again, and holds what
// its clients saw against the guarantees.
//
// The checks assume what the test arranges: a producer sends to one queue, a
// queue has one consumer in each life of the broker, and within a life no
// message is given back.
package crash

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// ID names a message by its producer and its place among that producer's sends.
type ID struct{ Producer, Seq uint32 }

// Fault is a way to break a guarantee.
type Fault string

// The faults that a History finds.
const (
	Lost        Fault = "lost"
	Duplicated  Fault = "duplicated"
	Reordered   Fault = "reordered"
	Resurrected Fault = "resurrected"
	Invented    Fault = "delivered though refused or never sent"
)

// Violation is a fault, the message it befell, and the life of the broker in which it showed.
type Violation struct {
	Fault Fault
	ID    ID
	Life  int
}

func (v Violation) String() string {
	return fmt.Sprintf("life %d: message %d of producer %d was %s", v.Life, v.ID.Seq, v.ID.Producer, v.Fault)
}

// fate is what the clients know of one message.
type fate struct {
	confirmed   bool
	refused     bool
	deliveredIn int  // the last life that delivered it, or 0
	completing  bool // completion was asked for since that delivery, so it may be gone
	completed   bool // completion was confirmed, so it must be gone
}

// History records what clients did and were told. It is safe for concurrent use.
type History struct {
	mu         sync.Mutex
	fates      map[ID]*fate
	sent       map[uint32]uint32   // by producer: how many it has sent
	reached    []map[uint32]uint32 // by life, then producer: the highest Seq delivered
	violations []Violation
}

// NewHistory returns an empty history. Call NextLife before recording a delivery.
func NewHistory() *History {
	return &History{fates: map[ID]*fate{}, sent: map[uint32]uint32{}}
}

// NextLife notes that the broker has started, and that all its earlier clients have finished.
func (h *History) NextLife() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reached = append(h.reached, map[uint32]uint32{})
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
func (h *History) Completed(id ID) { h.update(id, func(f *fate) { f.completed = true }) }

func (h *History) update(id ID, change func(*fate)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f := h.fates[id]; f != nil {
		change(f)
	}
}

// Delivered notes that the queue's consumer received the message.
func (h *History) Delivered(id ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	life := len(h.reached)
	report := func(fault Fault) { h.violations = append(h.violations, Violation{fault, id, life}) }

	f := h.fates[id]
	switch {
	case f == nil:
		report(Invented)
		return
	case f.deliveredIn == life:
		report(Duplicated)
	case f.completed:
		report(Resurrected)
	case h.overtaken(id, f.deliveredIn):
		report(Reordered)
	}
	f.deliveredIn, f.completing = life, false
	reached := h.reached[life-1]
	reached[id.Producer] = max(reached[id.Producer], id.Seq)
}

// overtaken reports whether a later message of the same producer was delivered
// in a life after the given one: while this one was waiting in the queue.
func (h *History) overtaken(id ID, after int) bool {
	return slices.ContainsFunc(h.reached[after:], func(reached map[uint32]uint32) bool {
		return reached[id.Producer] > id.Seq
	})
}

// Violations judges the history. Call it once every queue has been read to its end.
func (h *History) Violations() []Violation {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := slices.Clone(h.violations)
	for id, f := range h.fates {
		// A delivery, like a confirmation, says that the message is stored.
		stored := f.confirmed || f.deliveredIn > 0
		switch {
		case f.refused && stored:
			found = append(found, Violation{Invented, id, f.deliveredIn})
		case stored && !f.completing:
			found = append(found, Violation{Lost, id, len(h.reached)})
		}
	}
	slices.SortFunc(found, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Life, b.Life), cmp.Compare(a.ID.Producer, b.ID.Producer), cmp.Compare(a.ID.Seq, b.ID.Seq))
	})
	return found
}

// Tally counts messages by how their sends were answered.
type Tally struct {
	Confirmed, Refused int
	Unanswered         int // cut off by a kill
	UnansweredStored   int // of those, the ones that turned up
}

// Tally shows whether the kills hit sends in flight.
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
			if f.deliveredIn > 0 {
				t.UnansweredStored++
			}
		}
	}
	return t
}
