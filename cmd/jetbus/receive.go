package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"jetbus/cmd/jetbus/internal/client"
)

const (
	// After an interrupt, the message in hand has printGrace to be written out.
	printGrace = time.Second
	// settleTimeout is the broker's time to take a settlement, or the goodbye.
	settleTimeout = 30 * time.Second
)

type receiveCommand struct {
	endpoint
	Count    uint          `placeholder:"N" help:"Take exactly this many messages, and fail if it ends with fewer."`
	Timeout  time.Duration `placeholder:"TIME" help:"End when no message has come for this long, such as 5s."`
	Prefetch uint8         `default:"100" placeholder:"N" help:"Hold up to this many messages ahead, from 1 to 255 (default ${default})."`
	JSON     bool          `name:"json" help:"Print each message as a JSON object, with its headers and properties."`
}

// Validate is called by kong.
func (c *receiveCommand) Validate(command *kong.Context) error {
	switch {
	case c.Count == 0 && flagNamed(command.Selected().Flags, "count").Set: // a script's count of none must not take all
		return errors.New("--count must be at least 1; leave it out to take every message")
	case c.Prefetch == 0:
		return errors.New("--prefetch must be from 1 to 255")
	}
	return nil
}

// Run prints messages until it has enough, they stop coming, or ctx ends.
func (c *receiveCommand) Run(ctx context.Context, stdio *streams) error {
	// To die of a closed pipe would mark the prefetched messages as redelivered.
	signal.Ignore(syscall.SIGPIPE)

	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	receiver, err := conn.Receiver(ctx, c.destination(), int(min(cmp.Or(c.Count, math.MaxUint), uint(c.Prefetch))))
	if err != nil {
		return err
	}
	taken, err := c.take(ctx, receiver, newPrinter(stdio.out, c.JSON))
	if err := cmp.Or(err, despiteInterrupt(ctx, receiver.Finish)); err != nil {
		return err
	}
	if taken < c.Count {
		return fmt.Errorf("only %d of %d messages came", taken, c.Count)
	}
	return nil
}

// take removes a message only once it is written out.
func (c *receiveCommand) take(ctx context.Context, receiver client.Receiver, p printer) (taken uint, err error) {
	for ; (c.Count == 0 || taken < c.Count) && ctx.Err() == nil; taken++ {
		m, err := c.next(ctx, receiver)
		if m == nil {
			return taken, err
		}
		if err := interruptibly(ctx, printGrace, func() error { return p.print(m) }); err != nil {
			return taken, fmt.Errorf("cannot write a message out, so it stays with the broker: %w", err)
		}
		if err := despiteInterrupt(ctx, receiver.Accept); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

// next returns neither a message nor an error after the timeout or an interrupt.
func (c *receiveCommand) next(ctx context.Context, receiver client.Receiver) (*client.Incoming, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	m, err := receiver.Receive(ctx)
	if errors.Is(err, ctx.Err()) {
		return m, nil
	}
	return m, err
}

func despiteInterrupt(ctx context.Context, settle func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	err := settle(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the broker did not confirm within %v, so messages that were printed may come again", settleTimeout)
	}
	return err
}

// printer writes a message as a line, in one call and with no buffer between.
type printer struct {
	out              io.Writer
	asJSON, terminal bool
}

func newPrinter(out io.Writer, asJSON bool) printer {
	return printer{out: out, asJSON: asJSON, terminal: isTerminal(out)}
}

func (p printer) print(m *client.Incoming) error {
	line, err := p.format(m)
	if err != nil {
		return err
	}
	if p.terminal {
		line = escapeControls(line)
	}
	_, err = p.out.Write(append(line, '\n'))
	return err
}

func (p printer) format(m *client.Incoming) ([]byte, error) {
	if !p.asJSON {
		return m.Body()
	}
	return marshal(m, "")
}
