package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"jetbus/cmd/jetbus/internal/client"
	"jetbus/jms/message"
)

const (
	// confirmGrace is how long an interrupted send waits for what it has sent.
	confirmGrace = 2 * time.Second
	stalledSend  = "waiting for the broker: the destination may be full"
)

type sendCommand struct {
	endpoint
	Bodies []string `arg:"" optional:"" name:"body" help:"A message each. With none, standard input is the message."`

	Lines bool          `help:"Send each line of standard input as a message."`
	TTL   time.Duration `name:"ttl" placeholder:"TIME" help:"Time to live, such as 30s or 2h."`
	headerFlags
	outputFlags
}

// headerFlags describe a message, to send it or to test rules with it.
type headerFlags struct {
	Property      properties `placeholder:"NAME=VALUE" help:"Set a property to text, or with NAME:=VALUE to a number or a boolean. May be repeated."`
	Priority      uint8      `default:"4" placeholder:"N" help:"From 0 to 9, the most urgent (default ${default})."`
	CorrelationID string     `placeholder:"ID" help:"The id of the message that this one answers."`
	ReplyTo       string     `placeholder:"DESTINATION" help:"Where an answer should go."`
	Group         string     `placeholder:"ID" help:"The message group, which is the session id in Service Bus."`
	Type          string     `placeholder:"TEXT" help:"JMSType, which is the subject or label in Service Bus."`
}

// Validate is called by kong.
func (c *sendCommand) Validate() error {
	switch {
	case c.Lines && len(c.Bodies) > 0:
		return errors.New("--lines reads standard input: leave out either it or the bodies")
	case c.Priority > message.MaxPriority:
		return errors.New("--priority must be from 0 to 9")
	case c.TTL != 0 && c.TTL < time.Millisecond:
		return errors.New("--ttl must be at least 1ms; leave it out for no limit")
	}
	return nil
}

// Run returns nil only once the broker has confirmed every message.
func (c *sendCommand) Run(ctx context.Context, stdio *streams) error {
	confirmed, err := c.send(ctx, stdio)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("interrupted at message %d, with all before it stored and the rest in doubt", confirmed+1)
	}
	if err != nil {
		return err
	}
	return c.print(stdio, map[string]int{"sent": confirmed}, func(*report) {})
}

func (c *sendCommand) send(ctx context.Context, stdio *streams) (confirmed int, err error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	sender, err := conn.Sender(ctx, c.destination())
	if err != nil {
		return 0, err
	}
	progress := &progressLine{}
	if !stdio.attended || len(c.Bodies) > 0 { // or it would overwrite what is being typed
		progress = stdio.progress()
	}
	var sending sync.Mutex // an interrupt leaves the reading of input running
	send := func(body []byte) error {
		sending.Lock()
		defer sending.Unlock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		progress.set("%d stored", sender.Confirmed())
		m := &client.Outgoing{
			Body: body, Priority: c.Priority, TTL: c.TTL,
			CorrelationID: c.CorrelationID, ReplyTo: c.ReplyTo, Group: c.Group, Type: c.Type, Properties: c.Property.typed(),
		}
		return c.locate(sender, progress.during(func() error { return sender.Send(ctx, m) }, stalledSend))
	}
	err = interruptibly(ctx, 0, func() error { return c.eachBody(stdio.in, send) })
	sending.Lock()
	defer sending.Unlock()
	defer progress.clear()
	if err == nil {
		err = c.locate(sender, progress.during(func() error { return sender.Confirm(ctx) }, stalledSend))
	}
	if ctx.Err() != nil {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), confirmGrace)
		defer cancel()
		_ = sender.Confirm(grace) // only to leave less in doubt
	}
	return sender.Confirmed(), err
}

// locate tells where a run of messages failed, so that it can be resumed.
func (c *sendCommand) locate(sender client.Sender, err error) error {
	if err == nil || (!c.Lines && len(c.Bodies) < 2) {
		return err
	}
	return fmt.Errorf("message %d failed, with all before it stored and any after it in doubt: %w", sender.Confirmed()+1, err)
}

func (c *sendCommand) eachBody(in io.Reader, send func([]byte) error) error {
	switch {
	case c.Lines:
		return eachLine(in, send)
	case len(c.Bodies) == 0:
		body, err := io.ReadAll(in)
		if err != nil {
			return fmt.Errorf("cannot read standard input: %w", err)
		}
		return send(body)
	}
	for _, body := range c.Bodies {
		if err := send([]byte(body)); err != nil {
			return err
		}
	}
	return nil
}

func eachLine(in io.Reader, send func([]byte) error) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, math.MaxInt) // the broker has the limit
	for lines.Scan() {
		if err := send(bytes.Clone(lines.Bytes())); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read standard input: %w", err)
	}
	return nil
}
