package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
)

type dlqCommands struct {
	List     listDeadLettersCommand        `cmd:"" aliases:"ls" help:"List where there are dead letters, or those of one queue or subscription with their reasons."`
	Resubmit resubmitCommand               `cmd:"" help:"Return dead letters to their own queue or subscription, with their delivery counts reset."`
	Purge    purgeCommand[deadLettersName] `cmd:"" help:"Remove dead letters for good."`
	Add      deadLetterCommand             `cmd:"" help:"Move stuck messages to the dead-letter queue."`
}

// deadLettersName means the dead letters, with or without /$DeadLetterQueue.
type deadLettersName struct{ holderName }

func (n deadLettersName) target() (target, error) {
	t, err := n.holderName.target()
	t.DeadLetter = true
	return t, err
}

// How much of a body a list of dead letters has.
const (
	bodyInTable size = 40
	bodyInJSON  size = 64 << 10
)

type listDeadLettersCommand struct {
	Address string `arg:"" optional:"" predictor:"holder" help:"A queue, or a subscription as TOPIC::NAME or TOPIC/Subscriptions/NAME."`
	browseFlags
	Count int `placeholder:"N" help:"List up to this many (default: all)."`
	outputFlags
	adminFlags
}

// Run lists entities or messages.
func (c *listDeadLettersCommand) Run(ctx context.Context, stdio *streams) error {
	broker, err := c.client()
	if err != nil {
		return err
	}
	if c.Address != "" {
		return c.listMessages(ctx, stdio, broker)
	}
	if c.browseFlags != (browseFlags{}) || c.Count != 0 {
		return exit.Errorf(exit.Usage, "--selector, --from and --count need a queue or subscription: name one")
	}
	all, err := listAll(ctx, broker, "", "/queues", "/subscriptions")
	if err != nil {
		return err
	}
	holders := slices.DeleteFunc(slices.Clone(all), func(e api.Entity) bool { return e.DeadLetters == 0 })
	return c.print(stdio, holders, func(r *report) {
		t := table{{"NAME", "KIND", "DEAD"}}
		for _, e := range holders {
			t.add(targetOf(&e).address(), e.Kind, e.DeadLetters)
		}
		if len(holders) > 0 {
			r.table("", t)
			r.line("See why with: jetbus dlq list NAME")
		} else {
			r.line("No dead-letter queue has a message.")
		}
		r.forwarded(all)
	})
}

func (c *listDeadLettersCommand) listMessages(ctx context.Context, stdio *streams, broker *admin.Client) error {
	t, err := deadLettersName{holderName{c.Address}}.target()
	if err != nil {
		return err
	}
	b := browsing{browseFlags: c.browseFlags, in: t, limit: c.Count, maxBody: bodyInTable}
	if c.JSON {
		b.maxBody = bodyInJSON
	}
	return b.print(ctx, stdio, broker, c.JSON, func(r *report, page []api.Message) {
		if r.table("", deadLetterTable(page)); b.found > 0 { // the heading only sets the widths
			_, r.text, _ = bytes.Cut(r.text, []byte{'\n'})
		}
	}, func(r *report) {
		if b.found > 0 {
			r.line("See them whole with: jetbus peek %s", shellWord(jms.Address(t).String()))
		}
		b.conclude(r)
		if e, err := t.get(ctx, broker); err == nil { // which a user who may only listen is refused
			r.forwarded([]api.Entity{e})
		}
	})
}

// forwarded says where else the dead letters of these entities are.
func (r *report) forwarded(entities []api.Entity) {
	targets := map[string]bool{}
	for _, e := range entities {
		if to, ok := e.Effective["forward-dead-letters-to"].(string); ok && to != "off" {
			targets[to] = true
		}
	}
	for _, to := range slices.Sorted(maps.Keys(targets)) {
		r.line("Dead letters are forwarded to %q. See those with: jetbus peek %s", to, shellWord(to))
	}
}

func deadLetterTable(messages []api.Message) table {
	t := table{{"SEQUENCE", "ENQUEUED", "REASON", "BODY", "DESCRIPTION"}}
	for _, m := range messages {
		properties := map[string]any{jms.ReasonProperty: "-", jms.DescriptionProperty: "-"}
		_ = json.Unmarshal(m.Properties, &properties) // there may be none
		body := bodyText(&m)
		if m.Truncated {
			body += "..."
		}
		t.add(m.Sequence, instant(m.Enqueued), fmt.Sprint(properties[jms.ReasonProperty]), orDash(body), fmt.Sprint(properties[jms.DescriptionProperty]))
	}
	return t
}

type resubmitCommand struct {
	entityFlags[deadLettersName]
	selectionFlags
	Forwarded bool `help:"The queue is one to which dead letters are forwarded, such as ActiveMQ.DLQ. Return its messages to where they died."`
}

// Run loses nothing, so it does not ask.
func (c *resubmitCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.open()
	if err != nil {
		return err
	}
	t.DeadLetter = !c.Forwarded
	w := work{on: t, step: "resubmit", done: "resubmitted", selection: c.selection()}
	return w.run(ctx, stdio, broker, &c.outputFlags)
}

type deadLetterCommand struct {
	entityFlags[holderName]
	selectionFlags
	All    bool   `xor:"selection" help:"Every message."`
	Reason string `placeholder:"TEXT" help:"What each one's DeadLetterReason will say."`
}

// Run needs to be told which messages, since it is seldom all.
func (c *deadLetterCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.open()
	switch {
	case err != nil:
		return err
	case t.DeadLetter:
		return exit.Errorf(exit.Usage, "those are dead letters already: name the %s that they are to leave", t.kind())
	case !c.All && c.Selector == "" && c.Sequence == nil:
		return exit.Errorf(exit.Usage, "say which messages, with --sequence, --selector or --all\nSee them with: jetbus peek %s", shellWord(t.address()))
	}
	w := work{on: t, step: "dead-letter", done: "dead-lettered", selection: c.selection()}
	w.selection.Reason = c.Reason
	return w.run(ctx, stdio, broker, &c.outputFlags)
}
