package durable

import (
	"cmp"
	"context"
	"fmt"

	"jetbus/jms/op"
)

// maxLoadSpan bounds the bytes of records that one load reads, since a queue's
// bodies can lie thinly among those of others.
const maxLoadSpan = 16 << 20

// loader reads bodies for one queue at a time, in the order of asking.
type loader struct {
	waiting []load
	// reading is closed when the read in flight ends, and nil if there is none.
	reading chan struct{}
}

type load struct {
	bodies []op.BodyID
	done   func()
}

// Load brings bodies into the cache, off the owner's goroutine.
func (s *Store) Load(bodies []op.BodyID, done func()) {
	s.loads.waiting = append(s.loads.waiting, load{bodies, done})
	s.startLoad()
}

func (s *Store) startLoad() {
	l := &s.loads
	if l.reading != nil || len(l.waiting) == 0 {
		return
	}
	next, reading := l.waiting[0], make(chan struct{})
	l.waiting[0], l.waiting, l.reading = load{}, l.waiting[1:], reading
	wanted := s.locateMissing(next.bodies)
	s.wg.Go(func() {
		records := newRecordKeeper(s.Journal, s.nearbySize(), wanted)
		bodies, err := s.readBodies(records, wanted)
		close(reading)
		s.complete(err, func() {
			for _, body := range bodies {
				if s.missing(body.id) {
					s.cache.add(body.id, body.encoded)
				}
			}
			s.keepNearby(records.bodies)
			l.reading = nil
			next.done()
			s.startLoad()
		})
	})
}

func (s *Store) missing(id op.BodyID) bool {
	_, cached := s.Body(id)
	return !cached && s.bodies.has(id)
}

// locateMissing looks bodies up only when their turn comes: by then they may
// have been loaded for another queue, moved, or freed.
func (s *Store) locateMissing(bodies []op.BodyID) (wanted []located[op.BodyID]) {
	// How far into a record a body ends is all that is known of the record's size.
	reach, span := map[uint64]*uint32{}, 0
	wanted = make([]located[op.BodyID], 0, len(bodies))
	var reached *uint32
	for _, id := range bodies {
		if !s.missing(id) {
			continue
		}
		at := s.bodies.location(id)
		if len(wanted) == 0 || at.record != wanted[len(wanted)-1].at.record {
			reached = cmp.Or(reach[at.record], new(uint32))
			reach[at.record] = reached
		}
		wanted = append(wanted, located[op.BodyID]{id, at})
		if end := at.offset + at.size; end > *reached {
			span, *reached = span+int(end-*reached), end
		}
		if span >= maxLoadSpan {
			break
		}
	}
	return wanted
}

// loaded is a body that was read.
type loaded struct {
	id      op.BodyID
	encoded []byte
}

func (s *Store) readBodies(j Journal, wanted []located[op.BodyID]) ([]loaded, error) {
	bodies := make([]loaded, 0, len(wanted))
	err := eachBody(s.ctx, j, wanted, func(body *op.Op) error {
		bodies = append(bodies, loaded{body.Entry.Body, body.Data})
		return nil
	})
	return bodies, err
}

func eachBody(ctx context.Context, j Journal, wanted []located[op.BodyID], visit func(*op.Op) error) error {
	return readItems(ctx, j, wanted, func(want located[op.BodyID], it *item) error {
		if err := checkBody(want, it); err != nil {
			return err
		}
		return visit(&it.Op)
	})
}

func checkBody(want located[op.BodyID], it *item) error {
	if it.Kind != op.Body || it.Entry.Body != want.key {
		return damaged(want.at.record, fmt.Sprintf("body %d is not where the index has it", want.key))
	}
	return nil
}
