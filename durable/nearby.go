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
	room int64
	// wanted has the bytes of each record that are being loaded anyway.
	wanted map[uint64]int
	bodies []located[loaded] // they alias the records
}

func newRecordKeeper(j Journal, room int64, wanted []located[op.BodyID]) *recordKeeper {
	k := &recordKeeper{Journal: j, room: room, wanted: map[uint64]int{}}
	for len(wanted) > 0 {
		record, bytes := wanted[0].at.record, 0
		for ; len(wanted) > 0 && wanted[0].at.record == record; wanted = wanted[1:] {
			bytes += int(wanted[0].at.size)
		}
		k.wanted[record] += bytes
	}
	return k
}

func (k *recordKeeper) Read(ctx context.Context, first, last uint64, visit func(uint64, []byte) error) error {
	return k.Journal.Read(ctx, first, last, func(seq uint64, record []byte) error {
		if err := visit(seq, record); err != nil {
			return err
		}
		if k.wanted[seq] > len(record)*3/4 {
			return nil // as in a solid backlog: too little else is there to be worth the search
		}
		// Only a record that begins a batch is known to begin with an item.
		if k.room -= int64(len(record)); k.room < 0 || record[flagsOffset]&beginsBatch == 0 {
			return nil
		}
		var it item
		for d := (decoder{buf: record[headerSize:]}); d.more(); {
			at := extent{record: seq, offset: uint32(len(record) - headerSize - len(d.buf))}
			if d.item(&it); d.err == nil && it.Kind == op.Body {
				k.bodies = append(k.bodies, located[loaded]{loaded{it.Entry.Body, it.Data}, at})
			}
		}
		return nil
	})
}

func (s *Store) keepNearby(bodies []located[loaded]) {
	for i := range bodies {
		id, found := bodies[i].key.id, bodies[i].at
		if !s.missing(id) {
			continue
		}
		// A restart can reuse the id of a body that is gone, so the place must agree too.
		if at := s.bodies.location(id); at.record == found.record && at.offset == found.offset {
			s.nearby.add(id, slices.Clone(bodies[i].key.encoded))
		}
	}
}
