package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// clusterReplicas is the default on a cluster.
const clusterReplicas = 3

// awaitStream is ensureStream that waits for a leader, however long that takes. Without
// one, any replica answers for the stream, from a copy that may be behind.
func (s *Substrate) awaitStream(ctx context.Context, want func(context.Context) (jetstream.StreamConfig, error)) (stream jetstream.Stream, err error) {
	waiting := s.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: answerTimeout})
	for began := time.Now(); ; {
		config, err := want(ctx)
		if err == nil {
			stream, err = s.ensureStream(ctx, config)
		}
		if err == nil {
			err = checkLeader(stream.CachedInfo())
		}
		// An embedded cluster's flags have been checked, so it can only lack nodes.
		if forming := s.server != nil && s.shared; err == nil || !forming && !passing(err) {
			return stream, err
		}
		if time.Since(began) > 2*resendTimeout {
			waiting.Warn().Err(err).Msg("waiting for JetStream: a new stream needs a server for each replica, and an old one most of them")
		}
		if err := pause(ctx, retryPause); err != nil {
			return nil, err
		}
	}
}

func checkLeader(info *jetstream.StreamInfo) error {
	if info.Cluster != nil && info.Cluster.Leader == "" {
		return fmt.Errorf("%w: the stream %s has no leader", ErrUnavailable, info.Config.Name)
	}
	return nil
}

// ensureStream returns the stream that want describes, and creates it the first time. One that
// exists is left as it is, but for what a flag asks: its maker may have chosen, and jetbus may have no right.
func (s *Substrate) ensureStream(ctx context.Context, want jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := s.lookUp(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = s.create(ctx, want)
	}
	if err == nil {
		err = checkStream(stream.CachedInfo().Config, want, s.conn.MaxPayload())
	}
	if err == nil {
		stream, err = s.update(ctx, stream)
	}
	if err == nil && s.server == nil {
		err = s.checkPermissions(ctx, want)
	}
	if err != nil {
		return nil, fmt.Errorf("the stream %s: %w", want.Name, err)
	}
	if info := stream.CachedInfo(); info.Cluster != nil && s.server == nil {
		s.single.Store(!inCluster(info.Cluster.Name, info.Cluster.Leader))
		if s.isJournal(want) {
			s.warnOfRisks(ctx, info)
		}
	}
	return stream, nil
}

// inCluster allows for a lone server with a leaf link, which names a cluster after itself.
func inCluster(cluster, server string) bool { return cluster != "" && cluster != server }

// replicas is the number for a new stream. Beyond a leaf link, JetStream counts as a cluster until a stream shows otherwise.
func (s *Substrate) replicas() int {
	if s.single.Load() {
		return cmp.Or(s.streams.Replicas, 1)
	}
	return cmp.Or(s.streams.Replicas, s.streams.usual, clusterReplicas)
}

func (s *Substrate) isJournal(config jetstream.StreamConfig) bool {
	return strings.HasPrefix(config.Subjects[0], s.subject("journal."))
}

func (s *Substrate) lookUp(ctx context.Context, name string) (jetstream.Stream, error) {
	return ask(ctx, s, func(ctx context.Context) (jetstream.Stream, error) { return s.js.Stream(ctx, name) })
}

// create falls back on one replica where the default of three is not to be had at all.
func (s *Substrate) create(ctx context.Context, want jetstream.StreamConfig) (jetstream.Stream, error) {
	want.Replicas = s.replicas()
	if len(s.streams.Tags) > 0 {
		want.Placement = &jetstream.Placement{Tags: s.streams.Tags}
	}
	for {
		stream, err := ask(ctx, s, func(ctx context.Context) (jetstream.Stream, error) { return s.js.CreateStream(ctx, want) })
		switch code := errorCode(err); {
		case err == nil && stream.CachedInfo().Cluster == nil:
			return s.lookUp(ctx, want.Name) // a lone server names itself only there
		case code == 0:
			return stream, err
		case (code == server.JSStreamReplicasNotSupportedErr || code == server.JSNoLimitsErr) && s.streams.Replicas == 0 && want.Replicas > 1:
			want.Replicas = 1
		default:
			if stream, missing := s.lookUp(ctx, want.Name); missing == nil {
				return stream, nil // another node was first
			}
			return nil, explain(err, want)
		}
	}
}

