package main

import (
	"context"
	"fmt"
	"net/http"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
)

type connectionCommands struct {
	List  listConnectionsCommand `cmd:"" default:"withargs" aliases:"ls" help:"List the clients, with the locks that each holds. This is the default."`
	Close closeConnectionCommand `cmd:"" help:"Drop a client, which frees the messages that it holds."`
}

type listConnectionsCommand struct {
	outputFlags
	adminFlags
}

// Run lists every connection of the namespace.
func (c *listConnectionsCommand) Run(ctx context.Context, stdio *streams) error {
	broker, err := c.client()
	if err != nil {
		return err
	}
	connections, err := admin.List[api.Connection](ctx, broker, "/connections")
	if err != nil {
		return err
	}
	now, err := brokerTime(ctx, broker)
	if err != nil {
		return err
	}
	return c.print(stdio, connections, func(r *report) {
		if len(connections) == 0 {
			r.line("No client is connected.")
			return
		}
		t := table{{"ID", "PROTOCOL", "FROM", "USER", "AGE", "PRODUCERS", "CONSUMERS", "LOCKS", "TRANSACTIONS", "CLIENT ID"}}
		for _, k := range connections {
			t.add(k.ID, k.Protocol, orDash(k.Remote), orDash(k.User), age(k.Opened, now), k.Producers, k.Consumers, k.Locks, k.Transactions, orDash(k.ClientID))
		}
		r.table("", t)
	})
}

type closeConnectionCommand struct {
	ID uint `arg:"" help:"The connection, as the list has it."`
	outputFlags
	adminFlags
}

// Run does not keep the client from connecting again.
func (c *closeConnectionCommand) Run(ctx context.Context, stdio *streams) error {
	broker, err := c.client()
	if err != nil {
		return err
	}
	if err := broker.Do(ctx, http.MethodDelete, admin.Path("connections", fmt.Sprint(c.ID)), nil, nil); exit.CodeOf(err) == exit.NotFound {
		return fmt.Errorf("%w\nSee what there is with: jetbus connections", err)
	} else if err != nil {
		return err
	}
	return c.print(stdio, map[string]uint{"closed": c.ID}, func(r *report) { r.line("Closed connection %d.", c.ID) })
}
