package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/backupfile"
)

type restoreCommand struct {
	File    string `arg:"" help:"The backup, or - for standard input. Each of its namespaces is restored, unless --namespace names one."`
	Replace bool   `help:"Delete the messages that the broker holds, and the entities that the backup lacks."`
	DryRun  bool   `help:"Have the broker check the backup, and change nothing."`
	adminFlags
	outputFlags
}

// part is a namespace of a backup, and the one that it goes into.
type part struct{ from, into string }

func (c *restoreCommand) Run(ctx context.Context, stdio *streams) error {
	file, release, err := c.open(ctx, stdio)
	if err != nil {
		return err
	}
	defer release()
	progress := stdio.progress()
	all, err := c.restoreAll(ctx, file, progress)
	if progress.clear(); err != nil {
		return err
	}
	verb := "Restored"
	if c.DryRun {
		verb = "Would restore"
	}
	return c.print(stdio, all, func(r *report) {
		for _, n := range all {
			r.line("%s the namespace %s to %s: %s, %s, %s and %s.", verb, n.Namespace, n.Taken.Format(time.RFC3339),
				plural(n.Queues, "queue"), plural(n.Topics, "topic"), plural(n.Subscriptions, "subscription"), plural(n.Messages, "message"))
		}
	})
}

// open copies a pipe to a file, since all of a backup is checked before any is restored.
func (c *restoreCommand) open(ctx context.Context, stdio *streams) (_ io.ReaderAt, release func(), err error) {
	in := stdio.in
	if c.File != standardStream {
		if in, err = os.Open(c.File); err != nil {
			return nil, nil, exit.Errorf(exit.Usage, "cannot read %s: %w", c.File, errors.Unwrap(err))
		}
	}
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, func() { _ = file.Close() }, nil // it was only read
		}
	}
	if isTerminal(in) {
		return nil, nil, exit.Errorf(exit.Usage, "a backup cannot be typed: name a file, or redirect the input")
	}
	file, err := os.CreateTemp("", "jetbus-restore-*")
	if err != nil {
		return nil, nil, err
	}
	release = func() { _, _ = file.Close(), os.Remove(file.Name()) }
	err = interruptibly(ctx, 0, func() error {
		// Reading it as a backup stops at once at what is none.
		_, err := c.list(ctx, io.TeeReader(in, file), &progressLine{})
		return err
	})
	if err != nil {
		release()
	}
	return file, release, err
}

func fromStart(file io.ReaderAt) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

// list checks a whole file, and returns the names of its namespaces.
func (c *restoreCommand) list(ctx context.Context, file io.Reader, progress *progressLine) (names []string, _ error) {
	for in := backupfile.NewReader(file); ; {
		head, err := in.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		names = append(names, head.Namespace)
		head.Namespace = "checking " + head.Namespace
		for m := (&meter{line: progress, head: head}); err == nil; {
			if _, err = io.CopyN(m, in, 1<<20); ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		if !errors.Is(err, io.EOF) {
			return nil, exit.Errorf(exit.Usage, "%s: %w", c.source(), err)
		}
	}
}

func (c *restoreCommand) source() string {
	if c.File == standardStream {
		return "standard input"
	}
	return c.File
}

func (c *restoreCommand) restoreAll(ctx context.Context, file io.ReaderAt, progress *progressLine) (all []api.Restored, _ error) {
	names, err := c.list(ctx, fromStart(file), progress)
	if err != nil {
		return nil, err
	}
	parts, err := c.choose(ctx, names)
	if err != nil {
		return nil, err
	}
	// Each namespace is restored by itself, so none is before all would be taken.
	for i := 0; i < len(parts) && len(parts) > 1 && !c.DryRun; i++ {
		if _, err := c.restore(ctx, file, parts[i], true, progress); err != nil {
			return nil, fmt.Errorf("nothing was restored, because of the namespace %s: %w", parts[i].into, err)
		}
	}
	for i, p := range parts {
		restored, err := c.restore(ctx, file, p, c.DryRun, progress)
		if err != nil && i > 0 && !c.DryRun {
			return nil, fmt.Errorf("restored %s, but then the namespace %s: %w", strings.Join(names[:i], ", "), p.into, err)
		} else if err != nil {
			return nil, fmt.Errorf("the namespace %s: %w", p.into, err)
		}
		all = append(all, restored)
	}
	return all, nil
}

func (c *restoreCommand) choose(ctx context.Context, names []string) (parts []part, _ error) {
	switch {
	case slices.Contains(names, c.Namespace):
		return []part{{c.Namespace, c.Namespace}}, nil
	case c.Namespace != "" && len(names) == 1:
		return []part{{names[0], c.Namespace}}, nil
	case c.Namespace != "":
		return nil, exit.Errorf(exit.NotFound, "the backup has no namespace %s, but %s", c.Namespace, strings.Join(names, ", "))
	}
	there, err := c.namespaces(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(there, name) {
			return nil, exit.Errorf(exit.NotFound, "the backup has the namespace %s, and the broker has not: "+
				"add it to the broker's configuration, or restore one namespace with --namespace", name)
		}
		parts = append(parts, part{name, name})
	}
	return parts, nil
}

// restore sends one namespace as a file of its own.
func (c *restoreCommand) restore(ctx context.Context, file io.ReaderAt, p part, dryRun bool, progress *progressLine) (r api.Restored, _ error) {
	var sending sync.WaitGroup
	defer sending.Wait()
	body, pipe := io.Pipe()
	defer func() { _ = body.Close() }() // it never fails
	sending.Go(func() { pipe.CloseWithError(extract(pipe, fromStart(file), p.from, progress)) })

	answer, err := c.stream(ctx, p.into, http.MethodPost, fmt.Sprintf("/restore?replace=%t&dry-run=%t", c.Replace, dryRun), body)
	if errors.Is(err, context.Canceled) && !dryRun {
		return r, fmt.Errorf("interrupted; if the broker had all of the backup by then, it still restores it (%w)", err)
	} else if err != nil {
		return r, err
	}
	defer func() { _ = answer.Close() }() // it was only read
	err = json.NewDecoder(answer).Decode(&r)
	return r, err
}

func extract(out io.Writer, file io.Reader, namespace string, progress *progressLine) error {
	for from, to := backupfile.NewReader(file), backupfile.NewWriter(out); ; {
		head, err := from.Next()
		if err != nil {
			return err
		}
		if head.Namespace == namespace {
			if _, err := copyNamespace(to, from, head, progress); err != nil {
				return err
			}
			return to.End()
		}
	}
}
