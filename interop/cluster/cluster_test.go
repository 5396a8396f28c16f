//go:build interop

// Package cluster breaks the owner of three nodes under load, again and again,
// and holds what the clients saw against the guarantees.
package cluster

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"jetbus/interop/internal/history"
	"jetbus/interop/internal/server"
)

var (
	seed       = flag.Uint64("seed", 1, "picks the first fault, the moments of the faults and the message sizes")
	faultCount = flag.Int("faults", 3, "how many times to kill, freeze or cut off the owner, in rotation")
	external   = flag.Bool("external", false, "store on a cluster of three NATS servers, not on the embedded ones")
	timed      = flag.Bool("timed", false, "fail if the outages are too long; for a quiet machine")
)

// Each client has up to this many confirmations before a fault, which takes a few seconds.
const longestCalm = 150

func TestOwnerFailsUnderLoad(t *testing.T) {
	if *faultCount < 1 {
		t.Fatal("-faults must be at least 1")
	}
	t.Logf("seed %d", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	c, h, measured := startCluster(t), history.New(*seed), outages{}

	first := random.IntN(len(faults))
	for i := range *faultCount + 1 {
		f := faults[(first+i)%len(faults)]
		if i == *faultCount {
			f = handover
		}
		measured[f.name] = append(measured[f.name], survive(newLoad(c, h), f, 1+random.IntN(longestCalm)))
	}

	l, owner := newLoad(c, h), c.awaitOwner()
	l.drain(busyQueue, owner)
	l.drain(unreadQueue, owner)
	l.stop()
	h.Judge(t)
	if h.Tally().Unanswered == 0 {
		t.Error("no fault hit a send in flight")
	}
	measured.report(t)
	// The last to stop has no quorum, and must end cleanly all the same.
	for _, s := range c.nodes {
		c.check(s.Stop())
	}
}

// survive strikes the owner under load, brings it back after the takeover, and returns the outage.
func survive(l *load, f fault, calm int) time.Duration {
	defer l.stop()
	l.awaitOwner()
	l.start()
	l.awaitEveryClient(calm)
	owner := l.awaitOwner()
	stayer := l.linger(owner)

	now := time.Now()
	l.sends.strike(now)
	l.completions.strike(now)
	stayer.askThroughOutage()
	l.t.Logf("%s %s: node %s", now.Format(time.TimeOnly), f.name, server.NodeName(owner))
	mend := f.strike(l.cluster, owner)
	l.await("service to resume", func() bool { return l.sends.outage() > 0 && l.completions.outage() > 0 })
	successor := l.awaitSuccessor(owner)
	stayer.askAfterTakeover()

	mend()
	stayer.awaitDismissal()
	if owner = l.awaitOwner(); owner != successor {
		l.t.Logf("    the namespace moved again, to node %s", server.NodeName(owner))
	}
	l.awaitEveryClient(1)
	l.t.Logf("    node %s confirmed a send after %.1f s and a completion after %.1f s; all were healthy after %.1f s, with sends pausing for at most %.1f s",
		server.NodeName(successor), l.sends.outage().Seconds(), l.completions.outage().Seconds(), time.Since(now).Seconds(), l.sends.longestPause().Seconds())
	return max(l.sends.outage(), l.completions.outage())
}
