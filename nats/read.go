package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A batched direct get holds up the stream's writes, so each one is kept short.
const (
	readRecords = 256
	readBytes   = 2 << 20
)

// ErrMissing means that the journal lacks a record that was stored.
var ErrMissing = errors.New("the journal is damaged")

const damageAdvice = `restore the data from a backup, or see what "jetbus verify" can salvage`

// Read visits the records from first to last.
func (j *Journal) Read(ctx context.Context, first, last uint64, visit func(seq uint64, record []byte) error) error {
	for next := first; next <= last; {
		records := j.readBatch(ctx, next, last)
		if len(records) == 0 {
			record, err := j.readOne(ctx, next)
			if err != nil {
				return err
			}
			records = append(records, record)
		}
		for _, record := range records {
			if err := visit(next, record); err != nil {
				return err
			}
			next++
		}
	}
	return nil
}

// readBatch asks any replica, and returns what that has. Records never change,
// so one that is behind or away can only give too few.
func (j *Journal) readBatch(ctx context.Context, first, last uint64) (records [][]byte) {
	conn := j.substrate.conn
	// SubscribeSync would make a channel of 512 KiB for each read.
	replies := make(chan *nats.Msg, readRecords+1)
	inbox, err := conn.ChanSubscribe(conn.NewInbox(), replies)
	if err != nil {
		return nil
	}
	defer func() { _ = inbox.Unsubscribe() }() // it fails only on a closed connection
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	inbox.SetClosedHandler(func(string) { cancel() }) // as when the connection closes
	request := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d}`, first, min(last-first+1, readRecords), readBytes)
	if conn.PublishRequest(j.substrate.api("DIRECT.GET."+j.name), inbox.Subject, request) != nil {
		return nil
	}
	for seq := first; ; seq++ {
		select {
		case reply := <-replies:
			// The batch ends with a status. The server also steps over a hole without a word.
			if reply.Header.Get("Status") != "" || reply.Header.Get(jetstream.SequenceHeader) != strconv.FormatUint(seq, 10) {
				return records
			}
			records = append(records, reply.Data)
		case <-ctx.Done():
			return records
		}
	}
}

// readOne asks the leader, which is slower but sure.
func (j *Journal) readOne(ctx context.Context, seq uint64) (record []byte, err error) {
	began := time.Now()
	err = j.persist(ctx, j.timeout, func(ctx context.Context) error {
		stored, err := j.substrate.fromLeader(ctx, j.name, server.JSApiMsgGetRequest{Seq: seq})
		switch {
		case err != nil:
			return fmt.Errorf("reading journal record %d: %w", seq, err)
		case stored == nil:
			return j.whyUnread(ctx, seq, time.Since(began))
		}
		record = stored.Data
		return nil
	})
	return record, err
}

// whyUnread tells a hole from a passing failure, such as a lack of file
// descriptors. JetStream answers "not found" to both.
func (j *Journal) whyUnread(ctx context.Context, seq uint64, waited time.Duration) error {
	state, err := j.state(ctx, jetstream.WithDeletedDetails(true))
	switch {
	case err != nil:
		return err
	case seq > state.LastSeq && j.mayBeStale(waited):
		return fmt.Errorf("%w: a leader that lacks record %d may have been deposed", ErrUnavailable, seq)
	case seq < state.FirstSeq || seq > state.LastSeq || slices.Contains(state.Deleted, seq):
		return fmt.Errorf("%w at record %d: it is missing; %s", ErrMissing, seq, damageAdvice)
	}
	return fmt.Errorf("%w: it has journal record %d but cannot read it; check the disk and the limit on open files, "+
		`and look for damage with "jetbus verify"`, ErrUnavailable, seq)
}
