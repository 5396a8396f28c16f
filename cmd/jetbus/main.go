// Command jetbus runs the broker, and sends and receives messages.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// The exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

type commandLine struct {
	Serve   serveCommand   `cmd:"" help:"Run the broker."`
	Send    sendCommand    `cmd:"" help:"Send messages to a queue or topic."`
	Receive receiveCommand `cmd:"" help:"Print messages from a queue or topic."`
}

// streams are the process's standard ones, or a test's.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. A second ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], &streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

func run(ctx context.Context, args []string, stdio *streams) (exitCode int) {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := newParser(&commandLine{}, stdio).Parse(args)
	if err == nil {
		command.BindTo(ctx, (*context.Context)(nil))
		err = command.Run(stdio)
	}
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(stdio.err, "jetbus:", err) // there is nowhere else to say it
	if _, usage := errors.AsType[*kong.ParseError](err); usage {
		return exitUsage
	}
	return exitFailure
}

func newParser(cli *commandLine, stdio *streams) *kong.Kong {
	return kong.Must(cli,
		kong.Name("jetbus"),
		kong.Description("A message broker for JMS, AMQP 1.0 and STOMP clients, on NATS JetStream."),
		kong.Writers(stdio.out, stdio.err),
		serveDefaults(),
	)
}