// update applies --nats-replicas, --nats-tag and --max-disk.
func (s *Substrate) update(ctx context.Context, stream jetstream.Stream) (jetstream.Stream, error) {
	info := stream.CachedInfo()
	config, flags := info.Config, []string(nil)
	if s.streams.Replicas != 0 && s.streams.Replicas != config.Replicas {
		config.Replicas, flags = s.streams.Replicas, append(flags, "--nats-replicas")
	}
	placement := *cmp.Or(config.Placement, &jetstream.Placement{})
	if tags := s.streams.Tags; len(tags) > 0 && !slices.Equal(slices.Sorted(slices.Values(tags)), slices.Sorted(slices.Values(placement.Tags))) {
		placement.Tags = tags
		config.Placement, flags = &placement, append(flags, "--nats-tag")
	}
	if size := s.sizes.askedFor(config.Name); size != 0 && size != config.MaxBytes {
		// JetStream drops the oldest records to fit, and another node may be appending meanwhile.
		if (config.MaxBytes <= 0 || size < config.MaxBytes) && int64(info.State.Bytes) > size/2 {
			return nil, fmt.Errorf("it holds %s, and may be cut down to %s only while it holds less than half of that: raise --max-disk, or leave it out",
				humanize.IBytes(info.State.Bytes), humanize.IBytes(uint64(size)))
		}
		config.MaxBytes, flags = size, append(flags, "--max-disk")
	}
	if flags == nil {
		return stream, nil
	}
	stream, err := ask(ctx, s, func(ctx context.Context) (jetstream.Stream, error) { return s.js.UpdateStream(ctx, config) })
	if err != nil {
		return nil, fmt.Errorf("changing it to match %s: %w", strings.Join(flags, " and "), explain(err, config))
	}
	s.log.Info().Str("stream", config.Name).Strs("flags", flags).Msg("changed a stream to match")
	return stream, nil
}

// errorCode returns zero unless JetStream has refused.
func errorCode(err error) server.ErrorIdentifier {
	if refused, ok := errors.AsType[*jetstream.APIError](err); ok {
		return server.ErrorIdentifier(refused.ErrorCode)
	}
	return 0
}

// explain says what to do about a refused configuration.
func explain(err error, config jetstream.StreamConfig) error {
	size := humanize.IBytes(uint64(max(config.MaxBytes, 0)))
	switch errorCode(err) {
	case server.JSStreamNameExistErr:
		return fmt.Errorf("%w: another node is creating it", ErrUnavailable)
	case server.JSStreamSubjectOverlapErr:
		return fmt.Errorf("another stream takes its subject %s: narrow that stream, or choose another --nats-stream-prefix", config.Subjects[0])
	case server.JSMaximumStreamsLimitErr:
		return errors.New("the NATS account has as many streams as it may: raise its max_streams; jetbus needs one for each namespace and one more")
	case server.JSStorageResourcesExceededErr, server.JSAccountResourcesExceededErr, server.JSInsufficientResourcesErr:
		return fmt.Errorf("the NATS account or server has no room for %d × %s: lower --max-disk, or raise the limit on its file storage", config.Replicas, size)
	case server.JSStreamMaxStreamBytesExceeded:
		return fmt.Errorf("the NATS account allows no stream of %s: lower --max-disk, or raise its disk_max_stream_bytes", size)
	case server.JSNoLimitsErr:
		return fmt.Errorf("the NATS account has no tier R%d: change --nats-replicas", config.Replicas)
	case server.JSStreamReplicasNotSupportedErr:
		return fmt.Errorf("the NATS server is not in a cluster, so it cannot keep %d replicas: leave out --nats-replicas", config.Replicas)
	case server.JSClusterNoPeersErrF:
		err = fmt.Errorf("the NATS cluster has too few servers for %d replicas of %s (%w): check --nats-replicas, --nats-tag and --max-disk", config.Replicas, size, err)
		if strings.Contains(err.Error(), "peer offline") {
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	return err
}
