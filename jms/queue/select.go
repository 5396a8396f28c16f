package queue

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/selector"
)

// SearchSteps bounds a [Search] in one turn. A message is a step, and so is each
// bytesPerStep of a body that has to be read.
const (
	SearchSteps  = 1024
	bytesPerStep = 4096
)

// Search is an operator's look through messages, in the order of their sequence
// numbers. It keeps nothing in the queue, so it costs the same at any position.
type Search struct {
	Selector *selector.Selector
	// Sequences, unless nil, are the only ones to look at, in order.
	Sequences []uint64
	// Began, unless zero, leaves out what has arrived since.
	Began jms.Time
	// Bodies says that they are wanted even without a selector.
	Bodies bool
	// Steps is how much work is left.
	Steps int
	Fetch *Fetch
}

// Find returns up to limit messages with sequence numbers from first to last, and the
// number to go on from, which is zero at the end. Neither counts if the Fetch lacks a body.
func (s *Search) Find(q *Queue, first, last uint64, limit int) (found []jms.Shown, next uint64) {
	last = min(last, q.lastSeq) // a client's cursor may say anything, and seq+1 must not wrap
	for seq, ok := s.next(q, first); ok && seq <= last; seq, ok = s.next(q, seq+1) {
		if s.Steps <= 0 || len(found) >= limit {
			return found, seq
		}
		s.Steps--
		e := q.entries.Get(seq)
		if e == nil || (s.Began != 0 && e.Enqueued > s.Began) {
			continue
		}
		var encoded []byte
		if s.Bodies || s.Selector != nil {
			encoded = s.Fetch.body(q, e)
			s.Steps -= (int(e.Size)+len(q.changesOf(seq)))/bytesPerStep + len(s.Selector.String())/256
		}
		if m := q.show(seq, encoded); s.selects(&m) {
			found = append(found, m)
		}
	}
	return found, 0
}

func (s *Search) next(q *Queue, from uint64) (seq uint64, ok bool) {
	if s.Sequences == nil {
		return q.entries.Next(from)
	}
	if i, _ := slices.BinarySearch(s.Sequences, from); i < len(s.Sequences) {
		return s.Sequences[i], true
	}
	return 0, false
}

func (s *Search) selects(m *jms.Shown) bool {
	if s.Selector == nil {
		return true
	}
	if len(s.Fetch.Missing) > 0 {
		return false
	}
	view := message.ViewOf(m.Encoded, m.Changes, m.Count)
	return s.Selector.Matches(&view)
}
