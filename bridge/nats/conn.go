package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// inboxPrefix begins the bridge's inboxes. Services may commonly answer to _INBOX, and to nothing else.
func (b *bridge) inboxPrefix() string { return nats.InboxPrefix + b.cfg.Prefix }

// dial opens a NATS connection that lasts as long as the bridge. It is for use while that starts.
func (b *bridge) dial(purpose string, options ...nats.Option) (*nats.Conn, error) {
	name := b.cfg.Prefix + " " + purpose
	log := sampled(b.cfg.Log.With().Str("connection", name).Logger())
	nc, err := b.cfg.Dial(name, append(options,
		nats.CustomInboxPrefix(b.inboxPrefix()), nats.FlusherTimeout(writeLimit), nats.ReconnectOnFlusherError(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn().Err(err).Msg("NATS reports an error")
		}),
		nats.ClosedHandler(func(nc *nats.Conn) {
			b.end(fmt.Errorf("the connection %q is closed: %w", name, cmp.Or(nc.LastError(), nats.ErrConnectionClosed)))
		}),
	)...)
	switch {
	case errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrMaxAccountConnectionsExceeded):
		return nil, fmt.Errorf("cannot open the connection %q: %w", name, err)
	case err != nil:
		return nil, unavailable(err)
	}
	b.conns = append(b.conns, nc)
	return nc, nil
}

// flush returns once the server has all that was published since the last reconnection.
func flush(ctx context.Context, nc *nats.Conn) error {
	if !nc.IsConnected() {
		return unavailable(nats.ErrDisconnected)
	}
	ctx, cancel := context.WithTimeout(ctx, flushLimit)
	defer cancel()
	if err := nc.FlushWithContext(ctx); err != nil {
		return unavailable(err)
	}
	return nil
}
