//go:build interop

// Package soak runs the built binary under a paced, mixed load with churn, and
// checks that it leaks no memory, goroutines, file descriptors or disk.
//
// Every workload leaves the broker as it found it, or leaves only what expires
// within the warm-up. So whatever grows after that is a leak.
package soak

import (
	"context"
	"flag"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"github.com/nats-io/nats.go"

	"jetbus/interop/internal/server"
)

var length = flag.Duration("for", 10*time.Second, "how long the load runs; flatness is judged from 15m")

const (
	// warmUp outlasts the broker's longest window: the reply queue of a NATS request lasts 5 minutes.
	warmUp = 6 * time.Minute
	// shortestJudged has several rounds of reclaiming in each third of the time after the warm-up.
	shortestJudged = 15 * time.Minute
	// patience only turns a hang into a failure.
	patience = time.Minute
)

// broker is the running binary, with its NATS port open.
type broker struct {
	*server.Server
	NATS string
	data string
}

func TestSoak(t *testing.T) {
	b := start(t)
	// It pins the old end of the journal, unless the broker copies it forward.
	const unread = "sent before everything else"
	b.visit(t, "unread", func(v *visit) { v.amqp().sender("unread").send(amqp.NewMessage([]byte(unread))) })

	// Some goroutines start at their first use and then stay, so the idle level is taken after one.
	for _, w := range workloads {
		b.visit(t, w.name+".resident", w.play)
	}
	idle := b.awaitIdle(t, func(sample) bool { return true })

	samples := b.underLoad(t)
	t.Logf("idle before: %v\n%s", idle, table(samples))
	switch {
	case t.Failed():
		return
	case *length < shortestJudged:
		t.Logf("a run shorter than %v says nothing of flatness", shortestJudged)
	default:
		judge(t, slices.DeleteFunc(samples, func(s sample) bool { return s.at < warmUp }))
	}

	t.Logf("idle after: %v", b.awaitIdle(t, func(s sample) bool {
		return s.of[goroutines] <= idle.of[goroutines] && s.of[descriptors] <= idle.of[descriptors]
	}))
	b.visit(t, "unread", func(v *visit) { v.amqp().receiver("unread", amqp.ReceiverOptions{}).accept([]byte(unread)) })
}

func start(t *testing.T) *broker {
	addresses, err := server.FreeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	b := &broker{NATS: "nats://" + addresses[0], data: t.TempDir()}
	b.Server = server.MustStart(t, b.data, "--config", "testdata/jetbus.yaml", "--nats-listen", addresses[0], "--pprof")
	t.Logf("the broker's profiles are at %s/debug/pprof/", b.HTTP)

	b.visit(t, "setup", func(v *visit) {
		js, err := v.nats().JetStream()
		v.check(err)
		_, err = js.AddStream(&nats.StreamConfig{Name: "PIPE", Subjects: []string{"pipe"}, MaxMsgs: 100, MaxBytes: 1 << 20, Duplicates: time.Minute})
		v.check(err)
	})
	return b
}

// underLoad runs every workload as a resident and as a visitor, and samples the broker meanwhile.
// The first failure ends the load.
func (b *broker) underLoad(t *testing.T) (samples []sample) {
	running, stop := context.WithTimeout(t.Context(), *length)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for _, w := range workloads {
		for role, play := range map[string]func(*testing.T, workload, <-chan struct{}) int{"resident": b.reside, "visitor": b.comeAndGo} {
			clients.Go(func() {
				passed := t.Run(w.name+"."+role, func(t *testing.T) {
					rounds := play(t, w, running.Done())
					t.Logf("%s as a %s: %d rounds", w.name, role, rounds)
					if rounds == 0 {
						t.Error("no progress")
					}
				})
				if !passed {
					stop()
				}
			})
		}
	}

	// A sample costs two collections. In a long run they are few beside the broker's own, which set its resident size.
	const mostSamples = 360
	began := time.Now()
	for tick := time.Tick(max(time.Second, *length/mostSamples)); running.Err() == nil; <-tick {
		s := b.sample(t)
		s.at = time.Since(began)
		samples = append(samples, s)
	}
	return samples
}
