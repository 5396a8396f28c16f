package main

import (
	"context"
	"net/http"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms/definition"
)

// devFlags are those of the commands that only "serve --dev" obeys.
type devFlags struct {
	outputFlags
	adminFlags
}

func (f *devFlags) post(ctx context.Context, command string, in, out any) error {
	f.Namespace = "" // they apply to all
	broker, err := f.client()
	if err != nil {
		return err
	}
	if err = broker.Do(ctx, http.MethodPost, "/dev/"+command, in, out); exit.CodeOf(err) == exit.NotFound {
		return exit.Errorf(exit.NotAllowed, `%s works only on a broker that was started with "jetbus serve --dev", and the one at %s was not`, command, broker.URL())
	}
	return err
}

type resetCommand struct{ devFlags }

// Run does not ask, since such a broker keeps nothing of worth.
func (c *resetCommand) Run(ctx context.Context, stdio *streams) error {
	if err := c.post(ctx, "reset", nil, nil); err != nil {
		return err
	}
	return c.print(stdio, map[string]bool{"reset": true}, func(r *report) { r.line("The broker is as it was when it started.") })
}

type advanceCommand struct {
	By time.Duration `arg:"" name:"time" help:"How far, such as 10m or PT10M."`
	devFlags
}

// Run returns once all that fell due has happened.
func (c *advanceCommand) Run(ctx context.Context, stdio *streams) error {
	var clock api.Advanced
	by := definition.FormatDuration(c.By)
	if err := c.post(ctx, "advance", api.Advance{By: by}, &clock); err != nil {
		return err
	}
	return c.print(stdio, clock, func(r *report) { r.line("Advanced by %s.", by) })
}
