// Command jetbus runs the broker, administers it, and sends and receives messages.
//
// Each command is a struct that kong fills, with a Run method. Those that need a
// running broker are its clients like any other. They return an error that carries
// its exit code, and print people's text through a report, which escapes what
// could steer a terminal.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"jetbus/jms/definition"
)

type commandLine struct {
	Serve  serveCommand  `cmd:"" group:"broker" help:"Run the broker."`
	Status statusCommand `cmd:"" group:"broker" help:"Show how a broker is doing."`

	Send    sendCommand    `cmd:"" group:"messages" help:"Send messages to a queue or topic."`
	Receive receiveCommand `cmd:"" group:"messages" help:"Take messages from a queue or topic, and print them."`
	Peek    peekCommand    `cmd:"" group:"messages" help:"Look at messages without taking them."`
	DLQ     dlqCommands    `cmd:"" group:"messages" name:"dlq" help:"Find dead letters, see why they died, and resubmit or purge them."`
	Bench   benchCommand   `cmd:"" group:"messages" help:"Measure the rate and latency of any AMQP 1.0 or STOMP broker."`

	Queue        queueCommands        `cmd:"" group:"entities" set:"kind=queue" help:"Create, list, show, update, delete and purge queues."`
	Topic        topicCommands        `cmd:"" group:"entities" set:"kind=topic" help:"Create, list, show, update, delete and purge topics."`
	Subscription subscriptionCommands `cmd:"" group:"entities" set:"kind=subscription" aliases:"sub" help:"Create, list, show, update, delete and purge subscriptions."`
	Rule         ruleCommands         `cmd:"" group:"entities" help:"Choose which messages a subscription takes, and test that."`
	Apply        applyCommand         `cmd:"" group:"entities" help:"Create and update the queues, topics, subscriptions, rules and patterns of a YAML file, all or none."`
	Export       exportCommand        `cmd:"" group:"entities" help:"Print the queues, topics, subscriptions, rules and patterns as such a file."`

	Connections connectionCommands `cmd:"" group:"clients" help:"List the connected clients, or close one."`
	User        userCommands       `cmd:"" group:"clients" help:"Write the users file of a broker, which reads it again at SIGHUP."`
	Cert        certCommand        `cmd:"" group:"clients" help:"Make a local certificate authority, and a certificate to serve TLS with."`

	Backup  backupCommand  `cmd:"" group:"data" help:"Save the entities and messages of a running broker in a file."`
	Restore restoreCommand `cmd:"" group:"data" help:"Put a backup into a running broker."`
	Verify  verifyCommand  `cmd:"" group:"data" help:"Check the store of a stopped broker, and salvage one that is damaged."`
	Move    moveCommand    `cmd:"" group:"data" help:"Drain a queue of any AMQP 1.0 broker into another."`

	Reset   resetCommand   `cmd:"" group:"dev" help:"Return the broker to how it started."`
	Advance advanceCommand `cmd:"" group:"dev" help:"Let time pass, so that schedules, expiries and locks fall due."`

	Version    versionCommand    `cmd:"" group:"program" help:"Print this program's version, as --version does."`
	Completion completionCommand `cmd:"" group:"program" help:"Print a script with which a shell completes commands and names."`
	Suggest    suggestCommand    `cmd:"" group:"program" hidden:""`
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
	switch args[0] {
	case "help":
		args = append(slices.Clone(args[1:]), "--help")
	case "--version":
		args = append([]string{"version"}, args[1:]...)
	}
	command, err := newParser(&commandLine{}, stdio, only(args[0])...).Parse(args)
	if err == nil {
		command.BindTo(ctx, (*context.Context)(nil))
		err = command.Run(stdio)
	}
	if err == nil {
		return 0
	}
	text, code := failure(ctx, err)
	_, _ = fmt.Fprintf(stdio.err, "jetbus: %s\n", escapeLines([]byte(withoutLogins(text, args)))) // there is nowhere else to say it
	return int(code)
}

func newParser(cli *commandLine, stdio *streams, more ...kong.Option) *kong.Kong {
	return kong.Must(cli, slices.Concat(plainValues, more, []kong.Option{
		kong.Name("jetbus"),
		kong.Description(description),
		kong.Help(printHelp),
		groupTitles,
		kong.Vars{"correlationKeys": strings.Join(definition.CorrelationKeys[:], ", ")},
		kong.PostBuild(withSettingFlags),
		kong.Writers(stdio.out, stdio.err),
		serveDefaults(),
	})...)
}

// only spares kong the reading of the other commands, which would be most of a short run.
func only(command string) []kong.Option {
	var others []string
	fields := reflect.TypeFor[commandLine]()
	for field := range fields.Fields() {
		if strings.ToLower(field.Name) != command {
			others = append(others, field.Name)
		}
	}
	if len(others) == fields.NumField() || command == "apply" || command == "suggest" { // these look at the others
		return nil
	}
	return []kong.Option{kong.IgnoreFields(`^commandLine\.(` + strings.Join(others, "|") + `)$`)}
}
