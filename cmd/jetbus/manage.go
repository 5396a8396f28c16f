package main

import (
	"context"
	"fmt"
	"net/http"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
	"jetbus/jms/definition"
)

// entityCommands are those of queues, of topics or of subscriptions.
type entityCommands[N naming, Create, List any] struct {
	Create Create           `cmd:"" aliases:"add" help:"Create a ${kind}."`
	List   List             `cmd:"" aliases:"ls" help:"List the ${kind}s."`
	Show   showCommand[N]   `cmd:"" aliases:"info" help:"Show its messages, settings and consumers, and why messages may be stuck."`
	Update updateCommand[N] `cmd:"" aliases:"edit" help:"Change some of its settings, and keep the rest."`
	Delete deleteCommand[N] `cmd:"" aliases:"rm" help:"Delete it, with all that it holds."`
	Purge  purgeCommand[N]  `cmd:"" help:"Remove its messages, or some of them."`
}

type (
	queueCommands        = entityCommands[queueName, createCommand[queueName], listQueuesCommand]
	topicCommands        = entityCommands[topicName, createCommand[topicName], listTopicsCommand]
	subscriptionCommands = entityCommands[subscriptionName, subscribeCommand, listSubscriptionsCommand]
)

type createCommand[N naming] struct {
	entityFlags[N]
	givenSettings
}

// Run fails if the entity exists.
func (c *createCommand[N]) Run(ctx context.Context, stdio *streams) error {
	return c.create(ctx, stdio, map[string]any{})
}

func (c *createCommand[N]) create(ctx context.Context, stdio *streams, body map[string]any) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	list, name := t.list()
	body["name"], body["settings"] = name, c.settings()
	var created api.Entity
	switch err := broker.Do(ctx, http.MethodPost, list, body, &created); {
	case admin.Exists(err) && broker.Do(ctx, http.MethodGet, t.path(), nil, nil) == nil: // and not one of another kind
		return fmt.Errorf("%w\nChange it with: jetbus %s update %s", err, t.kind(), shellWord(t.address()))
	case exit.CodeOf(err) == exit.NotFound && t.kind() == subscriptionKind:
		return fmt.Errorf("%w\nIf its topic is missing, create that with: jetbus topic create %s", err, shellWord(t.Name))
	case err != nil:
		return err
	}
	return c.print(stdio, created, func(r *report) { r.line("Created %v.", t) })
}

type subscribeCommand struct {
	createCommand[subscriptionName]
	ruleFlags
}

// Run creates the subscription and its rule in one step, so that no other message slips in between.
func (c *subscribeCommand) Run(ctx context.Context, stdio *streams) error {
	body := map[string]any{}
	if c.givesRule() {
		rule, err := c.applyTo(definition.Rule{})
		if err != nil {
			return err
		}
		body["rules"] = map[string]any{jms.DefaultRule: rule}
	}
	return c.create(ctx, stdio, body)
}

type updateCommand[N naming] struct {
	entityFlags[N]
	givenSettings
	Unset []string `placeholder:"SETTING" predictor:"setting" help:"Forget these settings, so that they are inherited again."`
}

// Run changes only the settings that were named.
func (c *updateCommand[N]) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	changes := c.settings()
	for _, key := range items(c.Unset) {
		if changes[key] != nil {
			return exit.Errorf(exit.Usage, "%s is both set and unset: leave out one", key)
		}
		changes[key] = nil
	}
	if len(changes) == 0 {
		return exit.Errorf(exit.Usage, "nothing to change: give a setting or --unset\nSee them with: jetbus %s update --help", t.kind())
	}
	var updated api.Entity
	if err := broker.Do(ctx, http.MethodPatch, t.path(), map[string]any{"settings": changes}, &updated); err != nil {
		return t.explain(ctx, broker, err)
	}
	return c.print(stdio, updated, func(r *report) {
		r.line("Updated %v.", t)
		r.settings(&updated)
	})
}

// forceFlag is embedded by each command that loses messages.
type forceFlag struct {
	Force bool `short:"f" help:"Do not ask before messages are lost."`
}

type deleteCommand[N naming] struct {
	entityFlags[N]
	forceFlag
}

// Run asks first if there are messages.
func (c *deleteCommand[N]) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	if !c.Force {
		if err := confirmDelete(ctx, stdio, broker, t); err != nil {
			return err
		}
	}
	if err := broker.Do(ctx, http.MethodDelete, t.path(), nil, nil); err != nil {
		return t.explain(ctx, broker, err)
	}
	return c.print(stdio, map[string]string{"deleted": t.address()}, func(r *report) { r.line("Deleted %v.", t) })
}

func confirmDelete(ctx context.Context, stdio *streams, broker *admin.Client, t target) error {
	messages, deadLetters, err := t.holds(ctx, broker)
	if err != nil || messages+deadLetters == 0 {
		return err
	}
	return stdio.confirm(ctx, fmt.Sprintf("delete %v with %s and %s", t, plural(messages, "message"), plural(deadLetters, "dead letter")))
}
