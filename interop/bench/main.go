//go:build linux

// Command bench measures durable messaging through jetbus and through a
// RabbitMQ quorum queue, one broker at a time, with the same Qpid Proton client.
// With -stomp it measures jetbus's STOMP beside its AMQP instead, and with
// -cluster three replicas beside one node. It fails if a target is missed. Run
// it with `make bench`, `make bench-stomp` or `make bench-cluster` on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"jetbus/interop/internal/machine"
	"jetbus/interop/internal/server"
)

var (
	clientPath = flag.String("client", "", "the built load client")
	rabbitHome = flag.String("rabbitmq", "", "a conda environment that has rabbitmq-server")
	dataParent = flag.String("data", ".", "where the brokers keep their data; must be on a real disk")
	only       = flag.String("only", "", "measure just `BROKER` (jetbus or rabbitmq), and judge nothing")
	overSTOMP  = flag.Bool("stomp", false, "compare STOMP with AMQP on one jetbus, in alternating rounds")
	clustered  = flag.Bool("cluster", false, "compare three jetbus nodes with one, in alternating rounds")
	rounds     = flag.Int("rounds", 5, "measured rounds for each contender and workload")
	roundTime  = flag.Duration("round", 10*time.Second, "how long a round sends; a warm-up takes half of it")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	c := brokers
	switch {
	case *overSTOMP && *clustered:
		return errors.New("-stomp and -cluster are separate runs")
	case *overSTOMP:
		c = protocols
	case *clustered:
		c = replicas
	}
	c.heats = slices.DeleteFunc(c.heats, func(h heat) bool { return *only != "" && h.broker != *only })
	if len(c.heats) == 0 || *clientPath == "" || *rounds < 1 || *roundTime <= 0 {
		flag.Usage()
		return errors.New("bad arguments")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	dir, err := machine.MakeDataDir(*dataParent)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fsyncs, err := machine.FsyncRate(dir)
	if err != nil {
		return err
	}
	fmt.Printf("%d cores; the disk does %.0f fsyncs a second\n", runtime.NumCPU(), fsyncs)

	measured := results{}
	for _, h := range c.heats {
		if err := measure(ctx, h, c.workloads, filepath.Join(dir, h.broker), measured); err != nil {
			return fmt.Errorf("%s: %w", h.broker, err)
		}
	}
	measured.printMedians(os.Stdout, c)
	if *only != "" {
		return nil
	}
	return measured.judge(os.Stdout, c)
}

// measure starts the heat's broker on an empty store, runs every workload, and stops it.
func measure(ctx context.Context, h heat, workloads []workload, dir string, into results) (err error) {
	b, err := h.start(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.stop()) }()

	for _, w := range workloads {
		fmt.Printf("\n%s, %d unconfirmed\n", h.broker, w.unconfirmed)
		for _, c := range h.contenders {
			if _, err := runRound(ctx, b, c, w, *roundTime/2); err != nil {
				return fmt.Errorf("warm-up: %w", err)
			}
		}
		for i := range *rounds {
			for _, c := range h.contenders {
				r, err := runRound(ctx, b, c, w, *roundTime)
				if err != nil {
					return err
				}
				stored, err := server.DiskUsage(dir)
				if err != nil {
					return err
				}
				into.add(c, w, r)
				// A message is 1 KiB. Far less on disk than went through shows that reclaiming took part.
				fmt.Printf("  round %d, %-9s %7.0f messages/s; %d MiB went through, %d MiB on disk; at most %d unconfirmed\n",
					i+1, c.name, r.rate(), r.Messages>>10, stored>>20, r.MostUnconfirmed)
			}
		}
	}
	return nil
}
