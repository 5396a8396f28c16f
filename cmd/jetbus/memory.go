package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// minGarbage is room for a few of JetStream's blocks, each of which it loads whole.
const minGarbage = 32 << 20

// paceCollector has Go collect by what a collection costs, and not whenever the heap has doubled.
//
// A broker that keeps up has a small heap and much garbage, so Go would collect many times
// a second. The index of a deep backlog is large but has no pointers, so Go would leave
// as much garbage again for no gain. That includes JetStream's block caches, which it
// holds by weak pointers, so that only the collector bounds them.
func paceCollector(budget, allowed int64) (stop func()) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return func() {}
	}
	p := &pacer{budget: budget, ceiling: ceilingUnder(allowed)}
	limit, percent := debug.SetMemoryLimit(min(budget, p.ceiling)), debug.SetGCPercent(100)
	p.awaitCollection()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopped = true
		debug.SetMemoryLimit(limit)
		debug.SetGCPercent(percent)
	}
}

type pacer struct {
	budget, ceiling int64

	mu      sync.Mutex
	stopped bool
}

func (p *pacer) awaitCollection() { runtime.AddCleanup(new(*byte), (*pacer).collected, p) }

func (p *pacer) collected() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	percent, limit := measureHeap().pace(p.budget)
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(min(limit, p.ceiling))
	p.awaitCollection()
}

// heap is what the last collection found, in bytes.
type heap struct {
	live int64
	// scanned is the part that has pointers, and roots the stacks and globals in use.
	scanned, roots int64
	// other is the stacks in full, and the runtime's own memory.
	other int64
}

func measureHeap() heap {
	read := func(names ...string) (sum int64) {
		for _, name := range names {
			sample := []metrics.Sample{{Name: name + ":bytes"}}
			metrics.Read(sample)
			sum += int64(sample[0].Value.Uint64())
		}
		return sum
	}
	return heap{
		live: read("/gc/heap/live"), scanned: read("/gc/scan/heap"), roots: read("/gc/scan/stack", "/gc/scan/globals"),
		other: read("/memory/classes/heap/stacks", "/memory/classes/metadata/other", "/memory/classes/metadata/mspan/inuse", "/memory/classes/other"),
	}
}

// pace returns GOGC and GOMEMLIMIT. The percentage starts the next collection. The limit
// has free memory go back to the system, and guards against a heap that has grown meanwhile.
func (h heap) pace(budget int64) (percent int, limit int64) {
	spare := min(h.live, (budget-h.live-2*h.other)/2) // what Go would take, if the budget has it even once the stacks double
	garbage := max(minGarbage, budget/8, spare, h.live/8+(h.scanned+h.roots)/3)
	return int(100 * garbage / (h.live + h.roots)), max(budget, h.live+h.other+garbage*3/2)
}
