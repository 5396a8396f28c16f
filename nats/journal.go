package nats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// headerRoom is the part of the server's max_payload left for the fence header.
	headerRoom = 256
	// appendAttempts is how often an unanswered record is sent. JetStream never
	// answers a write that the disk failed, so the attempts must end.
	appendAttempts = 6
	// answerTimeout is how long one request waits.
	answerTimeout = 10 * time.Second
	// purgeTimeout allows for a disk that is slow to unlink.
	purgeTimeout = 5 * time.Minute
)

// ErrFenced means that another writer has taken the journal over.
var ErrFenced = errors.New("another jetbus has taken the journal over")

// Journal is one namespace's stream. It is a durable.Journal.
type Journal struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	stream  jetstream.Stream
	name    string
	subject string
	timeout time.Duration
	witness *witness
}

// OpenJournal opens the journal of a namespace, and creates it the first time.
func (s *Substrate) OpenJournal(ctx context.Context, namespace string) (j *Journal, err error) {
	j = &Journal{conn: s.conn, js: s.js, name: s.streams.Prefix + "_" + namespace, subject: s.subject("journal." + namespace), timeout: answerTimeout}
	j.stream, err = s.ensureStream(ctx, jetstream.StreamConfig{
		Name:        j.name,
		Description: "The journal of a jetbus namespace. Only jetbus may write or purge it.",
		Subjects:    []string{j.subject},
		Storage:     jetstream.FileStorage,
		Retention:   jetstream.LimitsPolicy,
		Discard:     jetstream.DiscardNew,
		AllowDirect: true,
	})
	if err != nil {
		return nil, err
	}
	if j.witness, err = openWitness(filepath.Join(s.dir.path, j.name+".last"), j.stream.CachedInfo().State.LastSeq); err != nil {
		return nil, err
	}
	s.witnesses = append(s.witnesses, j.witness)
	return j, nil
}

// MaxRecord returns the size of the largest record.
func (j *Journal) MaxRecord() int { return int(j.conn.MaxPayload()) - headerRoom }

// Size returns the bytes that the journal took when it was opened.
func (j *Journal) Size() int64 { return int64(j.stream.CachedInfo().State.Bytes) }

// Bounds returns the numbers of the oldest and the newest record.
func (j *Journal) Bounds(ctx context.Context) (first, last uint64, err error) {
	state, err := j.state(ctx)
	return state.FirstSeq, state.LastSeq, err
}

// state asks through a handle of its own, since Info writes to the handle.
func (j *Journal) state(ctx context.Context, options ...jetstream.StreamInfoOpt) (jetstream.StreamState, error) {
	var info *jetstream.StreamInfo
	stream, err := j.js.Stream(ctx, j.name)
	if err == nil {
		info, err = stream.Info(ctx, options...)
	}
	if err != nil {
		return jetstream.StreamState{}, fmt.Errorf("asking for the state of the stream %s: %w", j.name, err)
	}
	return info.State, nil
}

// Append stores a record as number seq, or fails with [ErrFenced].
//
// The fence is the expected last sequence, and nothing else: an expected
// message id can freeze a replicated stream. It holds only while one record is
// in flight, and it makes sending a record again harmless.
func (j *Journal) Append(ctx context.Context, seq uint64, record []byte) error {
	if err := j.store(ctx, seq, record); err != nil {
		return err
	}
	j.witness.note(seq)
	return nil
}

func (j *Journal) store(ctx context.Context, seq uint64, record []byte) (err error) {
	for range appendAttempts {
		err = j.publish(ctx, seq, record)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
			if refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
				return j.checkStored(ctx, seq, record)
			}
			return err
		}
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
	}
	return fmt.Errorf("JetStream does not answer, which is what it does when the disk is full or failing: %w", err)
}

func (j *Journal) publish(ctx context.Context, seq uint64, record []byte) error {
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	_, err := j.js.Publish(ctx, j.subject, record, jetstream.WithExpectLastSequence(seq-1))
	return err
}

// checkStored tells an earlier attempt that did arrive from another writer's record.
func (j *Journal) checkStored(ctx context.Context, seq uint64, record []byte) error {
	err := j.Read(ctx, seq, seq, func(_ uint64, stored []byte) error {
		if !bytes.Equal(stored, record) {
			return ErrFenced
		}
		return nil
	})
	if errors.Is(err, ErrMissing) {
		return ErrFenced
	}
	return err
}

// Purge removes the records before the given one.
func (j *Journal) Purge(ctx context.Context, before uint64) error {
	if before <= 1 {
		return nil // to JetStream, a sequence of zero means everything
	}
	ctx, cancel := context.WithTimeout(ctx, purgeTimeout)
	defer cancel()
	return j.stream.Purge(ctx, jetstream.WithPurgeSequence(before))
}
