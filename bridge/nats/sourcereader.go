package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/jms"
)

const (
	// consumerLinger is how long a consumer that nobody deletes outlives its last pull.
	consumerLinger = 10 * time.Second
	// deleteLimit is how long a stop waits for its deletion.
	deleteLimit = time.Second
)

// reader is a source's consumer, for as long as none of its deliveries is lost.
//
// On a Limits stream it is a passing one that takes no acks. Any other stream lets
// go of a message only for an ack, so there it is durable, and acks what is stored.
type reader struct {
	*streamEnd
	stream   *jetstream.StreamInfo
	consumer string
	// delivered is the consumer's own count, in which a lost delivery leaves a hole.
	delivered uint64
	// last is the stream's number of the last new message.
	last uint64
	// behind says that the stream may have moved on since.
	behind bool
	// oversized says that the next message exceeds pullBytes.
	oversized bool
	// broken is why a pull was cut short, after which some deliveries may be lost.
	broken error
}

func (r *reader) durable() bool   { return r.stream.Config.Retention != jetstream.LimitsPolicy }
func (r *reader) workQueue() bool { return r.stream.Config.Retention == jetstream.WorkQueuePolicy }

// openReader reads the bookmark, and starts a consumer no later than that.
func (s *source) openReader(ctx context.Context) (*reader, error) {
	stream, err := s.lookUp(ctx)
	if err != nil {
		return nil, err
	}
	r := &reader{streamEnd: &s.streamEnd, stream: stream.CachedInfo(), behind: true}
	if s.mark, err = getBookmark(ctx, s.core, s.route.bookmarkName()); err != nil {
		return nil, err
	}
	if err := s.follow(ctx, r.stream); err != nil {
		return nil, err
	}
	if err = r.checkFilter(); err == nil && r.durable() {
		err = s.resetConsumer(ctx, r)
	} else if err == nil {
		err = r.startConsumer(ctx, s.mark)
	}
	if err != nil {
		return nil, whyNoConsumer(err)
	}
	// The consumer must be on the stream that the bookmark is for.
	if stream, err = s.lookUp(ctx); err == nil && !stream.CachedInfo().Created.Equal(r.stream.Created) {
		err = unavailable(errors.New("the stream has just been made again"))
	}
	if err != nil {
		r.close()
		return nil, err
	}
	if r.last = s.mark.Sequence; r.last == 0 {
		r.last = max(r.stream.State.FirstSeq, 1) - 1
	}
	return r, nil
}

// follow makes the bookmark one for the stream that now has the name.
func (s *source) follow(ctx context.Context, stream *jetstream.StreamInfo) error {
	created, log := jms.TimeOf(stream.Created), s.log.With().Uint64("sequence", s.mark.Sequence).Logger()
	switch {
	case s.route.SkipOld && stream.Config.Retention == jetstream.WorkQueuePolicy:
		return fmt.Errorf("the stream %s is a work queue, whose older messages nobody else would take: leave out start", s.name)
	case s.mark.Created == created:
		return nil
	case s.mark.Created == 0 && s.route.SkipOld && stream.State.Msgs > 0:
		s.mark = jms.Bookmark{Name: s.mark.Name, Created: created, Sequence: stream.State.LastSeq, Time: jms.TimeOf(stream.State.LastTime)}
		return setBookmark(ctx, s.core, s.mark)
	case restored(stream) && jms.TimeOf(stream.State.FirstTime) <= s.mark.Time:
		log.Info().Msg("the stream was restored, and the route goes on from where it was")
		s.mark.Created = created
		return setBookmark(ctx, s.core, s.mark)
	case s.mark.Created != 0:
		log.Warn().Msg("the stream was deleted and made again, so the route starts at its beginning")
	}
	return s.rewind(ctx, created)
}

func (s *source) rewind(ctx context.Context, created jms.Time) error {
	s.mark = jms.Bookmark{Name: s.mark.Name, Created: created}
	return setBookmark(ctx, s.core, s.mark)
}

// checkFilter refuses one that can match nothing. A stream that copies or renames messages can have any subject.
func (r *reader) checkFilter() error {
	config, filter := &r.stream.Config, r.route.From.Subject
	if filter == "" || config.Mirror != nil || len(config.Sources) > 0 || config.SubjectTransform != nil || takesSubject(config, filter) {
		return nil
	}
	return fmt.Errorf("the subject %s matches nothing in the stream %s, whose subjects are %q", filter, r.name, config.Subjects)
}

func takesSubject(config *jetstream.StreamConfig, subject string) bool {
	return slices.ContainsFunc(config.Subjects, func(s string) bool { return server.SubjectsCollide(s, subject) })
}

