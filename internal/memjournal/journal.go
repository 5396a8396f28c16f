// Package memjournal is a journal in memory that a test can stall, crash and damage.
package memjournal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ErrCrashed is what a journal answers once it has crashed.
var ErrCrashed = errors.New("the journal crashed")

// Journal is a durable.Journal.
type Journal struct {
	// Latency is how long an append takes. On a fake clock it lets every other
	// goroutine run first, as a real disk would.
	Latency   time.Duration
	maxRecord int

	mu      sync.Mutex
	first   uint64
	records [][]byte
	// stepsLeft counts the appends and purges before a crash, if it is not negative.
	stepsLeft int
	crashed   bool
	// stalled is not nil while appends wait, and is closed to let them go.
	stalled chan struct{}
}

// New returns an empty journal.
func New(maxRecord int) *Journal { return &Journal{maxRecord: maxRecord, first: 1, stepsLeft: -1} }

// Clone returns the records as a restart would find them.
func (j *Journal) Clone() *Journal {
	j.mu.Lock()
	defer j.mu.Unlock()
	return &Journal{Latency: j.Latency, maxRecord: j.maxRecord, first: j.first, records: slices.Clone(j.records), stepsLeft: -1}
}

// CrashAfter lets so many more appends and purges succeed. The one after them
// takes effect but fails, as if its answer were lost, and so does nothing later.
func (j *Journal) CrashAfter(steps int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stepsLeft = steps
}

// Stall makes appends wait, unstored, until resume is called.
func (j *Journal) Stall() (resume func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	stalled := make(chan struct{})
	j.stalled = stalled
	return sync.OnceFunc(func() { close(stalled) })
}

// Edit replaces a record with what edit makes of a copy. Nil leaves a hole.
func (j *Journal) Edit(seq uint64, edit func(record []byte) []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.records[seq-j.first] = edit(slices.Clone(j.records[seq-j.first]))
}

// Size returns the bytes of the records.
func (j *Journal) Size() (size int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, record := range j.records {
		size += int64(len(record))
	}
	return size
}

// MaxRecord returns the size of the largest record.
func (j *Journal) MaxRecord() int { return j.maxRecord }

// Bounds returns the numbers of the oldest and the newest record.
func (j *Journal) Bounds(context.Context) (first, last uint64, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.first, j.next() - 1, nil
}

func (j *Journal) next() uint64 { return j.first + uint64(len(j.records)) }

// Append stores a record as number seq.
func (j *Journal) Append(ctx context.Context, seq uint64, record []byte) error {
	j.mu.Lock()
	stalled := j.stalled
	j.mu.Unlock()
	if stalled != nil {
		select {
		case <-stalled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	time.Sleep(j.Latency)
	return j.step(func() error {
		switch {
		case seq != j.next():
			return fmt.Errorf("fenced: record %d is next, not %d", j.next(), seq)
		case len(record) > j.maxRecord:
			return fmt.Errorf("a record of %d bytes is over the limit of %d", len(record), j.maxRecord)
		}
		j.records = append(j.records, slices.Clone(record))
		return nil
	})
}

// Purge removes the records before the given one.
func (j *Journal) Purge(_ context.Context, before uint64) error {
	return j.step(func() error {
		if before > j.first {
			j.records = slices.Delete(j.records, 0, int(before-j.first))
			j.first = before
		}
		return nil
	})
}

func (j *Journal) step(change func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.crashed {
		return ErrCrashed
	}
	err := change()
	if j.crashed = j.stepsLeft == 0; j.crashed {
		return ErrCrashed
	}
	j.stepsLeft--
	return err
}

// Read visits the records from first to last.
func (j *Journal) Read(_ context.Context, first, last uint64, visit func(seq uint64, record []byte) error) error {
	for seq := first; seq <= last; seq++ {
		record := j.record(seq)
		if record == nil {
			return fmt.Errorf("record %d is missing", seq)
		}
		if err := visit(seq, record); err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) record(seq uint64) []byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	if seq < j.first || seq >= j.next() {
		return nil
	}
	return j.records[seq-j.first]
}
