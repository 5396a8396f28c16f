//go:build linux

// Command bench measures durable messaging through jetbus and through a
// RabbitMQ quorum queue, one broker at a time, with the same Qpid Proton client.
// It fails if jetbus misses a target. Run it with `make bench` on a quiet machine.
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
	"syscall"
	"time"

	"jetbus/interop/internal/server"
)

var (
	clientPath = flag.String("client", "", "the built load client")
	rabbitHome = flag.String("rabbitmq", "", "a conda environment that has rabbitmq-server")
	dataParent = flag.String("data", ".", "where the brokers keep their data; must be on a real disk")
	only       = flag.String("only", "", "measure just `BROKER` (jetbus or rabbitmq), and judge nothing")
	rounds     = flag.Int("rounds", 5, "measured rounds for each broker and workload")
	roundTime  = flag.Duration("round", 10*time.Second, "how long a round sends; a warm-up takes half of it")
)

// workload is a limit on unconfirmed sends, and how many times RabbitMQ's rate jetbus must reach with it.
type workload struct {
	unconfirmed int
	target      float64
}

var workloads = []workload{{500, 3}, {1, 1.5}}

// queue is the queue's address in a form that both brokers take.
const queue = "/queues/bench"

// broker is a running broker, as the client and the CPU meter need it.
type broker struct {
	port string
	pid  int
	stop func() error
}

type contender struct {
	name  string
	start func(ctx context.Context, dir string) (*broker, error)
}

var (
	jetbus   = contender{"jetbus", startJetbus}
	rabbitMQ = contender{"rabbitmq", startRabbitMQ}
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	contenders := map[string][]contender{"": {jetbus, rabbitMQ}, jetbus.name: {jetbus}, rabbitMQ.name: {rabbitMQ}}[*only]
	if contenders == nil || *clientPath == "" || *rounds < 1 || *roundTime <= 0 {
		flag.Usage()
		return errors.New("bad arguments")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	dir, err := makeDataDir(*dataParent)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fsyncs, err := fsyncRate(dir)
	if err != nil {
		return err
	}
	fmt.Printf("%d cores; the disk does %.0f fsyncs a second\n", runtime.NumCPU(), fsyncs)

	measured := results{}
	for _, c := range contenders {
		if err := measure(ctx, c, filepath.Join(dir, c.name), measured); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	measured.printMedians(os.Stdout, contenders)
	if *only != "" {
		return nil
	}
	return measured.judge(os.Stdout)
}

// measure starts the contender on an empty store, runs every workload, and stops it.
func measure(ctx context.Context, c contender, dir string, into results) (err error) {
	b, err := c.start(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.stop()) }()

	for _, w := range workloads {
		fmt.Printf("\n%s, %d unconfirmed\n", c.name, w.unconfirmed)
		if _, err := runRound(ctx, b, w, *roundTime/2); err != nil {
			return fmt.Errorf("warm-up: %w", err)
		}
		for i := range *rounds {
			r, err := runRound(ctx, b, w, *roundTime)
			if err != nil {
				return err
			}
			stored, err := server.DiskUsage(dir)
			if err != nil {
				return err
			}
			into.add(c, w, r)
			// A message is 1 KiB. Far less on disk than went through shows that reclaiming took part.
			fmt.Printf("  round %d: %7.0f messages/s; %d MiB went through, %d MiB on disk; at most %d unconfirmed\n",
				i+1, r.rate(), r.Messages>>10, stored>>20, r.MostUnconfirmed)
		}
	}
	return nil
}
