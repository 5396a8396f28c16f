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
	for len(outcomes) < len(batch) {
		run, refusal := s.nextRun(batch[len(outcomes):])
		more, err := s.publishRun(ctx, run)
		if outcomes = append(outcomes, more...); err != nil {
			return outcomes, err
		}
		if refusal != nil {
			outcomes = append(outcomes, undeliverable(s.route.From.Entity, refusal))
		}
	}
	return outcomes, nil
}

// nextRun returns the first messages, which may go as one batch, and why the one after them can never go, if that is so.
func (s *sink) nextRun(batch []jms.Delivery) (run []*nats.Msg, refusal error) {
	for i := range batch {
		m, err := s.messageOf(&batch[i])
		switch {
		case err != nil:
			return run, err
		case s.warm && s.checkSize(m, batchHeaders) == nil:
			run = append(run, m)
		case i == 0:
			return []*nats.Msg{m}, nil
		default:
			return run, nil
		}
	}
	return run, nil
}

// messageOf fails for a message that the stream can never take.
func (s *sink) messageOf(d *jms.Delivery) (*nats.Msg, error) {
	m, err := s.natsMsgOf(d, s.route.From.Entity, s.route.To.Subject)
	if err != nil {
		return nil, err
	}
	m.Header.Set(nats.MsgIdHdr, s.idPrefix+strconv.FormatUint(d.Sequence, 10))
	m.Header.Set(nats.ExpectedStreamHdr, s.name)
	return m, s.checkSize(m, 0)
}

// checkSize does not leave it to the stream, which takes a message over its max_bytes for a
// reason to wait, or drops all that it has.
func (s *sink) checkSize(m *nats.Msg, extra int) error {
	config, size := &s.stream.Config, int64(m.Size()-len(m.Subject)+extra)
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
	if len(run) >= minAtomic && s.stream.Config.AllowAtomicPublish {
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

// publish does not go on where a frozen process left off: the next owner may have sent it all long ago.
func (s *sink) publish(ctx context.Context, m *nats.Msg) error {
	if err := s.core.CheckLease(); err != nil {
		return err
	}
	ack, err := exchange(ctx, &s.streamEnd, func(ctx context.Context) (*jetstream.PubAck, error) {
		return s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
	})
	switch {
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("no stream answers on the subject %s", m.Subject)
	case err != nil:
		return fmt.Errorf("the stream takes no message now: %w", err)
	}
	s.done, s.warm = max(s.done, ack.Sequence), true
	return nil
}
