package durable

import (
	"context"
	"maps"
	"slices"
	"time"

	"jetbus/jms"
)

// maxSnapshots is how many backups may be read at once.
const maxSnapshots = 4

var errOutgrown = jms.Errorf(jms.LimitExceeded, "the store is nearly full, and must reclaim the space that the backup is reading: "+
	"try again with less traffic or a faster reader, or raise the broker's --max-disk")

// snapshot is a checkpoint that a backup reads. Records never change, so it
// lasts for as long as none that it needs is purged. Checkpoints go on
// meanwhile, but copying does not, since it could free nothing.
type snapshot struct {
	// cancel ends the backup.
	cancel context.CancelCauseFunc
	// begun is set when a checkpoint starts after it was asked for.
	begun bool
	// taken is closed when that is stored. The rest is set by then.
	taken    chan struct{}
	manifest manifest
	// end is the record that begins the manifest, and floor the oldest that it needs.
	end, floor uint64
	time       time.Time
	bytes      int64
}

func (p *snapshot) pins() bool { return p.end != 0 }

// snapshot has one taken, which lasts until ctx ends. It cancels ctx if it must end sooner.
func (s *Store) snapshot(ctx context.Context, cancel context.CancelCauseFunc) (*snapshot, error) {
	p, c := &snapshot{cancel: cancel, taken: make(chan struct{})}, &s.checkpoints
	stop := context.AfterFunc(s.ctx, func() { cancel(jms.ErrStopping) })
	err := s.onOwner(func() {
		if len(c.snapshots) == maxSnapshots {
			cancel(jms.Errorf(jms.InUse, "%d backups of the namespace are being read, which is the limit: try again later", maxSnapshots))
			return
		}
		c.snapshots = append(c.snapshots, p)
		s.requestMaintenance()
	})
	if err != nil {
		return nil, jms.ErrStopping
	}
	context.AfterFunc(ctx, func() {
		stop()
		s.complete(nil, func() {
			c.snapshots = slices.DeleteFunc(c.snapshots, func(other *snapshot) bool { return other == p })
			s.requestMaintenance()
		})
	})
	select {
	case <-p.taken:
		return p, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *checkpoints) awaited() bool {
	return slices.ContainsFunc(c.snapshots, func(p *snapshot) bool { return !p.begun })
}

// takeSnapshots gives the manifest that has just been written to those who wait for it.
func (s *Store) takeSnapshots() (taken []*snapshot) {
	c := &s.checkpoints
	for _, p := range c.snapshots {
		if p.begun && !p.pins() {
			p.manifest = manifest{marks: c.manifest.marks, images: maps.Clone(c.manifest.images)}
			p.end, p.floor, p.time, p.bytes = s.commits.checkpoint, c.manifest.floor(), time.Now(), s.bodies.bytes+c.imageBytes
			taken = append(taken, p)
		}
	}
	return taken
}

// floor returns the oldest record that a restart or a backup needs.
func (c *checkpoints) floor() uint64 {
	floor := c.manifest.floor()
	for _, p := range c.snapshots {
		if p.pins() {
			floor = min(floor, p.floor)
		}
	}
	return floor
}

// worthCopying reports whether to copy forward now. Traffic comes before backups:
// it ends them once producers would have to wait for the space that they hold.
func (s *Store) worthCopying() bool {
	c := &s.checkpoints
	if s.pressed() {
		c.snapshots = slices.DeleteFunc(c.snapshots, func(p *snapshot) bool {
			if p.pins() {
				p.cancel(errOutgrown)
			}
			return p.pins()
		})
	}
	return s.wasteful() && !slices.ContainsFunc(c.snapshots, (*snapshot).pins)
}
