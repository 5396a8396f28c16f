//go:build linux

// Command scale measures how jetbus's costs grow: each trial runs the built
// binary at a tenth of its size, and then at all of it. It fails if a target
// is missed at full size. Run it with `make bench-scale` on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"jetbus/interop/internal/harness"
	"jetbus/interop/internal/machine"
)

var (
	clientPath = flag.String("client", "", "the built load client")
	dataParent = flag.String("data", ".", "where the broker keeps its data; must be on a real disk with 20 GiB free")
	work       = flag.String("work", "", "run only these `TRIALS`, with commas between")
	short      = flag.Bool("short", false, "run only at a tenth of the size, where no target applies")
	serveFlags = flag.String("serve", "", "more `FLAGS` for jetbus serve, such as --pprof")
)

// trial is a piece of work whose cost should grow no faster than its size.
type trial struct {
	name, title string
	// size is zero for a trial that has none.
	size int
	run  func(r *rig, size int) []figure
}

var trials = []trial{
	{"empty", "Start with an empty store", 0, emptyStart},
	{"backlog", "A backlog of 10,000,000 messages of 256 bytes", 10_000_000, backlog},
	{"queues", "100,000 queues, a message in each", 100_000, manyQueues},
	{"connections", "10,000 idle connections, a consumer on each", 10_000, idleConnections},
	{"scheduled", "1,000,000 scheduled messages", 1_000_000, besideScheduled},
	{"ids", "1,000,000 ids in the duplicate window", 1_000_000, besideDuplicateIDs},
	{"unread", "A hot queue beside 2 GiB that nobody reads", 2 << 30, besideUnread},
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("scale: ", err)
	}
}

func run() error {
	chosen, err := harness.Pick(trials, *work, func(t trial) string { return t.name })
	if err != nil {
		return err
	}
	ctx, out := harness.Interruptible(os.Stdout)
	dir, err := machine.MakeDataDir(*dataParent)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	processors, err := machine.Processors()
	fsyncs, diskErr := machine.FsyncRate(dir)
	if err := errors.Join(err, diskErr); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s; the disk does %.0f fsyncs a second\n", processors, fsyncs)

	var results []result
	for _, t := range chosen {
		r := result{title: t.title}
		if t.size > 0 {
			r.tenth, r.err = measure(ctx, out, dir, t, t.size/10)
		}
		if r.err == nil && (!*short || t.size == 0) {
			r.full, r.err = measure(ctx, out, dir, t, t.size)
		}
		if results = append(results, r); ctx.Err() != nil {
			break
		}
	}
	printTable(out, results)
	return errors.Join(context.Cause(ctx), judge(results))
}
