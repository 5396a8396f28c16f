package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"jetbus/bridge/web/api"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/internal/backupfile"
)

// standardStream stands for a file's name.
const standardStream = "-"

type backupCommand struct {
	File  string `arg:"" help:"The file to write, or - for standard output. It gets every namespace, unless --namespace names one."`
	Force bool   `help:"Overwrite the file if it exists."`
	adminFlags
	outputFlags
}

// saved is a namespace in a backup.
type saved struct {
	Namespace string    `json:"namespace"`
	Taken     time.Time `json:"taken"`
	Bytes     int64     `json:"bytes"`
}

func (c *backupCommand) Run(ctx context.Context, stdio *streams) (err error) {
	var all []saved
	write := func(out io.Writer) (err error) {
		all, err = c.saveAll(ctx, out, stdio.progress())
		return err
	}
	switch {
	case c.File != standardStream:
		err = c.writeFile(write)
	case isTerminal(stdio.out):
		err = exit.Errorf(exit.Usage, "a backup is not for a terminal: name a file, or redirect the output")
	default:
		out := stdio.out
		err = interruptibly(ctx, time.Second, func() error { return write(out) })
		stdio = &streams{out: stdio.err}
	}
	if err != nil {
		return err
	}
	return c.print(stdio, all, func(r *report) {
		for _, s := range all {
			r.line("Saved the namespace %s as it was at %s (%s).", s.Namespace, s.Taken.Format(time.RFC3339), humanize.IBytes(uint64(s.Bytes)))
		}
	})
}

// writeFile gives the file its name only once it is whole and on disk.
func (c *backupCommand) writeFile(write func(io.Writer) error) error {
	if err := c.checkName(); err != nil {
		return err
	}
	dir := filepath.Dir(c.File)
	file, err := os.CreateTemp(dir, ".jetbus-backup-*")
	if err != nil {
		return exit.Errorf(exit.Usage, "cannot write %s: %w", c.File, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone if all went well
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close(), c.checkName()); err != nil {
		return fmt.Errorf("%s was not written: %w", c.File, err)
	}
	if err := os.Rename(file.Name(), c.File); err != nil {
		return err
	}
	if folder, err := os.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close() // not every system can sync a folder
	}
	return nil
}

func (c *backupCommand) checkName() error {
	switch info, err := os.Stat(c.File); {
	case errors.Is(err, fs.ErrNotExist) && c.File != "":
		return nil
	case err != nil:
		return exit.Errorf(exit.Usage, "cannot write %q: %w", c.File, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return exit.Errorf(exit.Usage, "%s is not a plain file: name one, or give - to write to standard output", c.File)
	case !c.Force:
		return exit.Errorf(exit.Conflict, "%s exists: choose another name, or add --force to overwrite it", c.File)
	}
	return nil
}

func (c *backupCommand) saveAll(ctx context.Context, out io.Writer, progress *progressLine) (all []saved, err error) {
	defer progress.clear()
	names := []string{c.Namespace}
	if c.Namespace == "" {
		if names, err = c.namespaces(ctx, "default"); err != nil {
			return nil, err
		}
	}
	file := backupfile.NewWriter(out)
	for _, name := range names {
		s, err := c.save(ctx, name, file, progress)
		if err != nil {
			return nil, fmt.Errorf("the namespace %s: %w", name, err)
		}
		all = append(all, s)
	}
	return all, file.End()
}

// save checks each frame on its way into the file.
func (c *backupCommand) save(ctx context.Context, namespace string, file *backupfile.Writer, progress *progressLine) (saved, error) {
	answer, err := c.stream(ctx, namespace, http.MethodGet, "/backup", nil)
	if err != nil {
		return saved{}, err
	}
	defer func() { _ = answer.Close() }() // it was only read
	in := backupfile.NewReader(answer)
	head, err := in.Next()
	if err != nil {
		return saved{}, err
	}
	size, err := copyNamespace(file, in, head, progress)
	return saved{head.Namespace, head.Taken, size}, err
}

// copyNamespace copies the one whose head has just been read.
func copyNamespace(to *backupfile.Writer, from *backupfile.Reader, head backupfile.Head, progress *progressLine) (int64, error) {
	if err := to.Begin(head); err != nil {
		return 0, err
	}
	return io.Copy(to, io.TeeReader(from, &meter{line: progress, head: head}))
}

// meter shows how much of a namespace has passed.
type meter struct {
	line *progressLine
	head backupfile.Head
	done int64
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	m.line.set("%s: %s of about %s", m.head.Namespace, humanize.IBytes(uint64(m.done)), humanize.IBytes(uint64(max(m.done, m.head.Bytes))))
	return len(data), nil
}

// namespaces returns all that the broker has or, to a user who may not know, those that are presumed.
// Manage allows that, so the call that comes next says which right is really lacking.
func (f *adminFlags) namespaces(ctx context.Context, presumed ...string) ([]string, error) {
	c, err := f.client()
	if err != nil {
		return nil, err
	}
	var status api.Status
	if err = c.Do(ctx, http.MethodGet, "/status", nil, &status); exit.CodeOf(err) == exit.NotAllowed {
		return presumed, nil
	}
	return status.Namespaces, err
}

// stream makes a call in the given namespace, whichever the flags name.
func (f *adminFlags) stream(ctx context.Context, namespace, method, path string, body io.Reader) (io.ReadCloser, error) {
	there := *f
	there.Namespace = namespace
	c, err := there.client()
	if err != nil {
		return nil, err
	}
	return c.Stream(ctx, method, path, body)
}
