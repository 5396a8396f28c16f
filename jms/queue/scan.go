package queue

import (
	"slices"

	"jetbus/jms/message"
	"jetbus/jms/paged"
	"jetbus/jms/selector"
)

const (
	// maxSpareScans is how many scans of closed consumers a queue keeps.
	maxSpareScans = 64
	// minSpareDepth is the depth below which starting again costs next to nothing.
	minSpareDepth = 256
)

// scan is how far a consumer that does not take every entry has looked. Each
// ready entry that it has not turned down is at or past its priority's cursor,
// or else in behind, so it looks at none twice.
type scan struct {
	selector *selector.Selector
	// key is the correlation id that the selector demands, or zero.
	key uint32
	// cursors are sequence numbers. With one for each priority, no arrival falls behind.
	cursors [message.MaxPriority + 1]uint64
	// behind has the ranks that became ready behind a cursor. Some may have left again.
	behind paged.Set
	ahead  readAhead
	// consumer is nil while the scan is spare.
	consumer *Consumer
	// passed has the ranks that the selector took, and only this consumer could not.
	passed paged.Set
	place  int // in scans.byKey
}

// scans is all of a queue's.
type scans struct {
	byKey map[uint32][]*scan
	// spare scans wait for the next consumer with their selector, oldest first.
	// Frameworks open a consumer for each poll, and each would start at the front.
	spare []*scan
}

func (c *Consumer) beginScan(s *selector.Selector) {
	q := c.queue
	i := slices.IndexFunc(q.scans.spare, func(spare *scan) bool { return spare.selector.String() == s.String() })
	if i >= 0 && !c.options.Browse {
		c.scan, q.scans.spare[i].consumer = q.scans.spare[i], c
		q.scans.spare = slices.Delete(q.scans.spare, i, i+1)
		return
	}
	id, _ := s.CorrelationID()
	c.scan = &scan{selector: s, key: message.Key([]byte(id)), consumer: c}
	if c.scan.key != 0 && q.correlations == nil {
		q.correlations = new(correlations)
	}
	if q.scans.byKey == nil {
		q.scans.byKey = map[uint32][]*scan{}
	}
	c.scan.place = len(q.scans.byKey[c.scan.key])
	q.scans.byKey[c.scan.key] = append(q.scans.byKey[c.scan.key], c.scan)
}

func (c *Consumer) endScan() {
	q, s := c.queue, c.scan
	if c.scan = nil; s == nil {
		return
	}
	s.consumer = nil
	if s.selector == nil || s.key != 0 || c.options.Browse || q.ready.Len() < minSpareDepth {
		q.scans.drop(s)
		return
	}
	s.rewind()
	q.scans.spare = append(q.scans.spare, s)
	q.scans.trimSpare(maxSpareScans)
}

func (all *scans) drop(s *scan) {
	list := all.byKey[s.key]
	last := len(list) - 1
	list[last].place = s.place
	list[s.place], list[last] = list[last], nil
	if all.byKey[s.key] = list[:last]; last == 0 {
		delete(all.byKey, s.key)
	}
}

func (all *scans) trimSpare(limit int) {
	for len(all.spare) > limit {
		all.drop(all.spare[0])
		all.spare = slices.Delete(all.spare, 0, 1)
	}
}

// offer tells the scans that could want it of an entry that became ready.
func (q *Queue) offer(rank uint64, correlation uint32) {
	if len(q.scans.byKey) == 0 {
		return
	}
	for _, s := range q.scans.byKey[0] {
		s.offer(q, rank)
	}
	if correlation != 0 {
		for _, s := range q.scans.byKey[correlation] {
			s.offer(q, rank)
		}
	}
}

func (s *scan) offer(q *Queue, rank uint64) {
	c := s.consumer
	if seqOf(rank) < s.cursors[rank>>rankShift] {
		if c != nil && c.options.Browse {
			return // it may have shown the message already
		}
		s.behind.Put(rank, struct{}{})
		prune(&s.behind, q.ready.Len(), q.isReady)
	}
	if c != nil && c.idle {
		c.setIdle(false)
	}
}

// prune drops the keys that no longer count, once they outnumber those that do,
// of which there are at most limit. So nobody has to be told when an entry goes.
func prune[T any](t *paged.Table[T], limit int, counts func(key uint64) bool) {
	if t.Len() <= 2*limit+64 {
		return
	}
	for key, ok := t.Next(0); ok; key, ok = t.Next(key + 1) {
		if !counts(key) {
			t.Delete(key)
		}
	}
}

func (q *Queue) isReady(rank uint64) bool { return q.ready.Get(rank) != nil }

// candidate returns the first ready entry from a rank on that has the
// correlation key, or any if that is zero.
func (q *Queue) candidate(key uint32, from uint64) (rank uint64, ok bool) {
	if key == 0 {
		return q.ready.Next(from)
	}
	return q.correlations.next(key, from)
}

// next returns the first ready entry from a rank on that the scan has not turned down.
func (s *scan) next(q *Queue, from uint64) (rank uint64, ok bool) {
	rank, ok = q.candidate(s.key, from)
	for ok && seqOf(rank) < s.cursors[rank>>rankShift] {
		rank, ok = q.candidate(s.key, rank-seqOf(rank)+s.cursors[rank>>rankShift])
	}
	for {
		returned, some := s.behind.Next(from)
		switch {
		case !some || (ok && rank < returned):
			return rank, ok
		case q.isReady(returned):
			return returned, true
		}
		s.behind.Delete(returned)
	}
}

// pass turns down the first entry that next returns.
func (s *scan) pass(rank uint64) {
	if cursor := &s.cursors[rank>>rankShift]; seqOf(rank) >= *cursor {
		*cursor = seqOf(rank) + 1
	} else {
		s.behind.Delete(rank)
	}
}

// passOver turns an entry down that another consumer with the same selector might take.
func (c *Consumer) passOver(rank uint64) {
	if c.scan == nil {
		c.beginScan(nil)
	}
	if c.scan.pass(rank); c.scan.selector != nil {
		c.scan.passed.Put(rank, struct{}{})
		prune(&c.scan.passed, c.queue.ready.Len(), c.queue.isReady)
	}
}

// rewind has the scan look again at what was passed over. Without a selector
// that reads no body, so it keeps no list and starts at the front.
func (s *scan) rewind() {
	if s.selector == nil {
		clear(s.cursors[:])
		s.behind = paged.Set{}
	}
	for rank := range s.passed.From(0) {
		s.behind.Put(rank, struct{}{})
	}
	s.passed = paged.Set{}
}
