package nats

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A batched direct get holds up the stream's writes, so each one is kept short.
const (
	readRecords = 256
	readBytes   = 2 << 20
)

// The statuses of a direct get.
const (
	statusEndOfBatch = "204"
	statusNotFound   = "404"
)

// ErrMissing means that the journal has a hole.
var ErrMissing = errors.New("the journal is damaged")

// Read visits the records from first to last.
func (j *Journal) Read(ctx context.Context, first, last uint64, visit func(seq uint64, record []byte) error) error {
	replies, err := j.conn.SubscribeSync(j.conn.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = replies.Unsubscribe() }() // it fails only on a closed connection
	for next := first; next <= last; {
		if next, err = j.readBatch(ctx, replies, next, last, visit); err != nil {
			return err
		}
	}
	return nil
}

// readBatch makes one request, and returns the first record that it did not get.
func (j *Journal) readBatch(ctx context.Context, replies *nats.Subscription, next, last uint64, visit func(uint64, []byte) error) (uint64, error) {
	request := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d}`, next, min(last-next+1, readRecords), readBytes)
	if err := j.conn.PublishRequest(jetstream.DefaultAPIPrefix+"DIRECT.GET."+j.name, replies.Subject, request); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, appendAttempts*j.timeout)
	defer cancel()
	for ; ; next++ {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil {
			return 0, fmt.Errorf("reading journal record %d: %w", next, err)
		}
		switch status := reply.Header.Get("Status"); {
		case status == statusEndOfBatch:
			return next, nil
		case status != "" && status != statusNotFound:
			return 0, fmt.Errorf("reading journal record %d: JetStream answers %s %s", next, status, reply.Header.Get("Description"))
		case reply.Header.Get(jetstream.SequenceHeader) != strconv.FormatUint(next, 10):
			// The server steps over a hole without a word.
			return 0, fmt.Errorf("%w at record %d: it is missing; restore the data from a backup", ErrMissing, next)
		}
		if err := visit(next, reply.Data); err != nil {
			return 0, err
		}
	}
}
