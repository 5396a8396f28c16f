// Command jetbus runs the broker, and sends and receives messages.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"jetbus"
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
	Cert    certCommand    `cmd:"" help:"Make a local certificate authority, and a certificate to serve TLS with."`

	User     userCommands     `embed:""`
	File     fileCommands     `embed:""`
	Transfer transferCommands `embed:""`
}

// BeforeReset makes an empty variable count as none, since that is what a
// compose file or a unit leaves for one that was not given.
func (*commandLine) BeforeReset() error {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "JETBUS_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return nil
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
		args = []string{"help"}
	}
	if args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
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
	_, badCommand := errors.AsType[*kong.ParseError](err)
	if _, badConfig := errors.AsType[*jetbus.ConfigError](err); badCommand || badConfig {
		return exitUsage
	}
	return exitFailure
}

func newParser(cli *commandLine, stdio *streams) *kong.Kong {
	return kong.Must(cli,
		kong.Name("jetbus"),
		kong.Description("A message broker for JMS, Azure Service Bus, AMQP 1.0 and STOMP clients, on NATS JetStream."),
		kong.Writers(stdio.out, stdio.err),
		serveDefaults(),
	)
}
