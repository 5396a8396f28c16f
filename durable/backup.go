package durable

import (
	"cmp"
	"context"
	"io"

	"jetbus/internal/backupfile"
	"jetbus/jms/op"
)

// bodiesAtOnce is how many bodies a backup sorts by their place before it reads
// them, so that it seldom reads a record twice.
const bodiesAtOnce = 1 << 16

// Backup writes the namespace as it is at one instant after the call, while it
// serves. That is what a restart would replay from a new checkpoint, but with
// each body in place of its location. It may be called from any goroutine.
func (s *Store) Backup(ctx context.Context, file *backupfile.Writer, head backupfile.Head) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p, err := s.snapshot(ctx, cancel)
	if err != nil {
		return err
	}
	head.Taken, head.Format, head.Bytes = p.time.UTC(), FormatVersion, p.bytes
	if err := file.Begin(head); err != nil {
		return err
	}
	b := backup{journal: s.Journal, out: file}
	if err := b.writeSnapshot(ctx, p); err != nil {
		return cmp.Or(context.Cause(ctx), err) // records are purged once it has been given up
	}
	return nil
}

// backup writes runs of operations, each after its size.
type backup struct {
	journal Journal
	out     io.Writer
	bodies  []located[op.BodyID]
	run     []byte
}

func (b *backup) writeSnapshot(ctx context.Context, p *snapshot) error {
	err := readPages(ctx, b.journal, &p.manifest, func(at located[page], items []byte) error {
		if at.key.table == bodiesTable {
			return b.noteBodies(ctx, at.at.record, items)
		}
		return b.write(ctx, items)
	})
	if err == nil {
		err = b.writeBodies(ctx)
	}
	if err != nil {
		return err
	}
	return scan(ctx, b.journal, p.manifest.start(), p.end-1, func(_ uint64, _ int, batch *storedBatch) error {
		if batch == nil {
			return nil
		}
		return b.writeBatch(ctx, batch)
	})
}

func (b *backup) noteBodies(ctx context.Context, record uint64, locations []byte) error {
	var it item
	for d := (decoder{buf: locations}); d.more(); {
		if d.item(&it); d.err != nil {
			return damaged(record, d.err)
		}
		b.bodies = append(b.bodies, located[op.BodyID]{it.Entry.Body, it.location})
	}
	if len(b.bodies) < bodiesAtOnce {
		return nil
	}
	return b.writeBodies(ctx)
}

func (b *backup) writeBodies(ctx context.Context) error {
	wanted := b.bodies
	b.bodies = b.bodies[:0]
	return eachBody(ctx, b.journal, wanted, func(body *op.Op) error {
		b.run = appendOp(b.run[:0], body)
		return b.write(ctx, b.run)
	})
}

// writeBatch leaves out the checkpoint's own items.
func (b *backup) writeBatch(ctx context.Context, batch *storedBatch) error {
	var it item
	b.run = b.run[:0]
	for d := (decoder{buf: batch.items}); d.more(); {
		encoded := d.encodedItem(&it)
		if d.err != nil {
			return damaged(batch.first, d.err)
		}
		if it.Kind < itemLocation {
			b.run = append(b.run, encoded...)
		}
	}
	return b.write(ctx, b.run)
}

func (b *backup) write(ctx context.Context, run []byte) error {
	if err := ctx.Err(); err != nil || len(run) == 0 {
		return err
	}
	if _, err := b.out.Write(appendNumbers(nil, uint64(len(run)))); err != nil {
		return err
	}
	_, err := b.out.Write(run)
	return err
}

// encodedItem is [decoder.item] that also returns the item's bytes.
func (d *decoder) encodedItem(it *item) []byte {
	start := d.buf
	d.item(it)
	return start[:len(start)-len(d.buf)]
}
