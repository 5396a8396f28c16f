//go:build interop

// Package crash kills the broker under load, again and again, and holds what
// its clients saw against the guarantees.
package crash

import (
	"flag"
	"math/rand/v2"
	"testing"

	"jetbus/interop/internal/history"
)

var (
	seed  = flag.Uint64("seed", 1, "picks the kill points and the message sizes")
	kills = flag.Int("kills", 20, "how many times to kill the broker")
)

const (
	mib = 1 << 20

	// So small that checkpoints, copying and purging never rest.
	maxDisk = 64 * mib

	producersPerQueue = 2
	// The kill comes after up to this many confirmed sends.
	longestLife = 3000
	// At most this many messages of a queue are still locked at a kill on purpose.
	mostHeld = 8

	archivist   = history.FirstSmallProducer
	firstMarker = archivist + 1
)

var busyQueues = []string{"orders", "invoices"}

// unreadQueue gets one message in each life and is read only at the end, so reclaiming must keep moving them.
const unreadQueue = "archive"

func TestKillUnderLoad(t *testing.T) {
	t.Logf("seed %d", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	h, data := history.NewOrdered(*seed), t.TempDir()

	var passed int64
	for range *kills {
		l := startLife(t, h, data)
		for _, queue := range busyQueues {
			l.consume(queue, holdAFew(random.Uint64()), func(history.ID) {})
		}
		l.put(l.broker.Sender(t, unreadQueue), archivist)
		for i := range producersPerQueue * len(busyQueues) {
			l.produce(busyQueues[i%len(busyQueues)], uint32(i))
		}
		l.awaitConfirmed(2 + random.IntN(longestLife))
		l.kill()
		passed += l.confirmedBytes.Load()
	}

	// The first pass finds what is left; the second, whatever comes back after that.
	marker := uint32(firstMarker)
	for range 2 {
		l := startLife(t, h, data)
		for _, queue := range append(busyQueues, unreadQueue) {
			l.drain(queue, marker)
			marker++
		}
		l.kill()
	}

	h.Judge(t)
	t.Logf("%d kills, %d MiB confirmed", *kills, passed/mib)
	if h.Tally().Unanswered == 0 {
		t.Error("no kill hit a send in flight")
	}
	if passed < 2*maxDisk {
		t.Errorf("only %d MiB passed through a store of %d MiB: too little to prove reclaiming", passed/mib, maxDisk/mib)
	}
}

// holdAFew picks messages that the consumer never completes, which must outlive the kill.
func holdAFew(seed uint64) func() bool {
	random, held := rand.New(rand.NewPCG(seed, 0)), 0
	return func() bool {
		if held == mostHeld || random.IntN(100) > 0 {
			return false
		}
		held++
		return true
	}
}
