package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// leaseBytes is reserved for them, which an account may require.
const leaseBytes = 1 << 20

// ErrRevised means that a lease has changed since it was read.
var ErrRevised = errors.New("another node has written the lease")

// Leases has a value for each namespace, which is compared and set. It is a
// plain stream, since a key-value bucket would be read from any replica.
type Leases struct {
	substrate *Substrate
	name      string
}

// OpenLeases creates their stream the first time.
func (s *Substrate) OpenLeases(ctx context.Context) (*Leases, error) {
	l := &Leases{substrate: s, name: s.streams.Prefix + "_NODE_LEASES"}
	_, err := s.awaitStream(ctx, func(context.Context) (jetstream.StreamConfig, error) { return l.config(), nil })
	return l, err
}

func (l *Leases) config() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:              l.name,
		Description:       "Which jetbus node owns each namespace.",
		Subjects:          []string{l.subject("*")},
		Storage:           jetstream.FileStorage,
		MaxMsgsPerSubject: 1,
		MaxBytes:          leaseBytes,
	}
}

func (l *Leases) subject(namespace string) string { return l.substrate.subject("lease." + namespace) }

// Get returns a lease and its revision, which is zero if it was never set.
func (l *Leases) Get(ctx context.Context, namespace string) (value []byte, revision uint64, err error) {
	stored, err := l.substrate.fromLeader(ctx, l.name, server.JSApiMsgGetRequest{LastFor: l.subject(namespace)})
	if refusedWith(err, server.JSStreamNotFoundErr) {
		_, err = l.substrate.ensureStream(ctx, l.config()) // nothing of worth went with it
	}
	if stored == nil {
		return nil, 0, l.substrate.explainOutage(err)
	}
	return stored.Data, stored.Sequence, nil
}

// Set replaces a revision and returns the new one, or fails with [ErrRevised].
// After any other error the value may yet be set.
func (l *Leases) Set(ctx context.Context, namespace string, value []byte, revision uint64) (uint64, error) {
	ack, err := l.substrate.js.Publish(ctx, l.subject(namespace), value,
		jetstream.WithExpectLastSequencePerSubject(revision), jetstream.WithRetryAttempts(0))
	switch {
	case refusedWith(err, server.JSStreamWrongLastSequenceErrF):
		return 0, ErrRevised
	case err != nil:
		return 0, l.substrate.explainOutage(err)
	}
	return ack.Sequence, nil
}
