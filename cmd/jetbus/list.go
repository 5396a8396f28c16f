package main

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
)

// listFlags are what every list of entities has.
type listFlags struct {
	Search string `placeholder:"TEXT" help:"Only those with this in their name, in any case."`
	outputFlags
	adminFlags
}

type listQueuesCommand struct{ listFlags }

// Run lists every queue.
func (c *listQueuesCommand) Run(ctx context.Context, stdio *streams) error {
	return c.list(ctx, stdio, queueKind, "/queues")
}

type listTopicsCommand struct{ listFlags }

// Run lists every topic.
func (c *listTopicsCommand) Run(ctx context.Context, stdio *streams) error {
	return c.list(ctx, stdio, topicKind, "/topics")
}

type listSubscriptionsCommand struct {
	Topic string `arg:"" optional:"" predictor:"topic" help:"Only those of this topic."`
	listFlags
}

// Run lists the subscriptions of one topic, or of all.
func (c *listSubscriptionsCommand) Run(ctx context.Context, stdio *streams) error {
	if c.Topic == "" {
		return c.list(ctx, stdio, subscriptionKind, "/subscriptions")
	}
	topic, err := topicName{c.Topic}.target()
	if err != nil {
		return err
	}
	return c.list(ctx, stdio, subscriptionKind, topic.path("subscriptions"))
}

func (f *listFlags) list(ctx context.Context, stdio *streams, kind, path string) error {
	broker, err := f.client()
	if err != nil {
		return err
	}
	entities, err := listAll(ctx, broker, f.Search, path)
	if err != nil {
		return err
	}
	now, err := brokerTime(ctx, broker)
	if err != nil {
		return err
	}
	return f.print(stdio, entities, func(r *report) {
		switch {
		case len(entities) > 0 && kind == topicKind:
			r.table("", topicTable(entities))
		case len(entities) > 0:
			r.table("", depthTable(entities, now))
		case f.Search != "":
			r.line("No %s has %q in its name.", kind, f.Search)
		default:
			r.line(`There are no %ss. Make one with "jetbus %[1]s create".`, kind)
		}
	})
}

// topicTable has no depth, since a topic's messages wait in its subscriptions.
func topicTable(topics []api.Entity) table {
	t := table{{"NAME", "SUBSCRIPTIONS", "NON-DURABLE", "PUBLISHED", "SCHEDULED", "SIZE"}}
	for _, e := range topics {
		t.add(e.Name, e.Subscriptions, e.Consumers, e.Counters.Enqueued, e.Scheduled, size(e.Bytes))
	}
	return t
}

func depthTable(entities []api.Entity, now time.Time) table {
	t := table{{"NAME", "READY", "LOCKED", "DEFERRED", "SCHEDULED", "DEAD", "SIZE", "OLDEST", "CONSUMERS"}}
	for _, e := range entities {
		t.add(targetOf(&e).address(), e.Ready, e.Locked, e.Deferred, e.Scheduled, e.DeadLetters, size(e.Bytes), age(e.Oldest, now), e.Consumers)
	}
	return t
}

// brokerTime is what ages are counted to, since this machine's clock may differ from the broker's.
// A user who may not read the status gets this machine's.
func brokerTime(ctx context.Context, broker *admin.Client) (time.Time, error) {
	var status api.Status
	err := broker.Do(ctx, http.MethodGet, "/status", nil, &status)
	if exit.CodeOf(err) == exit.NotAllowed {
		return time.Now(), nil
	}
	return status.Now, err
}

// listAll joins several lists of entities.
func listAll(ctx context.Context, broker *admin.Client, search string, paths ...string) ([]api.Entity, error) {
	all := []api.Entity{}
	for _, path := range paths {
		if search != "" {
			path += "?search=" + url.QueryEscape(search)
		}
		entities, err := admin.List[api.Entity](ctx, broker, path)
		if err != nil {
			return nil, err
		}
		all = append(all, entities...)
	}
	return all, nil
}
