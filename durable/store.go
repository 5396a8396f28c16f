package durable

import (
	"context"
	"sync"
	"time"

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
	// Free returns how many more bytes the journal's disk can take, which others may
	// use up. It is nil if that is not known, and is called off the owner's goroutine.
	Free func() int64
	// CacheSize is how many bytes of stored bodies stay in memory.
	CacheSize int64
	Log       zerolog.Logger
}

// Store is the [broker.DurableStore] on a journal.
type Store struct {
	Config
	state broker.State
	epoch uint64

	commits committer
	bodies  bodyTable
	cache   cache
	// nearby has bodies that nobody asked for, but that lay in a record that was read.
	nearby      cache
	loads       loader
	checkpoints checkpoints
	space       space
	// refusals is the log, but for one entry a minute.
	refusals zerolog.Logger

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
		commits:     newCommitter(payloadSizeOf(cfg.Journal)),
		checkpoints: newCheckpoints(),
		space:       newSpace(cfg.Capacity),
		refusals:    cfg.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute}),
		completions: make(chan func() error, 4),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Append encodes a group into the open batch, and notes what it changes.
func (s *Store) Append(group []op.Op) {
	b := s.batchFor(sizeBound(group))
	before := len(b.items)
	for i := range group {
		o := &group[i]
		start := len(b.items)
		b.items = appendOp(b.items, o)
		s.checkpoints.touch(pageOf(o))
		id := o.Entry.Body
		if id == 0 {
			continue
		}
		switch o.Kind {
		case op.Body:
			s.bodies.place(id, s.commits.locate(start))
			s.cache.add(id, o.Data)
		case op.Put, op.Session:
			s.bodies.retain(id)
		case op.Remove, op.EndSession:
			if freed := s.bodies.release(id); freed > 0 {
				s.cache.remove(id)
				s.nearby.remove(id)
				s.checkpoints.touch(bodyPage(id))
				s.checkpoints.churn += freed
			}
		}
	}
	s.commits.appended += op.Position(len(group))
	s.space.worked = s.commits.nextRecord
	if s.pressed() {
		s.space.allowance -= int64(len(b.items) - before)
	} else {
		s.space.allowance = 0
	}
}

// sizeBound is enough bytes for all but the longest names, selectors and rules.
func sizeBound(group []op.Op) int {
	size := 0
	for i := range group {
		size += 64 + len(group[i].Data)
	}
	return size
}

// Admit refuses what would cut into the reserve.
func (s *Store) Admit(bytes int) error {
	needed := int64(bytes)
	switch {
	case s.held()+needed <= s.space.limit:
		return nil
	case needed > s.space.ceiling:
		return jms.Errorf(jms.LimitExceeded, "%s can never fit in a store that fills at %s: raise the broker's --max-disk",
			sizeText(needed), sizeText(s.space.ceiling))
	}
	s.space.refused = true
	err := s.whyFull(needed)
	s.refusals.Warn().Msg(err.Error())
	return err
}

func (s *Store) whyFull(needed int64) error {
	advice := "consume some messages"
	if s.wasteful() {
		advice = "try again once it has reclaimed space, " + advice
	}
	if s.space.limit < s.space.ceiling {
		return jms.Errorf(jms.LimitExceeded, "the disk is full: the store holds %s, keeps %s free for settling and reclaiming, and has no room for %s more; "+
			"%s, or make room on the disk", sizeText(s.held()), sizeText(s.space.diskReserve()), sizeText(needed), advice)
	}
	return jms.Errorf(jms.LimitExceeded, "the store is full: it holds %s, fills at %s, and has no room for %s more; "+
		"%s, or raise the broker's --max-disk", sizeText(s.held()), sizeText(s.space.limit), sizeText(needed), advice)
}

func sizeText(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// held is the bytes that count against the limit.
func (s *Store) held() int64 {
	return s.space.used() - s.space.doubled + int64(len(s.commits.open.items))
}

// Congested reports whether sends are about to be refused for garbage that the
// upkeep has yet to reach. The allowance can outlast the room, since it is not
// charged for headers and checkpoints, so the last half step is never shared out.
func (s *Store) Congested() bool {
	return s.pressed() && (s.space.allowance <= 0 || s.held() > s.space.limit-s.space.step/2)
}

func (s *Store) pressed() bool { return s.space.tight() && s.wasteful() }

// Body returns a message if it is in the cache.
func (s *Store) Body(id op.BodyID) ([]byte, bool) {
	if encoded, ok := s.cache.get(id); ok {
		return encoded, true
	}
	return s.nearby.get(id)
}

// Flush starts what is due. It is also the only time that the cache shrinks,
// so a body that was loaded is still there when its queue next runs.
func (s *Store) Flush(awaited op.Position) {
	s.commit(awaited)
	stored := func(id op.BodyID) bool { return s.bodies.location(id).lastRecord() <= s.commits.storedRecord }
	s.nearby.trim(s.nearbySize(), stored)
	s.cache.trim(s.CacheSize-s.nearby.weight, stored)
	s.space.refused = s.space.refused && s.wasteful()
	if s.checkpoints.churn >= s.checkpointInterval() || s.pressed() {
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
