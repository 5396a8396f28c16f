package main

import (
	"context"
	"io"
	"time"

	"jetbus/cmd/jetbus/internal/client"
)

// interruptibly runs work that may block on a standard stream, which nothing
// can cancel. It leaves the work behind if that outlasts ctx by grace.
func interruptibly(ctx context.Context, grace time.Duration, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return context.Cause(ctx)
	}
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
