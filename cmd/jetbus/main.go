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
	"jetbus/cmd/jetbus/internal/exit"
)

// The exit codes that tests name.
const (
	exitFailure = int(exit.Failure)
	exitUsage   = int(exit.Usage)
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
	// watched says that err is a terminal, and attended that in is one too.
	watched, attended bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop. A second ends the process.
	context.AfterFunc(ctx, stop)
	stdio := &streams{in: os.Stdin, out: os.Stdout, err: os.Stderr, watched: isTerminal(os.Stderr)}
	stdio.attended = stdio.watched && isTerminal(os.Stdin)
	os.Exit(run(ctx, os.Args[1:], stdio))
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
	if errors.Is(err, context.Canceled) && errors.Unwrap(err) == nil {
		err = errors.New("interrupted")
	}
	_, _ = fmt.Fprintf(stdio.err, "jetbus: %s\n", escapeLines([]byte(err.Error()))) // there is nowhere else to say it
	if ctx.Err() != nil {
		return int(exit.Interrupted)
	}
	_, badCommand := errors.AsType[*kong.ParseError](err)
	if _, badConfig := errors.AsType[*jetbus.ConfigError](err); badCommand || badConfig {
		return exitUsage
	}
	return int(exit.CodeOf(err))
}

func newParser(cli *commandLine, stdio *streams) *kong.Kong {
	return kong.Must(cli,
		kong.Name("jetbus"),
		kong.Description("A message broker for JMS, Azure Service Bus, AMQP 1.0 and STOMP clients, on NATS JetStream."),
		kong.Writers(stdio.out, stdio.err),
		serveDefaults(),
	)
}
