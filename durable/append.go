package durable

import (
	"context"
	"fmt"
)

// appender cuts batches into records, and stores those one at a time.
type appender struct {
	journal     Journal
	payloadSize int
	// newest is the header of the journal's last record.
	newest header
	record []byte
}

func payloadSizeOf(j Journal) int { return min(j.MaxRecord(), 1<<offsetBits) - headerSize }

// append stores a batch, whose last record points to the manifest at checkpoint.
func (a *appender) append(ctx context.Context, items []byte, flags byte, checkpoint uint64) error {
	h := &a.newest
	for at := 0; at < len(items); at += a.payloadSize {
		end := min(at+a.payloadSize, len(items))
		if h.counter, h.flags = h.counter+1, flags; at == 0 {
			h.flags |= beginsBatch
		}
		if end == len(items) {
			// No header may point to a manifest that a crash could leave unfinished.
			h.flags, h.checkpoint = h.flags|endsBatch, checkpoint
		}
		a.record = appendRecord(a.record[:0], *h, items[at:end])
		if err := a.journal.Append(ctx, h.counter, a.record); err != nil {
			return fmt.Errorf("storing journal record %d: %w", h.counter, err)
		}
	}
	return nil
}
