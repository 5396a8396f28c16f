package main

import "testing"

func TestTheCollectorIsPacedByItsCost(t *testing.T) {
	const mib, budget = 1 << 20, 512 << 20
	for _, c := range []struct {
		name    string
		heap    heap
		percent int
		limit   int64
	}{
		{"a small heap gets an eighth of the budget", heap{live: 7 * mib, scanned: 2 * mib, roots: mib}, 800, budget},
		{"a larger one gets half of what the budget has left", heap{live: 256 * mib}, 50, budget},
		{"an index without pointers gets an eighth of itself", heap{live: 800 * mib, other: 10 * mib}, 12, 960 * mib},
		{"pointers get more", heap{live: 960 * mib, scanned: 960 * mib}, 45, 1620 * mib},
		{"stacks count toward the limit", heap{live: 80 * mib, roots: 120 * mib, other: 600 * mib}, 32, 776 * mib},
	} {
		if percent, limit := c.heap.pace(budget); percent != c.percent || limit != c.limit {
			t.Errorf("%s: got %d%% and %d MiB", c.name, percent, limit/mib)
		}
	}
}

func TestASmallBudgetStillLeavesRoomForBlocks(t *testing.T) {
	if percent, limit := (heap{live: 16 << 20}).pace(32 << 20); percent != 200 || limit != 64<<20 {
		t.Errorf("got %d%% and %d MiB", percent, limit>>20)
	}
}

func TestTheRuntimeHasEveryMetricThatThePacerReads(t *testing.T) {
	if h := measureHeap(); h.other == 0 || h.roots == 0 {
		t.Errorf("got %+v", h)
	}
}
