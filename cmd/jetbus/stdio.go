package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"jetbus/cmd/jetbus/internal/exit"
)

// streams are the process's standard ones, or a test's.
type streams struct {
	in       io.Reader
	out, err io.Writer
	// watched says that err is a terminal, and attended that in is one too.
	watched, attended bool
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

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

// confirm asks whether to do what cannot be undone, as in "delete queue "q" and its 3 messages".
// Where nobody can be asked, it refuses and names --force.
func (s *streams) confirm(ctx context.Context, action string) error {
	if !s.attended {
		return exit.Errorf(exit.Unconfirmed, "this would %s: add --force to go ahead", action)
	}
	if _, err := fmt.Fprintf(s.err, "This will %s. Go ahead? [y/N] ", escapeControls([]byte(action))); err != nil {
		return err
	}
	return interruptibly(ctx, 0, func() error {
		answer, _ := bufio.NewReader(s.in).ReadString('\n') // the end of input is a no
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
			return exit.Errorf(exit.Unconfirmed, "nothing was changed")
		}
		return nil
	})
}
