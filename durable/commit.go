package durable

import (
	"slices"
	"sync"
	"time"

	"jetbus/jms"
	"jetbus/jms/op"
)

// linger is how long operations that nobody awaits wait for others.
const linger = 10 * time.Millisecond

const maxHanded = 4

// batch is what is committed at once: one record, or several for a group that
// is larger than a record.
type batch struct {
	items []byte
	// began is when the first item came.
	began time.Time
	// waiters are closed once the batch is stored.
	waiters []chan struct{}
	// took is how long it was being written.
	took time.Duration

	// Set when it is sealed.
	first, last uint64      // its records
	position    op.Position // its newest operation
	checkpoint  uint64      // for the header of its last record
}

// committer does group commit: while one batch is written the next one fills,
// so a lone sender waits for one fsync and a crowd shares one.
type committer struct {
	payloadSize int
	writes      chan *batch

	open   *batch
	sealed []*batch
	// handed counts the sealed ones that the writer has, so that it goes from one to the next without the owner.
	handed int
	// spare has the room of batches that are stored.
	spare sync.Pool

	nextRecord uint64 // the open batch's first
	// checkpoint is the record that begins the newest manifest, stored or not.
	checkpoint uint64

	appended, stored op.Position
	storedRecord     uint64

	lingering *time.Timer
	latencies jms.Latencies
}

func newCommitter(payloadSize int) committer {
	return committer{payloadSize: payloadSize, writes: make(chan *batch, maxHanded), open: &batch{}}
}

// batchFor returns the batch to put a group of some size in. A group that does
// not fit the open record starts a new one, so earlier groups need not wait for it.
func (s *Store) batchFor(size int) *batch {
	c := &s.commits
	if len(c.open.items)+size > c.payloadSize {
		s.seal()
	}
	if len(c.open.items) == 0 {
		if stored, ok := c.spare.Get().(*batch); ok {
			c.open.items = stored.items[:0]
		}
		c.open.began = time.Now()
		c.open.items = slices.Grow(c.open.items, size)
	}
	return c.open
}

// locate returns where the open batch's last item, which began at start, will lie.
func (c *committer) locate(start int) extent {
	end := len(c.open.items)
	return extent{
		record: c.nextRecord + uint64(start/c.payloadSize),
		offset: uint32(start % c.payloadSize),
		size:   uint32(end - start),
		spills: uint32((end-1)/c.payloadSize - start/c.payloadSize),
	}
}

// seal closes the open batch, if it has anything.
func (s *Store) seal() {
	c := &s.commits
	b := c.open
	if len(b.items) == 0 {
		return
	}
	b.first, b.last = c.nextRecord, c.locate(0).lastRecord()
	b.position, b.checkpoint = c.appended, c.checkpoint
	c.sealed = append(c.sealed, b)
	c.nextRecord = b.last + 1
	c.open = &batch{}
	s.checkpoints.churn += s.space.grow(b.first, b.last, len(b.items))
}

// whenStored returns a channel that is closed once all that was appended is stored.
func (c *committer) whenStored() <-chan struct{} {
	stored := make(chan struct{})
	switch {
	case len(c.open.items) > 0:
		c.open.waiters = append(c.open.waiters, stored)
	case len(c.sealed) > 0:
		b := c.sealed[len(c.sealed)-1]
		b.waiters = append(b.waiters, stored)
	default:
		close(stored)
	}
	return stored
}

// commit hands the writer the batches that are full, or the open one if it has nothing else to do.
func (s *Store) commit(awaited op.Position) {
	c := &s.commits
	if len(c.sealed) == 0 && len(c.open.items) > 0 {
		if awaited <= c.stored && len(c.open.waiters) == 0 {
			if left := linger - time.Since(c.open.began); left > 0 {
				s.flushIn(left)
				return
			}
		}
		s.seal()
	}
	for ; c.handed < min(len(c.sealed), maxHanded); c.handed++ {
		c.writes <- c.sealed[c.handed]
	}
}

// flushIn gives the owner a turn, and so a Flush, within d. The timer is never
// moved: most batches leave before it fires, and one idle turn is cheaper.
func (s *Store) flushIn(d time.Duration) {
	if c := &s.commits; c.lingering == nil {
		c.lingering = time.AfterFunc(d, func() { s.complete(nil, func() { c.lingering = nil }) })
	}
}

func (c *committer) stopLingering() {
	if c.lingering != nil {
		c.lingering.Stop()
	}
}

// write is the goroutine that appends batches. h is the newest record's header.
func (s *Store) write(h header) {
	journal := appender{journal: s.Journal, payloadSize: s.commits.payloadSize, newest: h}
	for {
		var b *batch
		select {
		case b = <-s.commits.writes:
		case <-s.ctx.Done():
			return
		}
		began := time.Now()
		if err := journal.append(s.ctx, b.items, 0, b.checkpoint); err != nil {
			s.complete(err, nil)
			return
		}
		b.took = time.Since(began)
		s.complete(nil, s.commits.written)
	}
}

func (c *committer) written() {
	b := c.sealed[0]
	c.sealed = slices.Delete(c.sealed, 0, 1)
	c.handed, c.stored, c.storedRecord = c.handed-1, b.position, b.last
	c.latencies.Add(b.took)
	for _, waiter := range b.waiters {
		close(waiter)
	}
	if cap(b.items) <= 2*c.payloadSize {
		c.spare.Put(b)
	}
}

// Disk says how full the journal is, and how long its commits took.
func (s *Store) Disk() jms.Disk {
	return jms.Disk{Used: s.space.used(), Limit: s.space.limit, Capacity: s.Capacity, Commits: s.commits.latencies}
}
