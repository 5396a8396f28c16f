//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"jetbus/interop/internal/server"
)

// run starts the broker on an empty store in dir, measures its contenders, and leaves nothing
// behind. So no workload inherits another's backlog or failure. about is empty if it did not start.
func (h heat) run(ctx context.Context, dir string, w workload, client client) (results []result, about string) {
	progress("%s: %s", w.title, h.name)
	for _, c := range h.contenders {
		results = append(results, result{contender: c})
	}
	err := os.Mkdir(dir, 0o700)
	if err == nil {
		var b *broker
		if b, err = h.start(ctx, dir, w.load); err == nil {
			about = b.about
			err = h.measure(ctx, b, dir, client, w.load, results)
			err = errors.Join(err, b.stop())
		}
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		progress("  %v", err)
	}
	syscall.Sync() // the next broker's fsyncs must not wait for this one's leavings
	for i := range results {
		results[i].err = err
	}
	return results, about
}

// measure adds the rounds to the results.
func (h heat) measure(ctx context.Context, b *broker, dir string, client client, l load, results []result) error {
	for n := 1 - max(h.warmUps, client.warmUps()); n <= *rounds; n++ {
		label, l := fmt.Sprint("round ", n), l
		if n < 1 {
			label = "warm-up"
		}
		if n < 0 {
			l.offered = 0 // full speed warms a JVM sooner; the last warm-up is like the rounds
		}
		for i, c := range h.contenders {
			e, err := b.find(ctx, c)
			if err != nil {
				return err
			}
			r, err := client.run(ctx, e, l, *roundTime)
			if err != nil {
				return fmt.Errorf("%s: %w", label, err)
			}
			stored, err := server.DiskUsage(dir)
			if err != nil {
				return err
			}
			// Far less on disk than has gone through shows that reclaiming takes part.
			progress("  %s, %s: %v; %d MiB on disk", label, c, r, stored>>20)
			if n >= 1 {
				results[i].rounds = append(results[i].rounds, r)
			}
		}
	}
	return nil
}
