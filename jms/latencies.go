package jms

import (
	"slices"
	"time"
)

// LatencyBounds reach from the fsync of a fast disk to a cluster's election.
var LatencyBounds = [...]time.Duration{
	100 * time.Microsecond, 250 * time.Microsecond, 500 * time.Microsecond,
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond,
	10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second,
}

// Latencies is a histogram.
type Latencies struct {
	// Counts has each time at the first of [LatencyBounds] that it is within, or else at the end.
	Counts [len(LatencyBounds) + 1]uint64
	Sum    time.Duration
}

// Add counts one time.
func (l *Latencies) Add(d time.Duration) {
	i, _ := slices.BinarySearch(LatencyBounds[:], d)
	l.Counts[i]++
	l.Sum += d
}
