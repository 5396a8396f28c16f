package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"jetbus/cmd/jetbus/internal/client"
)

// confirmGrace is how long an interrupted send waits for what it has sent.
const confirmGrace = 2 * time.Second

// endpoint is what send and receive have in common.
type endpoint struct {
	Destination string `arg:"" help:"A queue or topic: NAME, /queue/NAME or /topic/NAME."`

	URL       string `env:"JETBUS_URL" default:"amqp://127.0.0.1:5672" help:"The broker: amqp://[USER:PASSWORD@]HOST[:PORT], or amqps://, stomp:// or stomps:// likewise."`
	TLSCA     string `env:"JETBUS_TLS_CA" name:"tls-ca" placeholder:"FILE" help:"The authority to trust for amqps:// and stomps://, in PEM form (default: the system's)."`
	Namespace string `env:"JETBUS_NAMESPACE" placeholder:"NAME" help:"The namespace (default: the URL's host). A name that the broker lacks means its default one."`
	Topic     bool   `help:"The destination is a topic."`
}

func (e *endpoint) dial(ctx context.Context) (client.Conn, error) {
	var roots *x509.CertPool
	if e.TLSCA != "" {
		text, err := readText(e.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca cannot be read: %w", err)
		}
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("--tls-ca %s has no CERTIFICATE in PEM form", e.TLSCA)
		}
	}
	return client.Dial(ctx, e.URL, e.Namespace, roots)
}

func (e *endpoint) destination() client.Destination {
	return client.Destination{Name: e.Destination, Topic: e.Topic}
}

type sendCommand struct {
	endpoint
	Bodies []verbatim `arg:"" optional:"" name:"body" help:"A message each. With none, standard input is the message."`

	Lines         bool              `help:"Send each line of standard input as a message."`
	Property      map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"Set a string property. May be repeated."`
	TTL           time.Duration     `name:"ttl" placeholder:"DURATION" help:"Time to live, such as 30s or 2h."`
	Priority      uint8             `default:"4" help:"From 0 to 9, the most urgent."`
	CorrelationID string            `placeholder:"ID" help:"The id of the message that this one answers."`
	ReplyTo       string            `placeholder:"DESTINATION" help:"Where an answer should go."`
	Group         string            `placeholder:"ID" help:"The message group, which is the session id in Service Bus."`
	Type          string            `placeholder:"TEXT" help:"JMSType, which is the subject or label in Service Bus."`
}

// verbatim is an argument's bytes. As a string, kong would force it into UTF-8.
type verbatim string

func (v *verbatim) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("body")
	*v = verbatim(token.String())
	return err
}

// Validate is called by kong.
func (c *sendCommand) Validate() error {
	switch {
	case c.Lines && len(c.Bodies) > 0:
		return errors.New("--lines reads standard input: leave out either it or the bodies")
	case c.Priority > 9:
		return errors.New("--priority must be from 0 to 9")
	case c.TTL != 0 && c.TTL < time.Millisecond:
		return errors.New("--ttl must be at least 1ms; leave it out for no limit")
	}
	return nil
}

// Run returns nil only once the broker has confirmed every message.
func (c *sendCommand) Run(ctx context.Context, stdio *streams) error {
	confirmed, err := c.send(ctx, stdio.in)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("interrupted at message %d, with all before it stored and the rest in doubt", confirmed+1)
	}
	return err
}

func (c *sendCommand) send(ctx context.Context, in io.Reader) (confirmed int, err error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	sender, err := conn.Sender(ctx, c.destination())
	if err != nil {
		return 0, err
	}
	var sending sync.Mutex // an interrupt leaves the reading of input running
	send := func(body []byte) error {
		sending.Lock()
		defer sending.Unlock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return c.locate(sender, sender.Send(ctx, &client.Outgoing{
			Body: body, Priority: c.Priority, TTL: c.TTL,
			CorrelationID: c.CorrelationID, ReplyTo: c.ReplyTo, Group: c.Group, Type: c.Type, Properties: c.Property,
		}))
	}
	err = interruptibly(ctx, 0, func() error { return c.eachBody(in, send) })
	sending.Lock()
	defer sending.Unlock()
	if err == nil {
		err = c.locate(sender, sender.Confirm(ctx))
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
