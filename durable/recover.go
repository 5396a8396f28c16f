package durable

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"jetbus/jms/broker"
	"jetbus/jms/op"
)

// Recover takes the journal over, and replays it into state.
func (s *Store) Recover(ctx context.Context, state broker.State) error {
	began := time.Now()
	s.state = state
	first, last, err := s.Journal.Bounds(ctx)
	if err != nil {
		return err
	}
	newest, err := s.readHeader(ctx, last)
	if err != nil {
		return err
	}
	claim, err := s.claim(ctx, newest)
	if err != nil {
		return err
	}
	if err := s.rebuild(ctx, first, claim); err != nil {
		return err
	}

	c := &s.commits
	c.nextRecord, c.storedRecord, c.checkpoint = claim.counter+1, claim.counter, claim.checkpoint
	s.epoch, s.space.worked = claim.epoch, claim.counter
	s.wg.Go(func() { s.write(claim) })
	s.wg.Go(s.maintain)
	s.followDisk()
	s.requestMaintenance()
	s.Log.Info().Int("messages", s.bodies.table.Len()).Uint64("replayed_records", claim.counter-s.checkpoints.manifest.start()).
		Dur("took_ms", time.Since(began)).Msg("recovered the journal")
	return nil
}

// rebuild replays the journal, whose records run from first to newest. It writes nothing.
func (s *Store) rebuild(ctx context.Context, first uint64, newest header) error {
	if newest.checkpoint != 0 {
		if err := s.readManifest(ctx, newest); err != nil {
			return err
		}
	}
	m := &s.checkpoints.manifest
	if floor := m.floor(); first > floor {
		return damaged(floor, fmt.Sprintf("it is missing, and the oldest record is %d", first))
	}
	s.space.marks, s.space.end = slices.Clone(m.marks), m.marks[len(m.marks)-1].offset
	s.space.purged(first)
	if err := readPages(ctx, s.Journal, m, s.restorePage); err != nil {
		return err
	}
	if err := s.replay(ctx, m.start(), newest); err != nil {
		return err
	}
	return s.countReferences(newest.counter)
}

// readHeader returns a record's header, or none for the number zero.
func (s *Store) readHeader(ctx context.Context, seq uint64) (h header, err error) {
	if seq > 0 {
		err = s.Journal.Read(ctx, seq, seq, func(seq uint64, record []byte) (err error) {
			h, _, err = parseRecord(seq, record)
			return err
		})
	}
	return h, err
}

// claim appends an empty record of a new epoch. That fences out any earlier
// owner, and proves that the record with the header h really was the last.
func (s *Store) claim(ctx context.Context, h header) (header, error) {
	h.flags, h.counter = beginsBatch|endsBatch, h.counter+1
	h.epoch = (h.epoch>>32+1)<<32 | uint64(rand.Uint32())
	return h, s.Journal.Append(ctx, h.counter, appendRecord(nil, h, nil))
}

func (s *Store) readManifest(ctx context.Context, newest header) error {
	errFound := errors.New("found")
	var it item
	err := scan(ctx, s.Journal, newest.checkpoint, newest.counter, func(_ uint64, _ int, b *storedBatch) error {
		if b == nil {
			return nil
		}
		(&decoder{buf: b.items}).item(&it)
		return errFound
	})
	if err != nil && !errors.Is(err, errFound) {
		return err
	}
	if it.Kind != itemManifest {
		return damaged(newest.checkpoint, "it should hold a checkpoint's manifest")
	}
	d := decoder{buf: it.Data}
	m := d.manifest()
	if d.err != nil {
		return damaged(newest.checkpoint, d.err)
	}
	if m.start() > newest.checkpoint {
		return damaged(newest.checkpoint, "its checkpoint starts after it ends")
	}
	s.checkpoints.manifest, s.checkpoints.manifestBytes = m, int64(len(it.Data))
	return nil
}

// pagesAhead is about what a checkpoint puts in one block of JetStream's.
const pagesAhead = 256

// readPages visits the items of each page: the entities' first, since entries need them.
func readPages(ctx context.Context, j Journal, m *manifest, visit func(p located[page], items []byte) error) error {
	var entities, rest []located[page]
	for p, img := range m.images {
		if p.table == entitiesTable {
			entities = append(entities, located[page]{p, img.at})
		} else {
			rest = append(rest, located[page]{p, img.at})
		}
	}
	// Reading takes about as long as the visits, so it runs ahead of them.
	type pageItems struct {
		page  located[page]
		items []byte
	}
	read := make(chan pageItems, pagesAhead)
	both, ctx := errgroup.WithContext(ctx)
	open := func(p located[page], image *item) error {
		if image.Kind != itemPage {
			return damaged(p.at.record, "it should hold a checkpoint's page")
		}
		select {
		case read <- pageItems{p, image.Data}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	both.Go(func() error {
		defer close(read)
		if err := readItems(ctx, j, entities, open); err != nil {
			return err
		}
		return readItems(ctx, j, rest, open)
	})
	both.Go(func() error {
		for p := range read {
			if err := visit(p.page, p.items); err != nil {
				return err
			}
		}
		return nil
	})
	return both.Wait()
}

func (s *Store) restorePage(p located[page], items []byte) error {
	s.checkpoints.imageBytes += int64(p.at.size)
	var it item
	for d := (decoder{buf: items}); d.more(); {
		switch d.item(&it); {
		case d.err != nil:
			return damaged(p.at.record, d.err)
		case it.Kind == itemLocation:
			s.bodies.place(it.Entry.Body, it.location)
		default:
			s.state.Apply(&it.Op)
		}
	}
	return nil
}

func (s *Store) replay(ctx context.Context, first uint64, newest header) error {
	return scan(ctx, s.Journal, first, newest.counter, func(seq uint64, payload int, b *storedBatch) error {
		s.checkpoints.churn += s.space.grow(seq, seq, payload)
		// What is staged after the newest manifest is a restore that did not finish.
		if b == nil || b.staged && seq > newest.checkpoint {
			return nil
		}
		return s.replayBatch(b)
	})
}

func (s *Store) replayBatch(b *storedBatch) error {
	var it item
	for d := (decoder{buf: b.items}); d.more(); {
		start := len(b.items) - len(d.buf)
		switch d.item(&it); {
		case d.err != nil:
			return damaged(b.first, d.err)
		case it.Kind >= itemLocation:
			continue
		case it.Kind == op.Body:
			s.bodies.place(it.Entry.Body, b.locate(start, len(b.items)-len(d.buf)))
		default:
			s.state.Apply(&it.Op)
		}
		s.checkpoints.touch(pageOf(&it.Op))
	}
	return nil
}

// countReferences derives what the journal does not record: which bodies are live.
func (s *Store) countReferences(last uint64) (err error) {
	s.state.EachBody(func(id op.BodyID) {
		if s.bodies.has(id) {
			s.bodies.retain(id)
		} else if err == nil {
			err = damaged(last, fmt.Sprintf("no record up to it has body %d", id))
		}
	})
	var unused []op.BodyID
	for id, body := range s.bodies.table.From(0) {
		if body.refs == 0 {
			unused = append(unused, op.BodyID(id))
		}
	}
	for _, id := range unused {
		s.checkpoints.churn += s.bodies.remove(id)
		s.checkpoints.touch(bodyPage(id))
	}
	return err
}
