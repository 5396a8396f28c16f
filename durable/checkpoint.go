package durable

import (
	"math"
	"slices"

	"jetbus/jms/op"
)

// checkpoints knows which pages have changed since they were written.
//
// A checkpoint does not stop the world. It notes the record at which it starts,
// and then writes each changed page as it is when its turn comes. A page can
// thus be newer than the start, which is harmless: replay begins at the start,
// and operations set absolute values. A page cannot hold state that a crash
// would lose, since it follows in the journal the operations that it reflects.
type checkpoints struct {
	dirty map[page]struct{}
	// touched has the last few of those, which spares most operations the map.
	touched []page
	// writing has the pages of the checkpoint that is under way.
	writing []page
	// manifest is the newest one, but for images that the next is replacing.
	manifest manifest
	// imageBytes is the size of the images, and manifestBytes that of their list.
	imageBytes, manifestBytes int64
	// cost is what the last checkpoint wrote.
	cost int64
	// churn is the bytes written and freed since then.
	churn int64
	// due is signalled when there is upkeep to do.
	due chan struct{}
	// snapshots are those of the backups that are being read, or wait to be.
	snapshots []*snapshot
}

func newCheckpoints() checkpoints {
	return checkpoints{
		dirty:    map[page]struct{}{},
		manifest: manifest{marks: []mark{{record: 1}}, images: map[page]image{}},
		due:      make(chan struct{}, 1),
	}
}

// maxTouched covers the entries and the bodies at both ends of a queue.
const maxTouched = 4

func (c *checkpoints) touch(p page) {
	if slices.Contains(c.touched, p) {
		return
	}
	if len(c.touched) == maxTouched {
		c.touched = c.touched[:0]
	}
	c.dirty[p], c.touched = struct{}{}, append(c.touched, p)
}

// checkpointInterval stretches when checkpoints are dear, so that they never
// take more than a quarter of the writing.
func (s *Store) checkpointInterval() int64 { return max(s.space.step, 4*s.checkpoints.cost) }

// checkpoint returns the oldest record that is still needed once it is stored.
func (s *Store) checkpoint() (floor uint64, err error) {
	var pages []page
	if err := s.onOwner(func() { pages = s.beginCheckpoint() }); err != nil {
		return 0, err
	}
	for len(pages) > 0 {
		if err := s.commitOnOwner(func() { pages = s.writeSlice(pages) }); err != nil {
			return 0, err
		}
	}
	var taken []*snapshot
	err = s.commitOnOwner(func() {
		s.writeManifest()
		taken = s.takeSnapshots()
		floor = s.checkpoints.floor()
	})
	if err != nil {
		return 0, err
	}
	for _, p := range taken {
		close(p.taken)
	}
	return floor, nil
}

func (s *Store) beginCheckpoint() []page {
	c := &s.checkpoints
	s.seal()
	s.space.cutAt(s.commits.nextRecord)
	c.manifest.marks = slices.Clone(s.space.marks)
	c.churn, c.cost = 0, 0
	for _, p := range c.snapshots {
		p.begun = true
	}

	// An entity's page has its last sequence number, which its entries move.
	for p := range c.dirty {
		if p.table == entriesTable {
			c.touch(entityPage(p.entity))
		}
	}
	c.writing, c.dirty, c.touched = sortedPages(c.dirty), map[page]struct{}{}, nil
	return c.writing
}

// writeSlice writes some of the pages, and returns the rest.
func (s *Store) writeSlice(pages []page) []page {
	c := &s.checkpoints
	var items []byte
	for goal := c.cost + s.space.slice(); len(pages) > 0 && c.cost < goal; pages = pages[1:] {
		var oldest uint64
		p := pages[0]
		items, oldest = s.appendPage(items[:0], p)
		c.imageBytes -= int64(c.manifest.images[p].at.size)
		delete(c.manifest.images, p)
		if len(items) > 0 {
			at := s.writeItem(itemPage, items)
			c.manifest.images[p] = image{at: at, oldest: min(oldest, at.record)}
			c.imageBytes += int64(at.size)
		}
	}
	return pages
}

// appendPage also returns the oldest record that the page refers to.
func (s *Store) appendPage(b []byte, p page) (_ []byte, oldest uint64) {
	oldest = math.MaxUint64
	add := func(o *op.Op) { b = appendOp(b, o) }
	switch p.table {
	case entitiesTable:
		s.state.ImageEntities(p.number, add)
	case entriesTable:
		s.state.ImageEntries(p.entity, p.number, add)
	case duplicatesTable:
		s.state.ImageDuplicates(p.number, add)
	case sessionsTable:
		s.state.ImageSessions(p.entity, p.number, add)
	case rulesTable:
		s.state.ImageRules(p.entity, p.number, add)
	case bookmarksTable:
		s.state.ImageBookmarks(add)
	case bodiesTable:
		for id, at := range s.bodies.page(p.number) {
			b = appendLocation(b, id, at)
			oldest = min(oldest, at.record)
		}
	}
	return b, oldest
}

// writeManifest puts the manifest first in a batch, where a record's number is
// enough to find it.
func (s *Store) writeManifest() {
	s.seal()
	at := s.writeItem(itemManifest, s.checkpoints.manifest.encode())
	s.commits.checkpoint = at.record
	s.checkpoints.manifestBytes, s.checkpoints.writing = int64(at.size), nil
}

func (s *Store) writeItem(kind op.Kind, content []byte) extent {
	b := s.batchFor(16 + len(content))
	start := len(b.items)
	b.items = appendBytes(append(b.items, byte(kind)), content)
	at := s.commits.locate(start)
	s.checkpoints.cost += int64(at.size)
	return at
}
