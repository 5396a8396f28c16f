package durable

import "jetbus/jms/op"

// Glance loads bodies that are read once. They go among the nearby ones, so
// a search through a deep queue leaves the rest of the cache as it was.
func (s *Store) Glance(bodies []op.BodyID, done func()) {
	s.Load(bodies, func() {
		for _, id := range bodies {
			if encoded, ok := s.cache.get(id); ok {
				s.cache.remove(id)
				s.nearby.add(id, encoded)
			}
		}
		done()
	})
}
