package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A batched direct get holds up the stream's writes, so each one is kept short.
const (
	readRecords = 256
	readBytes   = 2 << 20
)

// A record that the stream has but cannot read is asked for again for a minute.
const (
	readAttempts = 240
	readPause    = 250 * time.Millisecond
)

// ErrMissing means that the journal lacks a record that was stored.
var ErrMissing = errors.New("the journal is damaged")

// Read visits the records from first to last.
func (j *Journal) Read(ctx context.Context, first, last uint64, visit func(seq uint64, record []byte) error) error {
	for next, failures := first, 0; next <= last; {
		count, err := j.readBatch(ctx, next, last, visit)
		if err == nil && count == 0 {
			failures++
			err = j.awaitReadable(ctx, next, failures)
		} else {
			next, failures = next+count, 0
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readBatch makes one request, and returns how many records it brought.
func (j *Journal) readBatch(ctx context.Context, first, last uint64, visit func(uint64, []byte) error) (count uint64, err error) {
	replies, err := j.conn.SubscribeSync(j.conn.NewInbox())
	if err != nil {
		return 0, err
	}
	defer func() { _ = replies.Unsubscribe() }() // it fails only on a closed connection
	request := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d}`, first, min(last-first+1, readRecords), readBytes)
	if err := j.conn.PublishRequest(jetstream.DefaultAPIPrefix+"DIRECT.GET."+j.name, replies.Subject, request); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, appendAttempts*j.timeout)
	defer cancel()
	for seq := first; ; seq++ {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil {
			return 0, fmt.Errorf("reading journal record %d: %w", seq, err)
		}
		// The batch ends with a status. The server also steps over a hole without a word.
		if reply.Header.Get("Status") != "" || reply.Header.Get(jetstream.SequenceHeader) != strconv.FormatUint(seq, 10) {
			return seq - first, nil
		}
		if err := visit(seq, reply.Data); err != nil {
			return 0, err
		}
	}
}

// awaitReadable tells a hole from a passing failure, such as a lack of file
// descriptors. JetStream answers "not found" to both.
func (j *Journal) awaitReadable(ctx context.Context, seq uint64, failures int) error {
	state, err := j.state(ctx, jetstream.WithDeletedDetails(true))
	switch {
	case err != nil:
		return err
	case seq < state.FirstSeq || seq > state.LastSeq || slices.Contains(state.Deleted, seq):
		return fmt.Errorf("%w at record %d: it is missing; restore the data from a backup", ErrMissing, seq)
	case failures == readAttempts:
		return fmt.Errorf("JetStream has journal record %d but cannot read it: check the disk and the limit on open files", seq)
	}
	select {
	case <-time.After(readPause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
