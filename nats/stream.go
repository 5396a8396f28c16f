package nats

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// ensureStream returns the stream that want describes, and creates it the first time.
func (s *Substrate) ensureStream(ctx context.Context, want jetstream.StreamConfig) (jetstream.Stream, error) {
	want.Replicas = s.streams.Replicas
	stream, err := s.js.CreateOrUpdateStream(ctx, want)
	if err != nil {
		return nil, fmt.Errorf("opening the stream %s: %w", want.Name, err)
	}
	return stream, nil
}
