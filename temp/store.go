// Package temp keeps what ends with its owner: temporary queues and topics, and
// their messages and those of non-durable subscriptions. They live in memory
// alone, within a budget.
//
// A body is kept exactly while an entry refers to it, and a temporary destination
// has one owner. Only the namespace's goroutine calls the package, so it has no locks.
package temp

import (
	"github.com/dustin/go-humanize"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/queue"
)

// Store holds each body once, for as long as an entry refers to it. It is a
// broker.TransientStore.
type Store struct {
	Destinations
	bodies       paged.Table[body]
	used, budget int64
}

type body struct {
	encoded []byte
	refs    int
}

// NewStore returns a store that takes no more messages once it holds budget bytes.
func NewStore(budget int64) *Store { return &Store{budget: budget} }

// Admit lets one message overshoot the budget, so that the largest can be sent at all.
func (s *Store) Admit(int) error {
	if s.used < s.budget {
		return nil
	}
	return jms.Errorf(jms.LimitExceeded, "temporary queues and non-durable subscriptions hold %s, which is all the memory that they may use: "+
		"send again later, or raise the broker's --memory", humanize.IBytes(uint64(s.used)))
}

// Full reports whether producers should stop. The rest of the budget is for the
// sends that are on their way by then.
func (s *Store) Full() bool { return s.used >= s.budget/4*3 }

// Append counts references.
func (s *Store) Append(group []op.Op) {
	for i := range group {
		switch o, id := &group[i], uint64(group[i].Entry.Body); o.Kind {
		case op.Body:
			s.bodies.Put(id, body{encoded: o.Data})
			s.used += int64(queue.Weight(len(o.Data)))
		case op.Put:
			s.bodies.Get(id).refs++
			s.used += int64(queue.EntryWeight + len(o.Data))
		case op.Change:
			s.used += int64(len(o.Data) - o.Replaced)
		case op.Remove:
			s.used -= int64(o.Replaced)
			s.release(id)
		}
	}
}

func (s *Store) release(id uint64) {
	b := s.bodies.Get(id)
	s.used -= queue.EntryWeight
	if b.refs--; b.refs == 0 {
		s.used -= int64(queue.Weight(len(b.encoded)))
		s.bodies.Delete(id)
	}
}

// Body returns a message, which is always in memory.
func (s *Store) Body(id op.BodyID) ([]byte, bool) {
	if b := s.bodies.Get(uint64(id)); b != nil {
		return b.encoded, true
	}
	return nil, false
}
