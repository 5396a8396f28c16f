package rule

import (
	"fmt"
	"runtime"
	"testing"

	"jetbus/jms/message"
)

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkRoute has one rule match, among few or many.
func BenchmarkRoute(b *testing.B) {
	for _, c := range []struct {
		family string
		many   int
	}{{"sql equality", 2000}, {"sql and", 2000}, {"shared label", 100_000}, {"own property", 100_000}} {
		for _, count := range []int{1, c.many} {
			b.Run(fmt.Sprint(c.family, "/", count), func(b *testing.B) {
				before := liveHeap()
				x, encoded := indexOf(b, c.family, count), purchase.encode()
				size := liveHeap() - before
				var v message.View
				var copies []Copy[int]
				b.ReportAllocs()
				for b.Loop() {
					v = message.ViewOf(encoded, nil, 0)
					if copies = x.Route(&Arrival{View: &v}, copies[:0]); len(copies) != 1 {
						b.Fatalf("%d copies", len(copies))
					}
				}
				if count > 1 {
					b.ReportMetric(size/float64(count), "B/rule")
				}
			})
		}
	}
}
