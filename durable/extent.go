package durable

import (
	"bytes"
	"cmp"
	"context"
	"slices"
)

// extent is where one item lies in the journal.
type extent struct {
	record uint64
	offset uint32 // in the record's payload
	size   uint32
	spills uint32 // the number of further records that it runs into
}

func (e extent) lastRecord() uint64 { return e.record + uint64(e.spills) }

// located is an item to read, and what the reader knows it by.
type located[K any] struct {
	key K
	at  extent
}

func sortByLocation[K any](items []located[K]) {
	slices.SortFunc(items, func(a, b located[K]) int {
		return cmp.Or(cmp.Compare(a.at.record, b.at.record), cmp.Compare(a.at.offset, b.at.offset))
	})
}

// readItems visits each item once, in the order of the journal, into which it
// sorts them. It reads each record once, and each item gets memory of its own.
func readItems[K comparable](ctx context.Context, j Journal, items []located[K], visit func(located[K], *item) error) error {
	sortByLocation(items)
	items = slices.Compact(items)
	for len(items) > 0 {
		n := 1
		for n < len(items) && items[n].at.record <= items[n-1].at.lastRecord()+1 {
			n++
		}
		if err := readRun(ctx, j, items[:n], visit); err != nil {
			return err
		}
		items = items[n:]
	}
	return nil
}

// readRun reads items whose records follow one another.
func readRun[K any](ctx context.Context, j Journal, items []located[K], visit func(located[K], *item) error) error {
	var (
		// parts are those of the next item so far. Its size is believed only once they add up to it.
		parts [][]byte
		size  int
		it    item
	)
	err := j.Read(ctx, items[0].at.record, items[len(items)-1].at.lastRecord(), func(seq uint64, record []byte) error {
		_, payload, err := parseRecord(seq, record)
		for end := 0; err == nil && len(items) > 0 && items[0].at.record <= seq; {
			at, start := items[0].at, 0
			if len(parts) == 0 {
				if start = min(int(at.offset), len(payload)); at.record < seq || start < end {
					return damaged(at.record, "the index has two items in one place")
				}
			}
			end = min(start+int(at.size)-size, len(payload))
			if parts, size = append(parts, payload[start:end]), size+end-start; size < int(at.size) {
				break
			}
			d := decoder{buf: bytes.Join(parts, nil)}
			if d.item(&it); d.err != nil {
				return damaged(at.record, d.err)
			}
			err, items, parts, size = visit(items[0], &it), items[1:], parts[:0], 0
		}
		return err
	})
	if err == nil && len(items) > 0 {
		return damaged(items[0].at.record, errCutShort)
	}
	return err
}
