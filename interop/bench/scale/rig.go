//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"jetbus/interop/internal/machine"
	"jetbus/interop/internal/server"
)

// rig is what one run of a trial works with. As in a test, its first failure ends the run.
type rig struct {
	ctx     context.Context
	out     io.Writer
	dir     string
	servers []*server.Server
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// measure runs a trial, and leaves neither a broker nor its data behind.
func measure(ctx context.Context, out io.Writer, parent string, t trial, size int) (figures []figure, err error) {
	fmt.Fprintf(out, "\n%s, size %d\n", t.name, size)
	r := &rig{ctx: ctx, out: out}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			defer panic(cause)
		}
		for _, s := range r.servers {
			if s.Running() {
				err = errors.Join(err, s.Stop())
			}
		}
		err = errors.Join(err, os.RemoveAll(r.dir))
	}()
	r.dir = must(os.MkdirTemp(parent, t.name))
	figures = t.run(r, size)
	for _, f := range figures {
		fmt.Fprintf(out, "  %s: %s\n", f.name, f)
	}
	return figures, nil
}

func (r *rig) newStore() string { return must(os.MkdirTemp(r.dir, "store")) }

// start runs a broker with its default settings.
func (r *rig) start(store string) *server.Server {
	check(r.ctx.Err())
	s := must(server.Start(store, append(strings.Fields(*serveFlags), "--log-format=json")...))
	if r.servers = append(r.servers, s); *serveFlags != "" {
		fmt.Fprintln(r.out, "  serving at", s.HTTP)
	}
	return s
}

func peakMiB(s *server.Server) float64 {
	return float64(must(machine.PeakResident(s.Pid()))) / (1 << 20)
}
