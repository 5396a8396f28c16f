package durable

import "time"

// diskPeriod is how soon the store learns that something else has taken room on its disk, or given it back.
const diskPeriod = 100 * time.Millisecond

// followDisk keeps the limit within the disk's free space from now on.
func (s *Store) followDisk() {
	if s.Free != nil {
		free := s.Free()
		s.fitDisk(free)
		s.wg.Go(func() { s.watchDisk(free) })
	}
}

// watchDisk is the goroutine that reads the free space. free is the last reading that the owner had.
func (s *Store) watchDisk(free int64) {
	tick := time.NewTicker(diskPeriod)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
		case <-s.ctx.Done():
			return
		}
		// While the disk has room for all that the journal may take, there is no news for the owner.
		if now := s.Free(); min(now, free) < s.Capacity {
			s.complete(nil, func() { s.fitDisk(now) })
			free = now
		}
	}
}

// fitDisk takes in a reading of the free space, which the sealed batches have yet to come out of.
func (s *Store) fitDisk(free int64) {
	for _, b := range s.commits.sealed {
		free -= int64(len(b.items))
	}
	s.space.fit(free)
}
