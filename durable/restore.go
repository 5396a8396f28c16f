package durable

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"jetbus/jms"
	"jetbus/jms/op"
)

// Restore is the replacing of a namespace by a backup.
//
// The backup's operations are appended to the journal in staged batches, which
// replay passes over. Then comes a manifest that has no pages and starts at the
// first of them, and before which they count. Its last record is thus the one
// step from the old state to the new, and it is fenced like any other.
type Restore struct {
	// Replace allows the loss of messages, and of entities that the backup lacks.
	Replace bool
	// Listed reports whether an entity will be made again after the restore, so that it is no loss.
	Listed func(jms.Address) bool
	// Forget names the bookmarks that are not restored.
	Forget []string
	// Contents is set by [Store.Vet].
	Contents *Contents
}

// Vet reads a whole backup, and says why it cannot be restored, if it cannot.
// It changes nothing, and may be called from any goroutine while the store serves.
func (s *Store) Vet(r *Restore, backup io.Reader) error {
	// What does not depend on the backup is refused before that is read.
	var used, limit int64
	err := s.askOwner(func() error {
		used, limit = s.space.used(), s.space.limit
		return s.checkEmpty(r)
	})
	if err == nil {
		r.Contents, err = rehearse(backup, func(size int64) error { return s.checkRoom(size, used, limit) })
	}
	if err != nil {
		return err
	}
	return s.checkLoss(r, s.askOwner)
}

func (s *Store) askOwner(question func() error) error {
	answer := make(chan error, 1)
	if s.onOwner(func() { answer <- question() }) != nil {
		return jms.ErrStopping
	}
	return <-answer
}

// checkRoom leaves most of the reserve, with which the upkeep reclaims the old state, or the staged one.
func (s *Store) checkRoom(size, used, limit int64) error {
	// Two records that follow one another hold more than one could.
	needed := size + 2*(size/int64(s.commits.payloadSize)+1)*recordOverhead
	switch room := limit + s.space.reserve/4; {
	case size > room || needed > room:
		return jms.Errorf(jms.TooLarge, "the backup is too large for a store that fills at %s: raise the broker's --max-disk",
			humanize.IBytes(uint64(limit)))
	case needed+used > room:
		return jms.Errorf(jms.TooLarge, "the backup does not fit beside the %s that the store holds, which stay until it is whole, "+
			"since the store fills at %s: purge the messages first, or raise the broker's --max-disk",
			humanize.IBytes(uint64(used)), humanize.IBytes(uint64(limit)))
	}
	return nil
}

func (s *Store) checkEmpty(r *Restore) error {
	if r.Replace || s.bodies.table.Len() == 0 {
		return nil
	}
	return jms.Errorf(jms.InUse, "the namespace holds messages or session states, which a restore would delete: add --replace to do that")
}

// checkLoss looks at one page of the entities in each call of ask.
func (s *Store) checkLoss(r *Restore, ask func(func() error) error) error {
	if r.Replace {
		return nil
	}
	var pages []uint64
	err := ask(func() error {
		pages = s.checkpoints.entityPages()
		return s.checkEmpty(r)
	})
	for ; err == nil && len(pages) > 0; pages = pages[1:] {
		err = ask(func() (err error) {
			s.state.ImageEntities(pages[0], func(o *op.Op) {
				if err == nil && isEntity(o) && !r.Contents.Entities[o.Definition.Address] && !r.Listed(o.Definition.Address) {
					err = jms.Errorf(jms.InUse, "the namespace has %q, which neither the backup nor the configuration lists, "+
						"and which a restore would delete: add --replace to do that", o.Definition.Address)
				}
			})
			return err
		})
	}
	return err
}

// entityPages returns the numbers of the pages that may have an entity.
func (c *checkpoints) entityPages() (numbers []uint64) {
	for _, p := range slices.Concat(slices.Collect(maps.Keys(c.manifest.images)), slices.Collect(maps.Keys(c.dirty)), c.writing) {
		if p.table == entitiesTable {
			numbers = append(numbers, p.number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Replace stores the backup that [Store.Vet] has passed, once the store's broker
// has stopped cleanly. The next store on the journal recovers it.
//
// After a [jms.Error] the old state stands. After any other error the journal
// has failed, and holds the old state or the new.
func (s *Store) Replace(ctx context.Context, r *Restore, backup io.Reader) error {
	h, err := s.succeed(ctx)
	if err != nil {
		return err
	}
	// Clients went on while the backup was read.
	if err := s.checkRoom(r.Contents.Size, s.space.used(), s.space.limit); err != nil {
		return err
	}
	if err := s.checkLoss(r, func(question func() error) error { return question() }); err != nil {
		return err
	}
	start := mark{record: h.counter + 1, offset: s.space.end}
	w := stager{appender: appender{journal: s.Journal, payloadSize: s.commits.payloadSize, newest: h}}
	_, err = readBackup(backup, admitAll, func(_ *op.Op, encoded []byte) error { return w.add(ctx, encoded) })
	if err != nil && w.err == nil {
		return jms.Errorf(jms.Internal, "nothing was restored: %v", err)
	}
	w.forget(ctx, r.Forget)
	return w.commit(ctx, manifest{marks: append(slices.Clone(s.space.marks[:s.space.lastUpTo(h.counter)+1]), start)})
}

// succeed claims the journal from the store itself, which has been closed.
func (s *Store) succeed(ctx context.Context) (header, error) {
	var failure error
	// The upkeep may have had a record in flight, which can still take the claim's number.
	for range 2 {
		_, last, err := s.Journal.Bounds(ctx)
		if err != nil {
			return header{}, err
		}
		h, err := s.readHeader(ctx, last)
		if err != nil || h.epoch != s.epoch {
			return header{}, cmp.Or(err, failure, ErrTakenOver)
		}
		if h, failure = s.claim(ctx, h); failure == nil {
			return h, nil
		}
	}
	return header{}, failure
}

// ErrTakenOver means that the journal has had another owner since the store was closed.
var ErrTakenOver = errors.New("another owner has written to the journal")

// stager appends batches while no store runs. It remembers its first failure.
type stager struct {
	appender
	items []byte
	err   error
}

func (w *stager) add(ctx context.Context, item []byte) error {
	if len(w.items)+len(item) > w.payloadSize {
		w.flush(ctx, stagedBatch, w.newest.checkpoint)
	}
	w.items = append(w.items, item...)
	return w.err
}

func (w *stager) forget(ctx context.Context, bookmarks []string) {
	for _, name := range bookmarks {
		_ = w.add(ctx, appendOp(nil, new(op.SetBookmark(jms.Bookmark{Name: name})))) // the stager remembers it
	}
}

func (w *stager) commit(ctx context.Context, m manifest) error {
	w.flush(ctx, stagedBatch, w.newest.checkpoint)
	w.items = appendBytes(append(w.items, byte(itemManifest)), m.encode())
	w.flush(ctx, 0, w.newest.counter+1)
	return w.err
}

func (w *stager) flush(ctx context.Context, flags byte, checkpoint uint64) {
	if w.err == nil {
		w.err = w.append(ctx, w.items, flags, checkpoint)
	}
	w.items = w.items[:0]
}
