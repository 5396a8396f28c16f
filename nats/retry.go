package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

const (
	// answerTimeout is how long one request waits, and resendTimeout how long
	// where a network or a change of leader can lose it.
	answerTimeout = 10 * time.Second
	resendTimeout = 2 * time.Second
	// patience is how long a request is made again. JetStream never answers a
	// write that the disk failed, so the attempts must end.
	patience   = time.Minute
	retryPause = 100 * time.Millisecond
)

// ErrUnavailable means that JetStream could not do it now, but may later.
var ErrUnavailable = errors.New("JetStream is unavailable")

// passingErrors come from a server or a leader that is away.
var passingErrors = []error{
	ErrUnavailable, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
	nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected,
}

// passingCodes are those of a cluster that is settling.
var passingCodes = []server.ErrorIdentifier{
	server.JSClusterNotAvailErr, server.JSClusterNotActiveErr, server.JSClusterNotLeaderErr, server.JSClusterIncompleteErr,
	server.JSStreamOfflineErr, server.JSStreamTooManyRequests, server.JSStreamWrongLastSequenceConstantErr,
}

// passing reports whether a request that failed so is worth making again.
func passing(err error) bool {
	return refusedWith(err, passingCodes...) || isAny(err, passingErrors...)
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// explainOutage rewords what would mislead, and logs a lack of room at once, since all else then only waits.
func (s *Substrate) explainOutage(err error) error {
	switch {
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return nats.ErrDisconnected
	case refusedWith(err, server.JSInsufficientResourcesErr, server.JSAccountResourcesExceededErr) && s.full.Sample(zerolog.ErrorLevel):
		s.log.Error().Err(err).Msg("the storage of the NATS account or server is full, and nothing is served until it has room: purge another stream, or raise the limit")
	}
	return err
}

// persist makes a request that is safe to repeat, until it succeeds or fails
// for good. When patience runs out it fails with [ErrUnavailable].
func persist(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	for began := time.Now(); ; {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := request(attempt)
		cancel()
		switch {
		case err == nil || !passing(err):
			return err
		case time.Since(began) > patience:
			return fmt.Errorf("%w, as it is when its disk is full or failing, or too few of its servers are up: %w", ErrUnavailable, err)
		}
		if err := pause(ctx, retryPause); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
