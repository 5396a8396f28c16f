package durable

import (
	"context"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/op"
)

// Config is what a [Store] is made with.
type Config struct {
	Journal Journal
	// Capacity is how many bytes the journal may take. Sends are refused short
	// of it, which leaves room to settle and to reclaim.
	Capacity int64
	// CacheSize is how many bytes of stored bodies stay in memory.
	CacheSize int64
	Log       zerolog.Logger
}

// Store is the [broker.DurableStore] on a journal.
type Store struct {
	Config
	state broker.State

	commits     committer
	bodies      bodyTable
	cache       cache
	loads       loader
	checkpoints checkpoints
	space       space

	completions chan func() error
	// ctx ends the goroutines, which wg counts.
	ctx    context.Context
	cancel context.CancelFunc
	wg     sync.WaitGroup
}

// NewStore returns a store that serves once it is recovered.
func NewStore(cfg Config) *Store {
	s := &Store{
		Config:      cfg,
		commits:     newCommitter(cfg.Journal.MaxRecord() - headerSize),
		checkpoints: newCheckpoints(),
		space:       newSpace(cfg.Capacity),
		completions: make(chan func() error, 4),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Append encodes a group into the open batch, and notes what it changes.
func (s *Store) Append(group []op.Op) {
	b := s.batchFor(sizeBound(group))
	for i := range group {
		o := &group[i]
		start := len(b.items)
		b.items = appendOp(b.items, o)
		s.checkpoints.touch(pageOf(o))
		switch id := o.Entry.Body; o.Kind {
		case op.Body:
			s.bodies.place(id, s.commits.locate(start))
			s.cache.add(id, o.Data)
		case op.Put:
			s.bodies.retain(id)
		case op.Remove:
			if freed := s.bodies.release(id); freed > 0 {
				s.cache.remove(id)
				s.checkpoints.touch(bodyPage(id))
				s.checkpoints.churn += freed
			}
		}
	}
	s.commits.appended += op.Position(len(group))
	s.space.worked = s.commits.nextRecord
}

// sizeBound is enough bytes for all but the longest names.
func sizeBound(group []op.Op) int {
	size := 0
	for i := range group {
		size += 64 + len(group[i].Data)
	}
	return size
}

// Admit refuses what would cut into the reserve.
func (s *Store) Admit(bytes int) error {
	used := s.space.used() + int64(len(s.commits.open.items))
	if used+int64(bytes) <= s.space.limit {
		return nil
	}
	return jms.Errorf(jms.LimitExceeded, "the store is too full for %s more: it holds %s, and takes messages up to %s; "+
		"consume some, or give the broker more disk (--max-disk)",
		humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(used)), humanize.IBytes(uint64(s.space.limit)))
}

// Congested reports whether sends are about to be refused for garbage that the
// upkeep has yet to reach.
func (s *Store) Congested() bool { return s.space.tight() && s.wasteful() }

// Body returns a message if it is in the cache.
func (s *Store) Body(id op.BodyID) ([]byte, bool) { return s.cache.get(id) }

// Flush starts what is due. It is also the only time that the cache shrinks,
// so a body that was loaded is still there when its queue next runs.
func (s *Store) Flush(awaited op.Position) {
	s.commit(awaited)
	s.cache.trim(s.CacheSize, func(id op.BodyID) bool {
		return s.bodies.location(id).lastRecord() <= s.commits.storedRecord
	})
	if s.checkpoints.churn >= s.checkpointInterval() || s.Congested() {
		s.requestMaintenance()
	}
}

// Stored counts the operations that are on disk.
func (s *Store) Stored() op.Position { return s.commits.stored }

// Completions brings the results of background work.
func (s *Store) Completions() <-chan func() error { return s.completions }

// Close stops the background work.
func (s *Store) Close() {
	s.cancel()
	s.commits.stopLingering()
	s.wg.Wait()
}

// complete has the owner run f, or else report err.
func (s *Store) complete(err error, f func()) {
	completion := func() error {
		if err == nil {
			f()
		}
		return err
	}
	select {
	case s.completions <- completion:
	case <-s.ctx.Done():
	}
}
