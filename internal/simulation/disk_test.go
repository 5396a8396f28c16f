package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"jetbus/internal/memjournal"
)

// disk is one owner's way to the journal. Each of its steps waits until the simulation lets it happen.
type disk struct {
	*memjournal.Journal

	mu      sync.Mutex
	waiting []*step
	// claimed says that the owner has stored a record, and refused that the journal has failed one of its steps.
	claimed, refused bool
}

// The kinds of step.
const (
	appending = "append"
	purging   = "purge"
	reading   = "read"
)

type step struct {
	kind   string
	record uint64
	// reply lets the step take effect. An error in it is all that the owner then hears.
	reply chan error
}

var errReplyLost = errors.New("the journal's reply is lost")

func (d *disk) Append(ctx context.Context, seq uint64, record []byte) error {
	return d.take(ctx, appending, seq, func() error { return d.Journal.Append(ctx, seq, record) })
}

func (d *disk) Purge(ctx context.Context, before uint64) error {
	return d.take(ctx, purging, before, func() error { return d.Journal.Purge(ctx, before) })
}

func (d *disk) Read(ctx context.Context, first, last uint64, visit func(uint64, []byte) error) error {
	return d.take(ctx, reading, first, func() error { return d.Journal.Read(ctx, first, last, visit) })
}

func (d *disk) take(ctx context.Context, kind string, record uint64, effect func() error) error {
	s := &step{kind, record, make(chan error, 1)}
	d.mu.Lock()
	d.waiting = append(d.waiting, s)
	d.mu.Unlock()
	var lost, err error
	select {
	case lost = <-s.reply:
		err = effect()
	case <-ctx.Done():
		lost = ctx.Err()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting = slices.DeleteFunc(d.waiting, func(other *step) bool { return other == s })
	d.claimed, d.refused = d.claimed || kind == appending && cmp.Or(lost, err) == nil, d.refused || err != nil
	return cmp.Or(lost, err)
}

// steps returns those that wait, in an order that owes nothing to the scheduler.
func (d *disk) steps() []*step {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedFunc(slices.Values(d.waiting), func(a, b *step) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.record, b.record))
	})
}

func (d *disk) reads() bool {
	return slices.ContainsFunc(d.steps(), func(s *step) bool { return s.kind == reading })
}
