package nats

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/jms"
)

const (
	// maxSearch is how many messages on its subject a sink reads to find those in doubt.
	maxSearch = 10_000
	// sinkIdle is the rest after which a sink looks at its stream again, and has nothing in doubt.
	sinkIdle = time.Second
)

// sink moves the messages of a queue or subscription to a stream, once and in order.
//
// A message is in doubt from when it is published until its completion is stored.
// The stream knows a repeat by its id, but only within its duplicate window. So
// the sink keeps a bookmark before all that is in doubt, and after a failure or a
// restart it first reads the stream from there.
type sink struct {
	streamEnd
	identity uint64
	stream   jetstream.Stream
	// idPrefix stands for the entity, in this life of it.
	idPrefix string
	// mark is the bookmark as it is stored, and done is how far it may move once the last batch is settled.
	mark jms.Bookmark
	done uint64
	// searched is how far the stream has been read, and found has the ids that were there, with their numbers.
	searched uint64
	found    map[string]uint64
	// warm says that the last batch went through, and active is when.
	warm   bool
	active time.Time
}

func (e streamEnd) startSink(ctx context.Context) (err error) {
	s := &sink{streamEnd: e, found: map[string]uint64{}}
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
	if err := s.refresh(ctx); err != nil {
		return err
	}
	if err := s.checkPermissions(ctx); err != nil {
		return err
	}
	return s.startOutlet(ctx, outlet{from: s.route.From.Entity, log: s.log, ready: s.ready, deliver: s.deliver})
}

// checkPermissions publishes a message that is only traced, so neither the stream nor a subscriber gets it.
func (s *sink) checkPermissions(ctx context.Context) error {
	if _, err := s.nextAfter(ctx, s.stream.CachedInfo().State.LastSeq); err != nil {
		return err
	}
	return s.probe(ctx, &nats.Msg{Subject: s.route.To.Subject, Header: nats.Header{
		server.MsgTraceOnly: {"true"}, server.MsgTraceDest: {s.js.Conn().NewInbox()},
	}})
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
	s.stream = stream
	created := jms.TimeOf(info.Created)
	switch {
	case s.mark.Created == 0:
		s.done = info.State.LastSeq
	case s.mark.Created != created:
		s.done, s.searched = 0, 0
		clear(s.found)
	default:
		s.done, s.searched = min(s.done, info.State.LastSeq), min(s.searched, info.State.LastSeq)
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

// ready runs before the sink takes messages, at first and after each failure.
func (s *sink) ready() (err error) {
	s.warm = false
	if s.idPrefix, err = s.identify(s.ctx); jms.CodeOf(err) == jms.NotFound && isOwnSubscription(s.route.From.Entity) {
		err = ensureSubscription(s.ctx, s.core, s.route.From.Entity)
	}
	// An entity that was deleted may be made again on first use, and is then identified at the next attempt.
	if err != nil && jms.CodeOf(err) != jms.NotFound {
		return err
	}
	if err := s.refresh(s.ctx); err != nil {
		return err
	}
	defer func() { s.active = time.Now() }()
	return s.search(s.ctx)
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

func (s *sink) idOf(d *jms.Delivery) string { return s.idPrefix + strconv.FormatUint(d.Sequence, 10) }

// search finds the sink's messages that the stream has after the bookmark.
func (s *sink) search(ctx context.Context) error {
	last := s.stream.CachedInfo().State.LastSeq
	s.searched = max(s.searched, s.done)
	for left := maxSearch; left > 0 && s.searched < last && s.idPrefix != ""; left-- {
		m, err := s.nextAfter(ctx, s.searched)
		if err != nil {
			return err
		} else if m == nil {
			break
		}
		if id := m.Header.Get(nats.MsgIdHdr); strings.HasPrefix(id, s.idPrefix) {
			s.found[id] = m.Sequence
		}
		s.searched = m.Sequence
	}
	s.searched = max(s.searched, last)
	return nil
}

// nextAfter returns the next message on the sink's subject, or nil.
func (s *sink) nextAfter(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	subject := s.route.To.Subject
	if s.stream.CachedInfo().Config.SubjectTransform != nil {
		subject = ">"
	}
	m, err := exchange(ctx, &s.streamEnd, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.stream.GetMsg(ctx, sequence+1, jetstream.WithGetMsgSubject(subject))
	})
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return nil, nil
	case errors.Is(err, nats.ErrNoResponders):
		return nil, unavailable(err)
	}
	return m, err
}

// deliver moves the bookmark first, since the outlet has by now settled the last batch.
func (s *sink) deliver(batch []jms.Delivery) ([]jms.Outcome, error) {
	if !s.warm {
		// From here on, the entity's deletion would close the outlet's consumer.
		if prefix, err := s.identify(s.ctx); err != nil {
			return nil, err
		} else if prefix != s.idPrefix {
			return nil, fmt.Errorf("%q has just been made again", s.route.From.Entity)
		}
	}
	if time.Since(s.active) > sinkIdle {
		if err := s.refresh(s.ctx); err != nil {
			return nil, err
		}
		s.done = s.stream.CachedInfo().State.LastSeq
	}
	if err := s.moveBookmark(s.ctx, s.mark.Created); err != nil {
		return nil, err
	}
	outcomes, err := s.publishAll(s.ctx, batch)
	s.warm, s.active = err == nil, time.Now()
	return outcomes, err
}
