//go:build linux

// Command bench measures durable messaging through jetbus, Apache Artemis and
// RabbitMQ, in alternating rounds and with the same clients. With -cluster it
// measures three replicas beside one node instead. It prints a table in Markdown,
// and then fails if a target was missed or a broker failed. Run it with
// `make bench` or `make bench-cluster` on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"jetbus/interop/internal/harness"
	"jetbus/interop/internal/machine"
)

var (
	clientPath   = flag.String("client", "", "the built C client")
	jmsClasspath = flag.String("jms", "", "a `FILE` with the JMS client's class path, beside its test-classes")
	artemisHome  = flag.String("artemis", "", "an unpacked distribution of Artemis")
	rabbitHome   = flag.String("rabbitmq", "", "a conda environment that has rabbitmq-server")
	dataParent   = flag.String("data", ".", "where the brokers keep their data; must be on a real disk")
	clustered    = flag.Bool("cluster", false, "compare three jetbus nodes with one")
	only         = flag.String("only", "", "measure just these `BROKERS`, of jetbus,artemis,rabbitmq")
	work         = flag.String("work", "", "run just these `WORKLOADS`, of queue,lone,jms,tx,topic,stomp,large,latency")
	rounds       = flag.Int("rounds", 5, "measured rounds for each broker and workload")
	roundTime    = flag.Duration("round", 4*time.Second, "how long a round sends, a warm-up too")
	fallbackRate = flag.Int("rate", 20000, "the messages a second that latency offers, if no peer ran queue")
	serveFlags   = flag.String("serve", "", "more `FLAGS` for jetbus serve, with spaces between them")
	chartPath    = flag.String("chart", "", "draw the medians in this SVG `FILE`")
)

// progress goes to standard error, which leaves standard output to the report.
var progress = log.Printf

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func chosenContest() (contest, error) {
	c := peers
	if *clustered {
		c = replicas
	}
	if *clientPath == "" || *rounds < 1 || *roundTime <= 0 || *fallbackRate < 1 || flag.NArg() > 0 {
		flag.Usage()
		return c, errors.New("bad arguments")
	}
	var badHeat, badWorkload error
	c.heats, badHeat = harness.Pick(c.heats, *only, func(h heat) string { return h.name })
	c.workloads, badWorkload = harness.Pick(c.workloads, *work, func(w workload) string { return w.name })
	return c, errors.Join(badHeat, badWorkload)
}

func run() error {
	c, err := chosenContest()
	if err != nil {
		return err
	}
	ctx, stderr := harness.Interruptible(os.Stderr)
	log.SetOutput(stderr)

	dir, err := machine.MakeDataDir(*dataParent)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	processors, err := machine.Processors()
	if err != nil {
		return err
	}
	fsyncs, err := machine.FsyncRate(dir)
	if err != nil {
		return err
	}

	standings, versions, err := c.run(ctx, dir)
	fmt.Printf("\n- %s, and a disk that does %s fsyncs a second\n", processors, harness.Rounded(fsyncs))
	for _, version := range versions {
		fmt.Println("-", version)
	}
	fmt.Printf("- Rounds: %d of %v\n\n", *rounds, *roundTime)
	c.printTable(os.Stdout, standings)
	if *chartPath != "" && ctx.Err() == nil {
		err = errors.Join(err, os.WriteFile(*chartPath, c.chart(standings), 0o666))
	}
	return errors.Join(err, c.judge(standings))
}

// run takes the workloads one by one, so that the figures that are compared are from the same minutes.
// If ctx ends, it returns the workloads that are complete. The brokers' failures are in the standings.
func (c contest) run(ctx context.Context, dir string) (standings []standing, versions []string, err error) {
	for _, w := range c.workloads {
		s, client := standing{workload: c.paced(w, standings, *fallbackRate)}, newClient(w.load)
		entrants := race(ctx, dir, c.heats, s.workload, client)
		if ctx.Err() != nil {
			return standings, versions, errors.Join(context.Cause(ctx), client.close())
		}
		for _, e := range entrants {
			s.results = append(s.results, e.results...)
			if e.broker != nil && !slices.Contains(versions, e.broker.about) {
				versions = append(versions, e.broker.about)
			}
		}
		standings, err = append(standings, s), errors.Join(err, client.close())
	}
	return standings, versions, err
}
