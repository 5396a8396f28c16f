package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// limitMemory gives the collector a soft limit, which is all that bounds
// JetStream's block caches: it holds them by weak pointers.
//
// The limit is the budget, or more when the index of a deep backlog needs it.
// Were it fixed, the collector would run without pause once the index outgrew it.
func limitMemory(budget int64) (stop func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	original := debug.SetMemoryLimit(budget)
	ticker, stopped, done := time.NewTicker(time.Second), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for {
			select {
			case <-ticker.C:
				metrics.Read(live)
				debug.SetMemoryLimit(max(budget, int64(live[0].Value.Uint64())*5/4+budget/4))
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
		debug.SetMemoryLimit(original)
	}
}
