// Package fuzztest has what every fuzz target checks beside its own property.
// Go's fuzzer itself fails an input that panics, or runs for 10 s.
package fuzztest

import (
	"runtime/metrics"
	"testing"
)

// An input may cost a fixed amount, which covers starting a broker, and so much for each of its bytes.
// Both count garbage, and the target's own checks.
const (
	fixedCost = 8 << 20
	byteCost  = 4 << 10
)

// LimitAllocation fails the test if, from now to its end, the process allocates out of
// proportion to an input of the given size, as it would by trusting a length in that input.
func LimitAllocation(t testing.TB, inputSize int) {
	limit, before := uint64(fixedCost+byteCost*inputSize), allocated()
	t.Cleanup(func() {
		if took := allocated() - before; took > limit {
			t.Errorf("an input of %d bytes allocated %d, and may allocate %d", inputSize, took, limit)
		}
	})
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
