package main

import (
	"context"
	"fmt"
	"net/http"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
)

// work is something done to messages, in as many requests as it takes.
type work struct {
	on target
	// step ends the path of a request, and done says what became of a message.
	step, done string
	selection  api.Selection
}

func (w *work) run(ctx context.Context, stdio *streams, broker *admin.Client, output *outputFlags) error {
	total, err := w.repeat(ctx, stdio, broker)
	if err != nil {
		return err
	}
	return w.conclude(stdio, output, total)
}

// conclude reports how much was done, and fails if a message was refused, or was named by number and left.
func (w *work) conclude(stdio *streams, output *outputFlags, total api.Progress) error {
	err := output.print(stdio, total, func(r *report) {
		r.line("%s in %v.", w.tally(total), w.on)
		if total.Skipped > 0 {
			r.line("%d more stayed, held by consumers.", total.Skipped)
		}
	})
	switch named := len(w.selection.Sequences); {
	case err != nil:
		return err
	case total.Refused > 0:
		return fmt.Errorf("%d could not be %s, the first of them since %s", total.Refused, w.done, escapeControls([]byte(total.Refusal)))
	case total.Count >= named:
		return nil
	case total.Skipped > 0:
		return exit.Errorf(exit.Conflict, "a consumer holds %d of the %d named\nSee which with: jetbus %s show %s",
			total.Skipped, named, w.on.kind(), shellWord(w.on.address()))
	default:
		_, noun := w.on.messages()
		return exit.Errorf(exit.NotFound, "%v has no %s for %d of the %d sequence numbers", w.on, noun, named-total.Count, named)
	}
}

func (w *work) repeat(ctx context.Context, stdio *streams, broker *admin.Client) (total api.Progress, err error) {
	progress := stdio.progress()
	defer progress.clear()
	path, _ := w.on.messages()
	for selection := w.selection; ctx.Err() == nil; {
		// An interrupt lets the step in hand end, so that the count is exact.
		var step api.Progress
		if err := broker.Do(context.WithoutCancel(ctx), http.MethodPost, path+"/"+w.step, selection, &step); err != nil {
			if selection.Cursor == "" {
				return total, w.on.explain(ctx, broker, err)
			}
			return total, fmt.Errorf("stopped after %s; run it again for the rest: %w", w.tally(total), err)
		}
		total = total.Then(step)
		if selection.Cursor = step.Cursor; step.Cursor == "" {
			return total, nil
		}
		progress.set("%s so far", w.tally(total))
	}
	return total, fmt.Errorf("interrupted after %s; run it again for the rest", w.tally(total))
}

func (w *work) tally(total api.Progress) string {
	_, noun := w.on.messages()
	return plural(total.Count, noun) + " " + w.done
}
