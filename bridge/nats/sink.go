package nats

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// sinkIdle is the rest after which a sink looks at its stream again, and has nothing in doubt.
const sinkIdle = time.Second

// sink moves the messages of a queue or subscription to a stream, once and in order.
//
// A message is in doubt from when it is published until its completion is stored.
// The stream knows a repeat by its id, but only within its duplicate window. So
// the sink keeps a bookmark before all that is in doubt, and after a failure or a
// restart it first reads the stream from there, and completes what it finds.
type sink struct {
	streamEnd
	identity uint64
	stream   *jetstream.StreamInfo
	// idPrefix stands for the entity, in this life of it.
	idPrefix string
	// mark is the bookmark as it is stored, and done is how far it may move once the last batch is settled.
	mark jms.Bookmark
	done uint64
	// warm is false from a failure until a message has gone alone, so that a full stream is not sent a batch at each attempt.
	warm bool
	// active is when the sink last had to do with its stream.
	active time.Time
}

func (e streamEnd) startSink(ctx context.Context) (err error) {
	s := &sink{streamEnd: e}
	if len(s.name) > maxStreamName {
		return fmt.Errorf("the name of the stream would be over %d bytes: shorten the topic's", maxStreamName)
	}
	if s.identity, err = identity(ctx, s.core); err != nil {
		return err
	}
	if s.mark, err = getBookmark(ctx, s.core, s.route.bookmarkName()); err != nil {
		return err
	}
	s.done = s.mark.Sequence
	if err := s.unlessAway(s.check(ctx)); err != nil {
		return err
	}
	return s.startOutlet(ctx, outlet{from: s.route.From.Entity, log: s.log, ready: s.ready, deliver: s.deliver})
}

// check finds the mistakes that stop a start.
func (s *sink) check(ctx context.Context) error {
	if err := s.refresh(ctx); err != nil {
		return err
	}
	if _, err := s.nextAfter(ctx, s.stream.State.LastSeq); err != nil {
		return err
	}
	return s.probe(ctx, traceOnly(s.route.To.Subject, s.js.Conn().NewInbox()))
}

// refresh looks the stream up, and makes a topic's own if that is missing.
func (s *sink) refresh(ctx context.Context) error {
	stream, err := s.lookUp(ctx)
	if errors.Is(err, errNoStream) && s.route.fanOut {
		if s.mark.Created != 0 {
			s.log.Warn().Msg("a topic's stream has vanished, and is made again")
		}
		stream, err = s.create(ctx)
	}
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	if err := s.checkStream(&info.Config); err != nil {
		return fmt.Errorf("the stream %s %w", s.name, err)
	}
	s.stream = info
	created := jms.TimeOf(info.Created)
	switch {
	case s.mark.Created == 0:
		s.done = info.State.LastSeq
	case s.mark.Created != created && !restored(info):
		s.done = 0
	default:
		s.done = min(s.done, info.State.LastSeq)
	}
	if s.mark.Created == created {
		return nil
	}
	return s.moveBookmark(ctx, created)
}

// checkStream also fills in the subject, if the route has none.
func (s *sink) checkStream(config *jetstream.StreamConfig) error {
	to := &s.route.To
	if to.Subject == "" && len(config.Subjects) == 1 && checkOwnSubject(config.Subjects[0], false) == nil {
		to.Subject = config.Subjects[0]
	}
	switch {
	case config.Mirror != nil || config.Sealed || config.AllowMsgCounter:
		return errors.New("is a mirror, a counter or sealed, so it takes no messages")
	case config.NoAck:
		return errors.New("has no_ack, so it would never say that it has a message")
	case to.Subject == "":
		return fmt.Errorf("has the subjects %q: give the route the one to publish to", config.Subjects)
	case !takesSubject(config, to.Subject):
		return fmt.Errorf("does not take the subject %s, but %q", to.Subject, config.Subjects)
	}
	return nil
}

func (s *sink) moveBookmark(ctx context.Context, created jms.Time) error {
	mark := jms.Bookmark{Name: s.mark.Name, Created: created, Sequence: s.done}
	if mark == s.mark {
		return nil
	}
	err := setBookmark(ctx, s.core, mark)
	if err == nil {
		s.mark = mark
	}
	return err
}

// ready runs before the sink takes messages, at first and after each failure. From
// here on the entity is the one that it identifies, since a deletion closes the consumer.
func (s *sink) ready(c *consumer) (err error) {
	if s.idPrefix, err = s.identify(s.ctx); err != nil {
		return err
	}
	if err := s.refresh(s.ctx); err != nil {
		return err
	}
	found, err := s.search(s.ctx)
	if err != nil {
		return err
	}
	if _, err := call(s.ctx, s.core, broker.DeleteSequences{Link: c.link, Sequences: found}); err != nil {
		return err
	}
	s.done, s.warm, s.active = s.stream.State.LastSeq, false, time.Now()
	return nil
}

// identify returns what makes a message's sequence number an id that no other message has, on any broker.
func (s *sink) identify(ctx context.Context) (string, error) {
	from := s.route.From.Entity
	d, err := describe(ctx, s.core, jms.Address{Kind: from.Kind, Name: from.Name, Subscription: from.Subscription})
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %d %d %s", s.identity, d.Created, from.Kind, from))
	return fmt.Sprintf("%x-", digest[:12]), nil
}

// deliver moves the bookmark first, since the outlet has by now settled the last batch.
func (s *sink) deliver(batch []jms.Delivery) ([]jms.Outcome, error) {
	if time.Since(s.active) > sinkIdle {
		if err := s.refresh(s.ctx); err != nil {
			return nil, err
		}
		s.done = s.stream.State.LastSeq
	}
	if err := s.moveBookmark(s.ctx, s.mark.Created); err != nil {
		return nil, err
	}
	outcomes, err := s.publishAll(s.ctx, batch)
	s.active = time.Now()
	return outcomes, err
}
