package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"jetbus/bridge/web/api"
)

type statusCommand struct {
	outputFlags
	adminFlags
}

// Run fails if the namespace is not being served.
func (c *statusCommand) Run(ctx context.Context, stdio *streams) error {
	broker, err := c.client()
	if err != nil {
		return err
	}
	var s api.Status
	if err := broker.Do(ctx, http.MethodGet, "/status", nil, &s); err != nil {
		return err
	}
	return c.print(stdio, s, func(r *report) {
		t := table{{"Broker", fmt.Sprintf("jetbus %s at %s", s.Version, broker.URL())}}
		if s.Dev {
			t.add("Mode", "--dev, so the store is thrown away")
		}
		if s.Node != "" {
			t.add("Node", s.Node)
		}
		if len(s.Namespaces) > 1 {
			t.add("Namespace", s.Namespace+", of "+strings.Join(s.Namespaces, ", "))
		}
		if s.User != "" {
			t.add("User", s.User)
		}
		t.add("Started", fmt.Sprintf("%s, %s ago", instant(s.Started), age(s.Started, s.Now)))
		t.add("Entities", plural(s.Queues, queueKind)+", "+plural(s.Topics, topicKind)+", "+plural(s.Subscriptions, subscriptionKind))
		t.add("Clients", plural(s.Connections, "connection")+", "+plural(s.Consumers, "consumer"))
		t.add("Messages", describeDepth(s.Depth))
		t.add("Since start", describeCounters(s.Counters))
		t.add("Disk", fmt.Sprintf("%v of %v; sends are refused at %v", size(s.DiskUsed), size(s.DiskCapacity), size(s.DiskLimit)))
		r.table("", t)
		if s.WaitingProducers > 0 {
			r.line("A full destination or disk holds back %s.", plural(s.WaitingProducers, "producer"))
		}
		if s.DeadLetters > 0 {
			r.line("See the dead letters with: jetbus dlq list")
		}
	})
}
