package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/textfile"
	"jetbus/jms/definition"
)

const definitionsPath = "/definitions"

type applyCommand struct {
	File   string `arg:"" help:"What export prints, or a server's configuration. With -, standard input."`
	DryRun bool   `help:"Show the difference, and change nothing."`
	Prune  bool   `help:"Also delete what the file does not list, with its messages."`
	forceFlag
	outputFlags
	adminFlags
}

// application is the part of a file that is applied.
type application struct {
	configFile
	*section
	// path leads to the section.
	path []string
}

func (c *applyCommand) Run(ctx context.Context, command *kong.Context, stdio *streams) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	a, err := c.read(ctx, command, stdio)
	if err != nil {
		return exit.With(exit.Usage, c.inFile(err))
	}
	if passed := a.passedOver(); len(passed) > 0 {
		_, _ = fmt.Fprintf(stdio.err, "jetbus: passed over %s\n", escapeControls([]byte(strings.Join(passed, "; ")))) // only a note
	}
	if c.Prune && !c.DryRun && !c.Force {
		if err := c.confirm(ctx, client, a, stdio); err != nil {
			return err
		}
	}
	done, err := c.post(ctx, client, a, c.DryRun)
	if err != nil {
		return err
	}
	return c.print(stdio, done, func(r *report) { done.describe(r, c.DryRun) })
}

func (c *applyCommand) inFile(err error) error {
	if c.File == "-" {
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", c.File, err)
}

func (c *applyCommand) text(ctx context.Context, stdio *streams) ([]byte, error) {
	if c.File != "-" {
		return textfile.Read(c.File, maxTextSize)
	}
	var text []byte
	if err := interruptibly(ctx, 0, func() (err error) { text, err = textfile.Decode(stdio.in, maxTextSize); return err }); err != nil {
		return nil, err
	}
	return text, nil
}

func (c *applyCommand) read(ctx context.Context, command *kong.Context, stdio *streams) (*application, error) {
	text, err := c.text(ctx, stdio)
	if err != nil {
		return nil, err
	}
	commands := command.Model.Children
	serve := commands[slices.IndexFunc(commands, func(n *kong.Node) bool { return n.Name == "serve" })]
	a := new(application)
	if a.configFile, err = parseConfig(text, serve.Flags); err != nil {
		return nil, err
	}
	if a.section = &a.top; len(a.namespaces) > 0 && c.Namespace != "" && c.Namespace != "default" {
		a.section, a.path = a.namespaces[c.Namespace], []string{namespacesKey, c.Namespace}
	}
	switch {
	case a.section == nil:
		return nil, a.at(fmt.Errorf("it lists namespaces, but not %.100q", c.Namespace), namespacesKey)
	case c.Prune && !a.lists: // such as the output of a command that failed
		return nil, errors.New(`it has no queues, topics or patterns, so --prune would delete everything; if that is meant, write "queues: {}"`)
	case c.Prune && a.path == nil && a.flags["entities"] != "":
		return nil, a.at(errors.New(`--prune would delete what the file named by entities lists; prune with a file from "jetbus export"`), "entities")
	}
	return a, nil
}

// passedOver says what the file has that is not applied.
func (a *application) passedOver() (parts []string) {
	keys := slices.Sorted(maps.Keys(a.flags))
	if len(a.routes) > 0 {
		keys = append(keys, routesKey)
	}
	if len(a.Streams) > 0 {
		keys = append(keys, definition.StreamKey)
	}
	if len(keys) > 0 {
		parts = append(parts, "what only jetbus serve reads: "+strings.Join(keys, ", "))
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(a.namespaces)), func(name string) bool { return a.namespaces[name] == a.section })
	if a.path != nil && a.top.lists {
		others = slices.Insert(others, 0, "default")
	}
	if len(others) > 0 {
		parts = append(parts, "the other namespaces, which --namespace picks: "+strings.Join(others, ", "))
	}
	return parts
}

// confirm asks before messages are dropped.
func (c *applyCommand) confirm(ctx context.Context, client *admin.Client, a *application, stdio *streams) error {
	planned, err := c.post(ctx, client, a, true)
	if err != nil || planned.dropped() == 0 {
		return err
	}
	return stdio.confirm(ctx, fmt.Sprintf("drop %s, in what --dry-run shows as deleted", plural(planned.dropped(), "message")))
}

func (c *applyCommand) post(ctx context.Context, client *admin.Client, a *application, dryRun bool) (*changes, error) {
	result := new(changes)
	err := client.Do(ctx, http.MethodPost, fmt.Sprintf("%s?dry-run=%t&prune=%t", definitionsPath, dryRun, c.Prune), a.Document, result)
	if refusal, ok := errors.AsType[*admin.Error](err); ok && len(refusal.Body.Path) > 0 {
		err = c.inFile(a.at(err, slices.Concat(a.path, refusal.Body.Path)...))
	}
	return result, err
}
