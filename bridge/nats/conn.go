package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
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
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn().Err(err).Msg("a connection to NATS is lost, and with it the unconfirmed messages that were on their way")
			}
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

// publishMsg fails for a message that is too large, or else with [ErrUnavailable].
func publishMsg(nc *nats.Conn, m *nats.Msg) error {
	switch err := nc.PublishMsg(m); {
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w: the message takes about %d bytes with its headers, and the server's max_payload is %d", err, m.Size(), nc.MaxPayload())
	case err != nil:
		return unavailable(err)
	}
	return nil
}

// flush returns once the server has all that was published since the last reconnection.
func flush(ctx context.Context, nc *nats.Conn) error {
	if !nc.IsConnected() {
		return unavailable(nats.ErrDisconnected)
	}
	ctx, cancel := context.WithTimeout(ctx, replyLimit)
	defer cancel()
	if err := nc.FlushWithContext(ctx); err != nil {
		return unavailable(err)
	}
	return nil
}

// confirm runs commands, and returns once the server has carried them all out. It
// fails with [ErrUnavailable] if that is in doubt, or with the server's refusal of one.
func confirm(ctx context.Context, nc *nats.Conn, commands func() error) error {
	reconnects, earlier := nc.Stats().Reconnects, nc.LastError()
	if err := commands(); err != nil {
		return err
	}
	if err := flush(ctx, nc); err != nil {
		return err
	}
	// A refusal comes before the answer to the flush, and is a new error each time.
	switch err := nc.LastError(); {
	case nc.Stats().Reconnects != reconnects:
		return unavailable(nats.ErrConnectionReconnecting)
	case !errors.Is(err, earlier) && (errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrMaxSubscriptionsExceeded)):
		return err
	}
	return nil
}

// traceOnly returns a message that nobody gets. The server reports to the inbox where it would have gone.
func traceOnly(subject, inbox string) *nats.Msg {
	return &nats.Msg{Subject: subject, Header: nats.Header{server.MsgTraceOnly: {"true"}, server.MsgTraceDest: {inbox}}}
}

var errUnlinked = unavailable(errors.New("the link to the hub is down"))

// checkLink fails while a leaf node is without its hub. It then takes messages, and drops them.
func (b *bridge) checkLink() error {
	if b.cfg.Linked != nil && !b.cfg.Linked() {
		return errUnlinked
	}
	return nil
}
