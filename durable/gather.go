package durable

import (
	"context"
	"errors"
	"sort"

	"jetbus/jms/op"
)

// gather is recovery that goes on past damage.
//
// It rests on what a checkpoint rests on: operations set absolute values, and a page is the
// operations that rebuild it. So a page that is lost can be had again by replaying all that is left of
// its history, older images of it included; and without a manifest, every page can.
func (r *remains) gather(ctx context.Context) error {
	m, err := r.findManifest(ctx)
	if err != nil {
		return err
	}
	origin, start := max(r.oldest, r.restored.From), m.start()
	if len(m.images) == 0 {
		start = max(start, origin)
	}
	if start <= r.restored.To && r.firstUnsound(start, r.restored.To) != nil {
		r.doubtAll = true // a backup has its messages in no order
	}
	// What is rebuilt must be there before the newer pages.
	if err := r.readPages(ctx, m, func([]byte) {}); err != nil {
		return err
	}
	if len(r.lostPages) > 0 {
		if err := r.replay(ctx, origin, start-1, fromHistory); err != nil {
			return err
		}
	}
	err = r.readPages(ctx, m, func(items []byte) { r.applyItems(items, fromPage) })
	if err != nil {
		return err
	}
	return r.replay(ctx, start, r.last, fromTail)
}

// findManifest returns the newest one or, if that is of no use, one that has all records replayed.
func (r *remains) findManifest(ctx context.Context) (*manifest, error) {
	s := &Store{Config: Config{Journal: r}, checkpoints: newCheckpoints()}
	m := &s.checkpoints.manifest
	if r.newest.checkpoint != 0 {
		err := s.readManifest(ctx, r.newest)
		if failure, ok := errors.AsType[*damageError](err); ok {
			// Any other record that is lost may have had pages.
			d := r.blame(failure, Manifest)
			r.doubtAll = d.Records.From < d.Records.To || d == r.absent || len(r.damage()) > 1
			return m, nil
		} else if err != nil {
			return nil, err
		}
	}
	if m.start() < r.oldest {
		r.blame(&damageError{m.start(), "it is missing"}, Operations)
		r.doubtAll, m.images = true, nil
	}
	return m, nil
}

// readPages takes those that are lost out of the manifest.
func (r *remains) readPages(ctx context.Context, m *manifest, visit func(items []byte)) error {
	var pages []located[page]
	for p, img := range m.images {
		pages = append(pages, located[page]{p, img.at})
	}
	check := func(p located[page], it *item) error {
		if it.Kind != itemPage || checkItems(it.Data) != nil {
			return damaged(p.at.record, "it should hold a checkpoint's page")
		}
		visit(it.Data)
		return nil
	}
	return readPast(ctx, r, pages, check, func(p page, failure *damageError) {
		r.blame(failure, p.table.content())
		r.losePage(p)
		delete(m.images, p)
	})
}

// readPast is [readItems] that goes on past an item that is damaged.
func readPast[K comparable](ctx context.Context, j Journal, items []located[K], visit func(located[K], *item) error, lose func(K, *damageError)) error {
	sortByLocation(items)
	for len(items) > 0 {
		n := sort.Search(len(items), func(i int) bool { return items[i].at.record > items[0].at.record })
		read := 0
		err := readRun(ctx, j, items[:n], func(at located[K], it *item) error {
			err := visit(at, it)
			if err == nil {
				read++
			}
			return err
		})
		if failure, ok := errors.AsType[*damageError](err); !ok && err != nil {
			return err
		} else if read < n {
			lose(items[read].key, failure)
			read++
		}
		items = items[read:]
	}
	return nil
}

// replay applies the whole batches among the records from first to last.
func (r *remains) replay(ctx context.Context, first, last uint64, from source) error {
	for first <= last {
		err := scan(ctx, r, first, last, func(seq uint64, _ int, b *storedBatch) error {
			if b != nil && (!b.staged || seq <= r.restored.To) {
				r.applyBatch(b, from)
			}
			return nil
		})
		failure, ok := errors.AsType[*damageError](err)
		if !ok {
			return err
		}
		passed := failure.record // if it is sound, it is the rest of a batch
		if d := r.firstUnsound(passed, passed); d != nil {
			if passed = d.Records.To; from == fromTail {
				r.blame(failure, Operations)
				r.loseOperations()
			}
		}
		if passed >= last {
			break
		}
		first = passed + 1
	}
	return nil
}

func (r *remains) applyBatch(b *storedBatch, from source) {
	inPage := fromPage
	if from == fromHistory {
		inPage = fromHistory
	} else if b.staged {
		from = fromPage
	}
	var it item
	for d := (decoder{buf: b.items}); d.more(); {
		start := len(b.items) - len(d.buf)
		switch d.item(&it); {
		case it.Kind == itemPage:
			r.applyItems(it.Data, inPage)
		case it.Kind == op.Body:
			r.noteContent(it.Entry.Body, it.Data)
			r.place(it.Entry.Body, b.locate(start, len(b.items)-len(d.buf)), from)
		case it.Kind < itemLocation:
			r.apply(&it.Op, from)
		}
	}
}

// applyItems applies those of a page.
func (r *remains) applyItems(items []byte, from source) {
	var it item
	for d := (decoder{buf: items}); d.more(); {
		switch d.item(&it); {
		case d.err != nil:
		case it.Kind == itemLocation:
			r.place(it.Entry.Body, it.location, from)
		case it.Kind < itemLocation && it.Kind != op.Body:
			r.apply(&it.Op, from)
		}
	}
}
