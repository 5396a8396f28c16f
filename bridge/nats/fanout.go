package nats

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/jms"
)

const (
	// A topic's new stream keeps fanOutBytes. Where there is no room for that, it
	// keeps a quarter, and so on down to minFanOutBytes.
	fanOutBytes    = 1 << 30
	minFanOutBytes = 16 << 20
	// clusterReplicas is the default on a cluster.
	clusterReplicas = 3
)

// fanOutOf returns the sink that fills a topic's stream.
func (c *Config) fanOutOf(topic string) route {
	return route{fanOut: true, Route: Route{
		From: End{Entity: jms.Address{Kind: jms.Topic, Name: topic, Subscription: fanOutSubscription}},
		To:   End{Stream: c.StreamPrefix + "_TOPIC_" + percentEncode(topic, unfitForToken), Subject: c.Prefix + ".stream." + escapeName(topic)},
	}}
}

// unfitForToken has what cannot be in the name of a stream, a consumer or a subscription.
func unfitForToken(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
}

// create makes a topic's stream. Across a leaf link, only a refusal shows that JetStream is no cluster.
func (e *streamEnd) create(ctx context.Context) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{
		Name: e.name, Subjects: []string{e.route.To.Subject}, Description: "The messages of a jetbus topic",
		MaxBytes: fanOutBytes, Replicas: cmp.Or(e.cfg.Replicas, clusterReplicas), AllowAtomicPublish: true,
	}
	if e.cfg.Replicas == 0 && !e.remote() && e.js.Conn().ConnectedClusterName() == "" {
		config.Replicas = 1
	}
	if len(e.cfg.Tags) > 0 {
		config.Placement = &jetstream.Placement{Tags: e.cfg.Tags}
	}
	for {
		stream, err := exchange(ctx, e, func(ctx context.Context) (jetstream.Stream, error) { return e.js.CreateStream(ctx, config) })
		switch code := apiCode(err); {
		case err == nil:
			e.log.Info().Str("max_bytes", humanize.IBytes(uint64(config.MaxBytes))).Int("replicas", config.Replicas).Msg("created a topic's stream")
			return stream, nil
		case (code == server.JSStreamReplicasNotSupportedErr || code == server.JSNoLimitsErr) && e.cfg.Replicas == 0 && config.Replicas > 1:
			config.Replicas, config.MaxBytes = 1, fanOutBytes
		case lacksRoom(err) && config.MaxBytes > minFanOutBytes:
			config.MaxBytes /= 4
		default:
			return nil, fmt.Errorf("cannot create the stream %s: %w", e.name, e.whyNotCreated(err, &config))
		}
	}
}

func lacksRoom(err error) bool {
	switch apiCode(err) {
	case server.JSStorageResourcesExceededErr, server.JSAccountResourcesExceededErr, server.JSInsufficientResourcesErr, server.JSStreamMaxStreamBytesExceeded:
		return true
	case server.JSClusterNoPeersErrF:
		return strings.Contains(err.Error(), "insufficient storage")
	}
	return false
}

func (e *streamEnd) whyNotCreated(err error, config *jetstream.StreamConfig) error {
	switch code := apiCode(err); {
	case lacksRoom(err) && e.cfg.Embedded:
		return fmt.Errorf("jetbus's NATS server has no room for %s: raise --nats-max-disk, or lower the max_bytes of another stream", humanize.IBytes(uint64(config.MaxBytes)))
	case lacksRoom(err):
		return fmt.Errorf("the NATS account or server has no room for %d × %s: raise the limit on its file storage, or make a smaller stream beforehand",
			config.Replicas, humanize.IBytes(uint64(config.MaxBytes)))
	case code == server.JSMaximumStreamsLimitErr:
		return fmt.Errorf("the NATS account has as many streams as it may: raise its max_streams (%w)", err)
	case code == server.JSStreamSubjectOverlapErr:
		return fmt.Errorf("another stream takes its subject %s: narrow that stream, or choose another --nats-subject-prefix", config.Subjects[0])
	case code == server.JSStreamNameExistErr || (code == server.JSClusterNoPeersErrF && (e.cfg.Embedded || strings.Contains(err.Error(), "peer offline"))):
		return unavailable(err)
	}
	return err
}