func (c *Config) consumerName(route string) string {
	return c.StreamPrefix + "_" + percentEncode(route, unfitForToken)
}

func (r *reader) consumerConfig() jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{Name: r.cfg.consumerName(r.route.Name), Description: "A jetbus route", FilterSubject: r.route.From.Subject}
}

// startConsumer starts at the bookmark's time or its sequence number, whichever
// comes first: a stream can lose its end, and a server's clock can be set back.
func (r *reader) startConsumer(ctx context.Context, mark jms.Bookmark) error {
	config := r.consumerConfig()
	config.AckPolicy, config.MemoryStorage, config.Replicas, config.InactiveThreshold = jetstream.AckNonePolicy, true, 1, consumerLinger
	if limit := r.stream.Config.ConsumerLimits.InactiveThreshold; limit > 0 {
		config.InactiveThreshold = min(consumerLinger, limit)
	}
	if mark.Sequence == 0 {
		_, err := r.createPassing(ctx, config)
		return err
	}
	config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, new(time.UnixMilli(int64(mark.Time)))
	if passed, err := r.createPassing(ctx, config); err != nil || passed <= mark.Sequence {
		return err
	}
	r.close()
	config.DeliverPolicy, config.OptStartTime, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, nil, mark.Sequence+1
	_, err := r.createPassing(ctx, config)
	return err
}

// createPassing returns the last sequence number that the new consumer will not deliver.
func (r *reader) createPassing(ctx context.Context, config jetstream.ConsumerConfig) (passed uint64, err error) {
	r.consumer = r.cfg.StreamPrefix + "_" + rand.Text()
	config.Name, config.Description = r.consumer, fmt.Sprintf("The jetbus route %.100q", r.route.Name)
	c, err := exchange(ctx, r.streamEnd, func(ctx context.Context) (jetstream.Consumer, error) { return r.js.CreateConsumer(ctx, r.name, config) })
	if err != nil {
		return 0, err
	}
	return c.CachedInfo().Delivered.Stream, nil
}

// resetConsumer has the durable consumer deliver, in order, all that it has no ack for.
func (s *source) resetConsumer(ctx context.Context, r *reader) error {
	config := r.consumerConfig()
	config.Durable, r.consumer = config.Name, config.Name
	if len(config.Name) > maxStreamName {
		return fmt.Errorf("the name of its consumer would be over %d bytes: shorten the route's", maxStreamName)
	}
	old, err := exchange(ctx, r.streamEnd, func(ctx context.Context) (jetstream.Consumer, error) { return r.js.Consumer(ctx, r.name, r.consumer) })
	missing := errors.Is(err, jetstream.ErrConsumerNotFound)
	if err != nil && !missing {
		return err
	}
	if missing || old.CachedInfo().Config.FilterSubject != config.FilterSubject {
		// Older messages of a work queue may match now, and an ack would destroy them unread.
		if r.workQueue() {
			if err := s.rewind(ctx, s.mark.Created); err != nil {
				return err
			}
		}
		_, err := exchange(ctx, r.streamEnd, func(ctx context.Context) (jetstream.Consumer, error) {
			return r.js.CreateOrUpdateConsumer(ctx, r.name, config)
		})
		if err != nil {
			return err
		}
	}
	_, err = exchange(ctx, r.streamEnd, func(ctx context.Context) (*jetstream.ConsumerResetResponse, error) {
		if r.workQueue() {
			return r.js.ResetConsumerToSequence(ctx, r.name, r.consumer, 1)
		}
		return r.js.ResetConsumer(ctx, r.name, r.consumer)
	})
	if errors.Is(err, nats.ErrNoResponders) {
		return unavailable(errors.New("its consumer has no leader, or the server is older than 2.14, which a WorkQueue or Interest stream needs"))
	}
	return err
}

func whyNoConsumer(err error) error {
	switch apiCode(err) {
	case 0:
		return err
	case server.JSMaximumConsumersLimitErr:
		return errors.New("the stream or the NATS account has as many consumers as it may: raise its max_consumers")
	case server.JSConsumerWQMultipleUnfilteredErr, server.JSConsumerWQConsumerNotUniqueErr:
		return errors.New("another consumer of the WorkQueue stream takes the same subjects, perhaps the one that this route had under an earlier name: " +
			"delete that, or give the route a subject apart")
	}
	return fmt.Errorf("cannot consume from the stream: %w", err)
}

// close deletes a passing consumer. If that fails, the server does it later.
func (r *reader) close() {
	if !r.durable() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), deleteLimit)
		defer cancel()
		_ = r.js.DeleteConsumer(ctx, r.name, r.consumer)
	}
}
