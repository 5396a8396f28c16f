//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"jetbus/interop/internal/server"
)

// entrant is a heat under way. Its first failure ends it.
type entrant struct {
	heat
	dir     string
	broker  *broker // nil if it did not start
	results []result
	err     error
}

// race starts each broker on an empty store, and leaves nothing behind, so no workload inherits
// another's backlog or failure. A machine's pace drifts, so the brokers take turns in each round.
func race(ctx context.Context, dir string, heats []heat, w workload, client client) (entrants []*entrant) {
	progress("%s", w.title)
	for _, h := range heats {
		e := &entrant{heat: h, dir: filepath.Join(dir, h.name)}
		e.begin(ctx, client, w.load)
		entrants = append(entrants, e)
	}
	for n := 0; n <= *rounds; n++ {
		for _, e := range entrants {
			e.round(ctx, client, w.load, n)
		}
	}
	for _, e := range entrants {
		e.finish()
	}
	return entrants
}

// begin starts the broker, and runs all its warm-ups but the last, which is round 0.
func (e *entrant) begin(ctx context.Context, client client, l load) {
	for _, c := range e.contenders {
		e.results = append(e.results, result{contender: c})
	}
	if e.err = errors.Join(ctx.Err(), os.Mkdir(e.dir, 0o700)); e.err == nil {
		e.broker, e.err = e.start(ctx, e.dir, l)
	}
	l.offered = 0 // full speed warms a JVM sooner
	for range max(e.warmUps, client.warmUps()) - 1 {
		e.round(ctx, client, l, 0)
	}
}

// round runs the load against each contender, and counts it unless n is 0.
func (e *entrant) round(ctx context.Context, client client, l load, n int) {
	label := "warm-up"
	if n > 0 {
		label = fmt.Sprint("round ", n)
	}
	for i := 0; i < len(e.contenders) && e.err == nil; i++ {
		r, stored, err := e.measure(ctx, client, l, e.contenders[i])
		if err != nil {
			e.err = fmt.Errorf("%s: %w", label, err)
			return
		}
		// Far less on disk than has gone through shows that reclaiming takes part.
		progress("  %s, %s: %v; %d MiB on disk", label, e.contenders[i], r, stored>>20)
		if n > 0 {
			e.results[i].rounds = append(e.results[i].rounds, r)
		}
	}
}

func (e *entrant) measure(ctx context.Context, client client, l load, c contender) (r round, stored int64, err error) {
	syscall.Sync() // this broker's fsyncs must not wait for another's leavings
	at, err := e.broker.find(ctx, c)
	if err != nil {
		return r, 0, err
	}
	if r, err = client.run(ctx, at, l, *roundTime); err != nil {
		return r, 0, err
	}
	stored, err = server.DiskUsage(e.dir)
	return r, stored, err
}

func (e *entrant) finish() {
	if e.broker != nil {
		e.err = errors.Join(e.err, e.broker.stop())
	}
	if e.err = errors.Join(e.err, os.RemoveAll(e.dir)); e.err != nil {
		progress("  %s: %v", e.name, e.err)
	}
	for i := range e.results {
		e.results[i].err = e.err
	}
}
