package main

import (
	"strings"

	"github.com/alecthomas/kong"
)

var groupTitles = kong.Groups{
	"broker": "The broker:", "messages": "Messages:", "entities": "Queues and topics:", "clients": "Clients:",
	"data": "Moving data:", "dev": `For tests, against "serve --dev":`, "program": "This program:",
}

const description = `A message broker for JMS, Azure Service Bus, AMQP 1.0 and STOMP clients, on NATS JetStream.

Is a message stuck? Start with "jetbus queue show NAME".`

// printHelp lists one level of commands, and names the aliases of only the one that was asked about.
func printHelp(options kong.HelpOptions, command *kong.Context) error {
	options.Compact, options.NoExpandSubcommands, options.WrapUpperBound = true, true, 120
	if selected := command.Selected(); selected != nil {
		if len(selected.Aliases) > 0 {
			selected.Help += ` Also called "` + strings.Join(selected.Aliases, `" or "`) + `".`
		}
		for node := selected; node != nil; node = node.Parent {
			node.Aliases, node.Group = nil, nil
		}
		for _, child := range selected.Children {
			child.Aliases = nil
		}
	}
	return kong.DefaultHelpPrinter(options, command)
}

// helpHint names the help of a command whose words were not understood, or were too few.
func helpHint(mistake *kong.ParseError) string {
	if mistake.Context == nil || (mistake.Context.Error == nil && !strings.HasPrefix(mistake.Error(), "expected ")) {
		return ""
	}
	path := "--help"
	for node := mistake.Context.Selected(); node != nil && node.Parent != nil; node = node.Parent {
		path = node.Name + " " + path
	}
	return "\nSee: jetbus " + path
}
