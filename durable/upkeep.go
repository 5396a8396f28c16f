package durable

import "fmt"

// requestMaintenance wakes the upkeep, which looks for itself at what is due.
func (s *Store) requestMaintenance() {
	select {
	case s.checkpoints.due <- struct{}{}:
	default:
	}
}

// maintain is the goroutine that checkpoints and reclaims. It touches the
// store only through onOwner, in short steps between the owner's other work,
// and waits for each step to be stored before the next: that is what paces it.
func (s *Store) maintain() {
	for {
		select {
		case <-s.checkpoints.due:
		case <-s.ctx.Done():
			return
		}
		if err := s.maintainOnce(); err != nil {
			s.complete(fmt.Errorf("reclaiming space: %w", err), nil)
			return
		}
	}
}

func (s *Store) maintainOnce() error {
	var due bool
	err := s.onOwner(func() {
		due = s.worthCopying() || s.checkpoints.churn >= s.checkpointInterval() || s.checkpoints.awaited()
	})
	// Copying frees nothing until a checkpoint has the new places.
	for due && err == nil {
		var floor uint64
		if floor, err = s.checkpoint(); err != nil {
			return err
		}
		if err = s.purge(floor); err != nil {
			return err
		}
		due, err = s.copyForward()
	}
	return err
}

// onOwner runs f on the owner's goroutine, and waits for it.
func (s *Store) onOwner(f func()) error {
	done := make(chan struct{})
	s.complete(nil, func() {
		f()
		close(done)
	})
	return s.await(done)
}

// commitOnOwner is onOwner that also waits until what f wrote is stored.
func (s *Store) commitOnOwner(f func()) error {
	var stored <-chan struct{}
	if err := s.onOwner(func() {
		f()
		stored = s.commits.whenStored()
	}); err != nil {
		return err
	}
	return s.await(stored)
}

func (s *Store) await(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}
