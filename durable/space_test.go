package durable

import "testing"

func TestToleratedGarbage(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		name                       string
		capacity, used, live, want int64
	}{
		{"one old message pins only a step", 100 * gib, 0, 1000, 32*mib + 750},
		{"a small backlog is copied seldom", 100 * gib, 0, 100 * mib, 1600 * mib},
		{"the slack has a limit", 100 * gib, 0, 2 * gib, 4 * gib},
		{"and is a share of the capacity", 16 * gib, 0, gib, gib},
		{"a large backlog stays within twice its size", 100 * gib, 0, 20 * gib, 15*gib + 32*mib},
		{"a store that is nearly full has no slack", 16 * gib, 14 * gib, gib, 160 * mib},
	} {
		s := newSpace(c.capacity)
		if s.end = c.used; s.tolerated(c.live) != c.want {
			t.Errorf("%s: got %d, want %d", c.name, s.tolerated(c.live), c.want)
		}
	}
}
