package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"jetbus/cmd/jetbus/internal/bench"
	"jetbus/cmd/jetbus/internal/client"
)

const (
	defaultBenchDuration = 10 * time.Second

	maxBenchClients = 1000
	maxBenchWindow  = 65535
	maxBenchRate    = 10_000_000
	maxBenchCount   = 1_000_000_000_000
	maxBenchSize    = 100 << 20
	maxBenchTime    = 30 * 24 * time.Hour
	// maxBenchMemory bounds the bodies that the producers and consumers hold at once.
	maxBenchMemory = 2 << 30
)

type benchCommand struct {
	Address string `arg:"" optional:"" default:"jetbus-bench" predictor:"entity" help:"Where to send, as the broker spells it (default ${default})."`
	From    string `placeholder:"ADDRESS" help:"Receive from here instead, such as a subscription of the topic."`
	Topic   bool   `help:"The address is a topic."`

	Producers   int  `group:"Load" default:"1" placeholder:"N" help:"Connections that send. With 0 it only drains (default ${default})."`
	Consumers   int  `group:"Load" default:"1" placeholder:"N" help:"Connections that receive. With 0 it only fills (default ${default})."`
	Size        size `group:"Load" default:"1KiB" placeholder:"SIZE" help:"The size of a body (default ${default})."`
	Rate        int  `group:"Load" placeholder:"N" help:"Offer so many messages a second in all, and time each from when it was due (default: as many as are taken)."`
	Unconfirmed int  `group:"Load" default:"1000" placeholder:"N" help:"How many messages a producer may send ahead of their confirmations (default ${default})."`
	Prefetch    int  `group:"Load" default:"1000" placeholder:"N" help:"How many messages a consumer may hold (default ${default})."`

	Duration time.Duration `group:"Length" placeholder:"TIME" help:"Send for this long after the warm-up (default 10s, unless there is a --count)."`
	Count    int           `group:"Length" placeholder:"N" help:"Send so many messages in all, or with no producers take so many."`
	Warmup   time.Duration `group:"Length" placeholder:"TIME" help:"Leave this much of the start out of the rates and latencies."`
	Timeout  time.Duration `group:"Length" default:"10s" placeholder:"TIME" help:"Give up when nothing is confirmed, or nothing comes, for this long (default ${default})."`

	outputFlags
	brokerFlags
}

// Validate is called by kong.
func (c *benchCommand) Validate(command *kong.Context) error {
	// A script's count of none must not mean no limit.
	given := func(name string) bool { return flagNamed(command.Selected().Flags, name).Set }
	if err := cmp.Or(
		within("producers", c.Producers, 0, maxBenchClients),
		within("consumers", c.Consumers, 0, maxBenchClients),
		within("size", c.Size, size(bench.MinSize), maxBenchSize),
		within("rate", c.Rate, 0, maxBenchRate),
		within("unconfirmed", c.Unconfirmed, 1, maxBenchWindow),
		within("prefetch", c.Prefetch, 1, maxBenchWindow),
		within("count", int64(c.Count), 0, maxBenchCount),
		within("duration", c.Duration, 0, maxBenchTime),
		within("warmup", c.Warmup, 0, maxBenchTime),
		within("timeout", c.Timeout, time.Millisecond, maxBenchTime),
	); err != nil {
		return err
	}
	switch held := c.Size * (size(c.Producers) + size(c.Consumers)*size(c.Prefetch)); {
	case c.Count == 0 && given("count"), c.Duration == 0 && given("duration"):
		return errors.New("--count and --duration must be above zero, or left out")
	case c.Producers+c.Consumers == 0:
		return errors.New("--producers and --consumers cannot both be 0")
	case c.Producers == 0 && c.Rate > 0:
		return errors.New("--rate needs a producer")
	case c.Topic && c.From == "" && c.Consumers > 1:
		return errors.New("each consumer of a topic would get every message: use one, or name a shared subscription with --from")
	case held > maxBenchMemory:
		return fmt.Errorf("the bodies in hand could take %v, and the limit is %v: lower --prefetch or --size", held, size(maxBenchMemory))
	}
	return nil
}

func within[N cmp.Ordered](flag string, value, least, most N) error {
	if value < least || value > most {
		return fmt.Errorf("--%s must be from %v to %v", flag, least, most)
	}
	return nil
}

// Run prints what was measured even if the run fails.
func (c *benchCommand) Run(ctx context.Context, stdio *streams) error {
	broker, err := c.options()
	if err != nil {
		return err
	}
	broker.Batch = true
	progress := stdio.progress()
	load := c.load()
	load.Progress = benchProgress(progress)
	b, err := bench.Open(ctx, func(ctx context.Context) (client.Conn, error) { return client.Dial(ctx, broker) }, load)
	if err != nil {
		return err
	}
	result, err := b.Run(ctx)
	progress.clear()
	return cmp.Or(err, c.print(stdio, result, func(r *report) { c.describe(r, result) }))
}

func (c *benchCommand) load() bench.Options {
	// Artemis would make a topic of a new name. Two addresses exist already, so the broker knows their kinds.
	to := client.Destination{Name: c.Address, Topic: c.Topic, Queue: !c.Topic && c.From == ""}
	from := to
	from.Name = cmp.Or(c.From, c.Address)
	o := bench.Options{
		To: to, From: from, Producers: c.Producers, Consumers: c.Consumers,
		Size: int(c.Size), Unconfirmed: c.Unconfirmed, Prefetch: c.Prefetch, Rate: int64(c.Rate),
		Count: int64(c.Count), Duration: c.Duration, Warmup: c.Warmup, Timeout: c.Timeout,
	}
	if c.Count == 0 && c.Producers > 0 {
		o.Duration = cmp.Or(c.Duration, defaultBenchDuration)
	}
	return o
}
