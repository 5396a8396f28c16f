package durable

import (
	"context"
	"slices"

	"jetbus/jms/op"
)

// Queues that filled together share their records. Keeping all the bodies of a
// record that is read for one queue spares each of the others reading it again.
// They have a cache of their own, so that they never evict what was asked for.

func (s *Store) nearbySize() int64 { return s.CacheSize / 4 }

// recordKeeper is a journal that notes the bodies in the records read from it.
type recordKeeper struct {
	Journal
	room   int64
	bodies []located[op.Op] // their Data aliases the records
}

func (k *recordKeeper) Read(ctx context.Context, first, last uint64, visit func(uint64, []byte) error) error {
	return k.Journal.Read(ctx, first, last, func(seq uint64, record []byte) error {
		if err := visit(seq, record); err != nil {
			return err
		}
		// Only a record that begins a batch is known to begin with an item.
		if k.room -= int64(len(record)); k.room < 0 || record[flagsOffset]&beginsBatch == 0 {
			return nil
		}
		var it item
		for d := (decoder{buf: record[headerSize:]}); d.more(); {
			at := extent{record: seq, offset: uint32(len(record) - headerSize - len(d.buf))}
			if d.item(&it); d.err == nil && it.Kind == op.Body {
				k.bodies = append(k.bodies, located[op.Op]{it.Op, at})
			}
		}
		return nil
	})
}

func (s *Store) keepNearby(bodies []located[op.Op]) {
	for i := range bodies {
		id, found := bodies[i].key.Entry.Body, bodies[i].at
		if !s.missing(id) {
			continue
		}
		// A restart can reuse the id of a body that is gone, so the place must agree too.
		if at := s.bodies.location(id); at.record == found.record && at.offset == found.offset {
			s.nearby.add(id, slices.Clone(bodies[i].key.Data))
		}
	}
}
