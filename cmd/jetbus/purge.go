package main

import (
	"context"
	"fmt"

	"jetbus/bridge/web/api"
)

type purgeCommand[N naming] struct {
	entityFlags[N]
	selectionFlags
	forceFlag
}

// Run asks first if there are messages.
func (c *purgeCommand[N]) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.open()
	if err != nil {
		return err
	}
	w := work{on: t, step: "purge", done: "purged", selection: c.selection()}
	if !c.Force {
		held, deadLetters, err := t.holds(ctx, broker)
		if err != nil {
			return err
		}
		if t.DeadLetter {
			held = deadLetters
		}
		if held == 0 { // and one that comes just now is not lost unasked
			return w.conclude(stdio, &c.outputFlags, api.Progress{})
		}
		if err := stdio.confirm(ctx, c.describePurge(t, held)); err != nil {
			return err
		}
	}
	return w.run(ctx, stdio, broker, &c.outputFlags)
}

func (f *selectionFlags) describePurge(t target, held int) string {
	_, noun := t.messages()
	switch all := fmt.Sprintf("the %s in %v", plural(held, noun), t); {
	case f.Selector != "":
		return "remove what matches the selector among " + all
	case f.Sequence != nil:
		return fmt.Sprintf("remove %d of %s", len(f.selection().Sequences), all)
	default:
		return "remove " + all
	}
}
