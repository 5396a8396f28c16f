package nats

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// headerRoom is the part of a message left for the fence header, and for what a read adds.
	headerRoom = 1024
	// maxMessage holds where a server would take more, since a record is read whole.
	maxMessage = 1 << 20
)

// ErrFenced means that another writer has taken the journal over.
var ErrFenced = errors.New("another jetbus has taken the journal over")

// Journal is one namespace's stream. It is a durable.Journal.
type Journal struct {
	substrate *Substrate
	stream    jetstream.Stream
	name      string
	subject   string
	timeout   time.Duration
	witness   *witness
	capacity  int64
	shares    int
	blocks    blocks
}

// OpenJournal opens the journal of a namespace, and creates it the first time.
// It gets one of the shares of maxDisk or, if that is zero, of what there is.
func (s *Substrate) OpenJournal(ctx context.Context, namespace string, maxDisk int64, shares int) (j *Journal, err error) {
	j = &Journal{substrate: s, name: s.streams.Prefix + "_" + namespace, subject: s.subject("journal." + namespace), timeout: answerTimeout, shares: shares}
	if j.blocks = s.blocksOf(j.name); s.shared {
		j.timeout = resendTimeout
	}
	want := jetstream.StreamConfig{
		Name:        j.name,
		Description: "The journal of a jetbus namespace. Only jetbus may write or purge it.",
		Subjects:    []string{j.subject},
		Storage:     jetstream.FileStorage,
		Retention:   jetstream.LimitsPolicy,
		Discard:     jetstream.DiscardNew,
		AllowDirect: true,
	}
	j.stream, err = s.awaitStream(ctx, func(ctx context.Context) (_ jetstream.StreamConfig, err error) {
		if s.server == nil {
			want.MaxBytes, err = s.journalLimit(ctx, j.name, maxDisk, shares)
		}
		return want, err
	})
	if err != nil {
		return nil, err
	}
	info := j.stream.CachedInfo()
	s.warnOfLostReplicas(info)
	if j.capacity, err = s.capacity(int64(info.State.Bytes), cmp.Or(max(info.Config.MaxBytes, 0), want.MaxBytes), maxDisk, shares); err != nil {
		return nil, err
	}
	if j.witness, err = openWitness(filepath.Join(s.dir.path, j.name+witnessSuffix)); err != nil {
		return nil, err
	}
	s.witnesses = append(s.witnesses, j.witness)
	return j, j.dropSpool()
}

// persist takes few failures as final. A connection can break in many ways, and a
// shared server that refuses may be stopping, or have its room used up by others.
func (j *Journal) persist(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	ctx, cancel := j.substrate.WhileWritable(ctx)
	defer cancel()
	err := persist(ctx, timeout, func(ctx context.Context) error {
		err := j.substrate.explainOutage(request(ctx))
		refusedAlone := errorCode(err) != 0 && !j.substrate.shared
		if err == nil || passing(err) || refusedAlone || isAny(err, ErrFenced, ErrMissing, context.Canceled, nats.ErrConnectionClosed) {
			return err
		}
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	})
	if err != nil {
		return cmp.Or(j.substrate.DiskFailure(), err)
	}
	return nil
}

// MaxRecord returns the size of the largest record.
func (j *Journal) MaxRecord() int {
	payload := j.substrate.conn.MaxPayload()
	if j.substrate.server == nil {
		// A leader returns a record in base64, and a leaf link hangs up on more than max_payload.
		payload = payload / 4 * 3
	}
	return int(min(payload, maxMessage)) - headerRoom
}

// Bounds returns the numbers of the oldest and the newest record.
func (j *Journal) Bounds(ctx context.Context) (first, last uint64, err error) {
	began := time.Now()
	err = j.persist(ctx, patience, func(ctx context.Context) error {
		state, err := j.state(ctx)
		if err != nil {
			return err
		}
		first, last = state.FirstSeq, state.LastSeq
		if err = j.witness.check(last); err != nil && j.mayBeStale(time.Since(began)) {
			return ErrUnavailable
		}
		return err
	})
	return first, last, err
}

// state asks through a handle of its own, since Info writes to the handle.
func (j *Journal) state(ctx context.Context, options ...jetstream.StreamInfoOpt) (state jetstream.StreamState, err error) {
	began := time.Now()
	err = j.persist(ctx, j.timeout, func(ctx context.Context) error {
		stream, err := j.substrate.js.Stream(ctx, j.name)
		if err == nil && len(options) > 0 {
			_, err = stream.Info(ctx, options...)
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) && !j.mayBeStale(time.Since(began)) {
			return fmt.Errorf("%w: its stream has been deleted; restore it from a backup", ErrMissing)
		} else if err != nil {
			return err
		}
		state = stream.CachedInfo().State
		return checkLeader(stream.CachedInfo())
	})
	if err != nil {
		return state, fmt.Errorf("asking for the state of the stream %s: %w", j.name, err)
	}
	return state, nil
}

// Append stores a record as number seq, or fails with [ErrFenced].
//
// The fence is the expected last sequence, and nothing else: an expected
// message id can freeze a replicated stream. It holds only while one record is
// in flight, and it makes sending a record again harmless.
func (j *Journal) Append(ctx context.Context, seq uint64, record []byte) error {
	began := time.Now()
	err := j.persist(ctx, j.timeout, func(ctx context.Context) error {
		_, err := j.substrate.js.Publish(ctx, j.subject, record, jetstream.WithExpectLastSequence(seq-1), jetstream.WithRetryAttempts(0))
		if refusedWith(err, server.JSStreamWrongLastSequenceErrF) {
			return j.checkStored(ctx, seq, record, time.Since(began))
		}
		return err
	})
	if err == nil {
		j.witness.note(seq)
	}
	return err
}

// checkStored tells an earlier attempt that did arrive from another writer's record.
func (j *Journal) checkStored(ctx context.Context, seq uint64, record []byte, waited time.Duration) error {
	stored, err := j.substrate.fromLeader(ctx, j.name, server.JSApiMsgGetRequest{Seq: seq})
	switch {
	case err != nil:
		return err
	case stored != nil && bytes.Equal(stored.Data, record):
		return nil
	case stored != nil:
		return ErrFenced
	}
	state, err := j.state(ctx)
	switch {
	case err != nil:
		return err
	case state.FirstSeq > seq || state.LastSeq < seq-1 && !j.mayBeStale(waited):
		return ErrFenced
	}
	// A leader checks the fence against what it has proposed, which may be this very record.
	return fmt.Errorf("%w: record %d has not reached a quorum", ErrUnavailable, seq)
}

// mayBeStale reports whether a journal that seems too short is worth asking
// for again: a leader that was deposed answers too, until it notices.
func (j *Journal) mayBeStale(waited time.Duration) bool {
	return j.substrate.shared && waited < answerTimeout
}

// Purge removes the records before the given one, but may leave up to a block of them to the next.
func (j *Journal) Purge(ctx context.Context, before uint64) error {
	for {
		cut, held := j.blocks.hold(before)
		err := j.purge(ctx, cut)
		for _, block := range held {
			block.Close()
		}
		if err != nil || len(held) < maxHeldBlocks || cut == before {
			return err
		}
	}
}

func (j *Journal) purge(ctx context.Context, before uint64) error {
	if before <= 1 {
		return nil // to JetStream, a sequence of zero means everything
	}
	return j.persist(ctx, answerTimeout, func(ctx context.Context) error {
		return j.stream.Purge(ctx, jetstream.WithPurgeSequence(before))
	})
}
