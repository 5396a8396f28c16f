package durable

import "jetbus/jms/op"

const (
	// copyPace is how many bytes are copied for each that others write.
	copyPace = 4
	// maxCopySlices bounds how long a send can wait behind copies.
	maxCopySlices = 16
)

// purge removes the records before floor, a step at a time, since JetStream
// stores nothing while it purges.
func (s *Store) purge(floor uint64) error {
	for {
		var (
			first, cut uint64
			reading    chan struct{}
		)
		err := s.onOwner(func() {
			first, cut, reading = s.space.marks[0].record, s.space.reach(s.space.step, floor), s.loads.reading
		})
		if err != nil || cut == first {
			return err
		}
		// The load in flight may have looked its bodies up before they moved.
		if reading != nil {
			if err := s.await(reading); err != nil {
				return err
			}
		}
		if err := s.Journal.Purge(s.ctx, cut); err != nil {
			return err
		}
		if err := s.onOwner(func() { s.space.purged(cut) }); err != nil {
			return err
		}
	}
}

// wasteful reports whether live data at the old end holds up too much garbage.
func (s *Store) wasteful() bool {
	if s.space.marks[0].record > s.space.worked {
		return false // all of it was copied already, and copying it again would never end
	}
	live := s.bodies.bytes + s.checkpoints.imageBytes + s.checkpoints.manifestBytes
	return s.space.used()-live > s.space.tolerated(live) && !s.space.cramped(live)
}

// copyForward empties the old end of the journal, if that is worth it, by
// writing what is live there again at the new end.
func (s *Store) copyForward() (copied bool, err error) {
	var (
		bodies []located[op.BodyID]
		end    int64
	)
	err = s.onOwner(func() {
		if copied, end = s.worthCopying(), s.space.end; copied {
			bodies = s.vacateOldEnd()
		}
	})
	sortByLocation(bodies)
	for budget := s.space.slice(); len(bodies) > 0 && err == nil; {
		n, size := 0, int64(0)
		for ; n < len(bodies) && size < budget; n++ {
			size += int64(bodies[n].at.size)
		}
		var newEnd int64
		newEnd, err = s.moveBodies(bodies[:n])
		budget = min(max(copyPace*(newEnd-end-size), s.space.slice()), maxCopySlices*s.space.slice())
		bodies, end = bodies[n:], newEnd
	}
	return copied, err
}

// vacateOldEnd has the next checkpoint rewrite the pages that hold on to the old
// end, and returns the bodies that lie there.
func (s *Store) vacateOldEnd() (bodies []located[op.BodyID]) {
	c := &s.checkpoints
	// A pass must be worth the checkpoint that ends it, and its copies must fit the reserve.
	horizon := s.space.reach(min(max(s.space.step, 16*c.cost), s.space.reserve/2), c.manifest.start())
	for p, img := range c.manifest.images {
		if img.oldest >= horizon {
			continue
		}
		c.touch(p)
		if p.table != bodiesTable {
			continue
		}
		for id, at := range s.bodies.page(p.number) {
			if at.record < horizon {
				bodies = append(bodies, located[op.BodyID]{id, at})
			}
		}
	}
	return bodies
}

// moveBodies returns where the journal ends once the copies are stored. Only
// then do the bodies move, since a load must never look for a record in flight.
func (s *Store) moveBodies(wanted []located[op.BodyID]) (end int64, err error) {
	bodies, err := s.readBodies(s.Journal, wanted)
	if err != nil {
		return 0, err
	}
	var moved []located[op.BodyID]
	err = s.commitOnOwner(func() {
		for _, body := range bodies {
			if id := body.id; s.bodies.has(id) {
				again := [...]op.Op{{Kind: op.Body, Entry: op.Entry{Body: id}, Data: body.encoded}}
				b := s.batchFor(sizeBound(again[:]))
				start := len(b.items)
				b.items = appendOp(b.items, &again[0])
				moved = append(moved, located[op.BodyID]{id, s.commits.locate(start)})
			}
		}
	})
	if err != nil {
		return 0, err
	}
	err = s.onOwner(func() {
		for _, m := range moved {
			if s.bodies.has(m.key) {
				s.bodies.place(m.key, m.at)
				s.space.copied(int64(m.at.size), s.bodies.bytes)
			}
		}
		end = s.space.end
	})
	return end, err
}
