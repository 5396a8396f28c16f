package durable

import (
	"context"
	"sort"
)

// storedBatch is a whole batch, read back.
type storedBatch struct {
	first uint64
	items []byte
	// starts has the offset in items at which each of its records begins.
	starts []int
	staged bool
}

// locate returns where the item from start to end lies.
func (b *storedBatch) locate(start, end int) extent {
	first, last := sort.SearchInts(b.starts, start+1)-1, sort.SearchInts(b.starts, end)-1
	return extent{
		record: b.first + uint64(first), offset: uint32(start - b.starts[first]),
		size: uint32(end - start), spills: uint32(last - first),
	}
}

// scanner joins records into batches, and checks that they form a chain.
type scanner struct {
	batch storedBatch
	epoch uint64
	// unfinished is set while the batch lacks its last record.
	unfinished bool
}

// add takes the next record, and reports whether it completed the batch.
func (s *scanner) add(h header, payload []byte) (complete bool, err error) {
	begins := h.flags&beginsBatch != 0
	switch {
	case h.epoch < s.epoch:
		return false, damaged(h.counter, "it comes from an earlier owner than the record before it")
	case !begins && (!s.unfinished || h.epoch != s.epoch):
		return false, damaged(h.counter, "it continues a batch that did not begin")
	case begins && s.unfinished && h.epoch == s.epoch:
		// Only a crash leaves a batch unfinished, and then the epoch changes.
		return false, damaged(h.counter, "the batch before it has no end")
	case begins:
		s.batch = storedBatch{first: h.counter, items: s.batch.items[:0], starts: s.batch.starts[:0], staged: h.flags&stagedBatch != 0}
	}
	s.batch.starts = append(s.batch.starts, len(s.batch.items))
	s.batch.items = append(s.batch.items, payload...)
	s.epoch, s.unfinished = h.epoch, h.flags&endsBatch == 0
	return !s.unfinished, nil
}

// scan visits each record from first to last, and the batch that it completes, if any.
func scan(ctx context.Context, j Journal, first, last uint64, visit func(seq uint64, payload int, b *storedBatch) error) error {
	var s scanner
	return j.Read(ctx, first, last, func(seq uint64, record []byte) error {
		h, payload, err := parseRecord(seq, record)
		if err != nil {
			return err
		}
		switch complete, err := s.add(h, payload); {
		case err != nil:
			return err
		case complete:
			return visit(seq, len(payload), &s.batch)
		}
		return visit(seq, len(payload), nil)
	})
}
