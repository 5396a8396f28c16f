package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/jms"
)

const (
	// minAtomic is the fewest messages for which an atomic batch is worth its extra writes.
	minAtomic = 8
	// batchHeaders is at least what they add to a message.
	batchHeaders = 128
	// maxStored is what a file store takes. recordOverhead is what it adds to a message and its subject.
	maxStored      = 32 << 20
	recordOverhead = 34
)

// publishAll keeps one message, or one atomic batch, in flight: with more, a later
// one could be stored though an earlier one was lost. It returns the outcomes up to a failure.
func (s *sink) publishAll(ctx context.Context, batch []jms.Delivery) (outcomes []jms.Outcome, _ error) {
	// run has the messages before the next one that have no outcome yet, and are not published.
	var run []*nats.Msg
	flush := func() error {
		more, err := s.publishRun(ctx, run)
		outcomes, run = append(outcomes, more...), nil
		return err
	}
	for i := range batch {
		id := s.idOf(&batch[i])
		m, refusal := s.messageOf(&batch[i], id)
		sequence, found := s.found[id]
		// After a failure one message goes alone, so that a full stream is not sent a batch at each attempt.
		alone := found || refusal != nil || s.checkSize(m, batchHeaders) != nil || (i == 0 && !s.warm)
		if !alone {
			run = append(run, m)
			continue
		}
		if err := flush(); err != nil {
			return outcomes, err
		}
		switch {
		case found:
			delete(s.found, id)
			outcomes, s.done = append(outcomes, jms.Outcome{Action: jms.Complete}), max(s.done, sequence)
		case refusal != nil:
			outcomes = append(outcomes, undeliverable(s.route.From.Entity, refusal))
		default:
			run = append(run, m)
			if err := flush(); err != nil {
				return outcomes, err
			}
		}
	}
	err := flush()
	return outcomes, err
}

// messageOf fails for a message that the stream can never take.
func (s *sink) messageOf(d *jms.Delivery, id string) (*nats.Msg, error) {
	m, err := s.natsMsgOf(d, s.route.From.Entity, s.route.To.Subject)
	if err != nil {
		return nil, err
	}
	m.Header.Set(nats.MsgIdHdr, id)
	m.Header.Set(nats.ExpectedStreamHdr, s.name)
	return m, s.checkSize(m, 0)
}

// checkSize does not leave it to the stream, which takes a message over its max_bytes for a
// reason to wait, or drops all that it has.
func (s *sink) checkSize(m *nats.Msg, extra int) error {
	config, size := &s.stream.CachedInfo().Config, int64(m.Size()-len(m.Subject)+extra)
	record := size + int64(len(m.Subject)) + recordOverhead
	tooLarge := func(limit int64, name string) error {
		return jms.Errorf(jms.TooLarge, "the message takes %d bytes with its headers, and %s is %d", size, name, limit)
	}
	switch maxPayload := s.js.Conn().MaxPayload(); {
	case size > maxPayload:
		return tooLarge(maxPayload, "the server's max_payload")
	case config.MaxMsgSize > 0 && size > int64(config.MaxMsgSize):
		return tooLarge(int64(config.MaxMsgSize), "the stream's max_msg_size")
	case config.MaxBytes > 0 && record >= config.MaxBytes:
		return tooLarge(config.MaxBytes, "the stream's max_bytes")
	case record > maxStored:
		return tooLarge(maxStored, "JetStream's limit")
	}
	return nil
}

// publishRun falls back on single messages if a batch is refused. That shows which is to blame, or a duplicate.
func (s *sink) publishRun(ctx context.Context, run []*nats.Msg) (outcomes []jms.Outcome, _ error) {
	if len(run) >= minAtomic && s.stream.CachedInfo().Config.AllowAtomicPublish {
		if err := s.publishAtomically(ctx, run); err == nil {
			return make([]jms.Outcome, len(run)), nil // the zero outcome completes
		} else if apiCode(err) == 0 {
			return nil, err
		}
	}
	for _, m := range run {
		switch err := s.publish(ctx, m); apiCode(err) {
		case server.JSStreamMessageExceedsMaximumErr, server.JSStreamHeaderExceedsMaximumErr:
			outcomes = append(outcomes, undeliverable(s.route.From.Entity, jms.Errorf(jms.TooLarge, "%v", err)))
		default:
			if err != nil {
				return outcomes, err
			}
			outcomes = append(outcomes, jms.Outcome{Action: jms.Complete})
		}
	}
	return outcomes, nil
}

func (s *sink) publishAtomically(ctx context.Context, run []*nats.Msg) (err error) {
	id := rand.Text()
	for i := 0; i < len(run) && err == nil; i++ {
		m := &nats.Msg{Subject: run[i].Subject, Header: maps.Clone(run[i].Header), Data: run[i].Data}
		m.Header.Set(server.JSBatchId, id)
		m.Header.Set(server.JSBatchSeq, strconv.Itoa(i+1))
		if i < len(run)-1 {
			err = publishMsg(s.js.Conn(), m)
		} else {
			m.Header.Set(server.JSBatchCommit, "1")
			err = s.publish(ctx, m)
		}
	}
	return err
}

func (s *sink) publish(ctx context.Context, m *nats.Msg) error {
	ack, err := exchange(ctx, &s.streamEnd, func(ctx context.Context) (*jetstream.PubAck, error) {
		return s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
	})
	switch {
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("no stream answers on the subject %s", m.Subject)
	case err != nil:
		return fmt.Errorf("the stream takes no message now: %w", err)
	}
	s.done = max(s.done, ack.Sequence)
	return nil
}
