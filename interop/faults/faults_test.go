//go:build interop

// Package faults breaks the built binary under load, on one node and on three,
// and holds what its AMQP and STOMP clients saw against the guarantees.
//
// Invariants:
//   - One fault is mended before the next begins.
//   - After each fault every client is served again, or the run fails.
//   - A fault destroys nothing that the broker had a right to rely on.
//
// A seed fixes the faults, their order and lengths, and the bodies, but not the system's scheduling.
package faults

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"testing"
	"time"

	"jetbus/interop/internal/harness"
	"jetbus/interop/internal/history"
)

var (
	seed       = flag.Uint64("seed", 1, "of the first round; each further round has the next")
	faultCount = flag.Int("faults", 0, "how many to strike; by default each kind twice on one node, and once on three")
	kindNames  = flag.String("kinds", "", "the kinds of fault, with commas; by default all")
	external   = flag.Bool("external", false, "three nodes store on a cluster of three NATS servers, not on the embedded ones")
	timed      = flag.Bool("timed", false, "fail if the outages of three nodes are too long; for a quiet machine")
)

const (
	// roundLength is how many faults one store and its history see.
	roundLength = 30
	// longestCalm is well past the second that an express entity may forget.
	longestCalm = 1500 * time.Millisecond
	// longestRunUp is how long before a fault the load may surge.
	longestRunUp = 80 * time.Millisecond
)

func TestOneNode(t *testing.T) {
	run(t, 1, 2, func(k kind) bool { return !k.needsPeers })
}

func TestThreeNodes(t *testing.T) {
	run(t, 3, 1, func(k kind) bool { return !k.needsStore || !*external })
}

// run strikes each kind that applies a number of times, or as the flags say.
func run(t *testing.T, nodes, times int, applies func(kind) bool) {
	if !*timed {
		t.Parallel() // three nodes mostly wait for leases
	}
	var possible []kind
	for _, k := range kinds {
		if applies(k) {
			possible = append(possible, k)
		}
	}
	picked, err := harness.Pick(possible, *kindNames, func(k kind) string { return k.name })
	if err != nil {
		t.Fatal(err)
	}
	measured, tally := outages{}, history.Tally{}
	for left, seed := cmp.Or(*faultCount, times*len(picked)), *seed; left > 0; left, seed = left-roundLength, seed+1 {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			tally.Add(playRound(t, nodes, seed, picked, min(left, roundLength), measured))
		})
	}
	measured.report(t, nodes > 1 && *timed)
	t.Logf("in all: %+v", tally)
	if tally.InDoubt == 0 || tally.Moves == 0 || tally.Express == 0 {
		t.Error("too little was put to the test")
	}
}

// round is a new broker, its clients, and what they saw.
type round struct {
	*cluster
	*load
	t      *testing.T
	random *rand.Rand
	// struck is when the present fault began, and outage how long it took until a client was served.
	struck time.Time
	outage time.Duration
}

func playRound(t *testing.T, nodes int, seed uint64, picked []kind, count int, measured outages) history.Tally {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to repeat: -run %s -seed %d -faults %d -kinds '%s' -external=%v", path.Dir(t.Name()), seed, count, *kindNames, *external)
		}
	})
	c := startCluster(t, nodes)
	r := &round{cluster: c, load: newLoad(c, seed), t: t, random: rand.New(rand.NewPCG(seed, 0))}
	r.startWorkloads()
	var deck []int
	for range count {
		if len(deck) == 0 {
			deck = r.random.Perm(len(picked))
		}
		k := picked[deck[0]]
		deck = deck[1:]
		measured.add(k, r.survive(k))
	}
	if nodes == 1 {
		r.awaitReclaiming()
	}

	// A restart ends what dead connections still hold. The first pass finds what is left; the second, whatever comes back after that.
	r.stopClients()
	r.inflict(terminateAll)
	r.drainAll()
	r.inflict(killAll)
	r.drainAll()
	r.judge()
	// The last to stop has no quorum, and must end cleanly all the same.
	for _, n := range r.nodes {
		r.check(n.Stop())
	}
	return r.history.Tally()
}

// survive strikes under load, sees every client served again, and returns the outage.
func (r *round) survive(k kind) time.Duration {
	r.awaitEveryClient()
	r.pause(longestCalm)
	r.t.Logf("%s (%.1f s): %s", time.Now().Format(time.TimeOnly), time.Since(r.began).Seconds(), k.name)
	r.inflict(k.strike)
	r.awaitEveryClient()
	return r.outage
}

func (r *round) inflict(strike func(r *round, owner *node)) {
	owner := r.awaitOwner(r.nodes)
	r.aim()
	strike(r, owner)
	r.awaitService(r.nodes)
	r.awaitOwner(r.nodes)
}

// aim returns in the middle of a surge, so that the fault finds requests at every stage.
func (r *round) aim() {
	r.surge(2 * longestRunUp)
	time.Sleep(steady) // a producer learns of it at its next send
	r.pause(longestRunUp - steady)
	r.struck, r.outage = time.Now(), 0
}

// pause lets a calm or a fault last for a random time.
func (r *round) pause(longest time.Duration) {
	time.Sleep(time.Duration(r.random.Int64N(int64(longest))))
}

// judge fails the test with the first few violations of each kind.
func (r *round) judge() {
	violations, counts := r.history.Violations(), map[history.Breach]int{}
	for _, v := range violations {
		if counts[v.Breach]++; counts[v.Breach] <= 5 {
			r.t.Error(v)
		}
	}
	r.t.Logf("%d violations; %+v", len(violations), r.history.Tally())
}
