package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// watchInterval is how soon a request notices that it will get no answer.
const watchInterval = 50 * time.Millisecond

// streamEnd is a route's way to its stream.
type streamEnd struct {
	*bridge
	route route
	js    jetstream.JetStream
	// api begins the subjects of JetStream's API.
	api  string
	name string
	log  zerolog.Logger
}

// watch returns a context for one exchange with JetStream. It ends as soon as
// no answer can come: the connection is lost, or the server has denied a
// permission, which it reports apart from the request.
func (e *streamEnd) watch(ctx context.Context) (context.Context, context.CancelFunc) {
	nc := e.js.Conn()
	reconnects, earlier := nc.Stats().Reconnects, nc.LastError()
	ctx, cancel := context.WithCancelCause(ctx)
	ctx, stop := context.WithTimeoutCause(ctx, replyLimit, unavailable(fmt.Errorf("JetStream has not answered for %v", replyLimit)))
	var look func()
	look = func() {
		switch err := nc.LastError(); {
		case ctx.Err() != nil:
		case !nc.IsConnected() || nc.Stats().Reconnects != reconnects:
			cancel(unavailable(nats.ErrDisconnected))
		case !errors.Is(err, earlier) && e.isDenial(err):
			cancel(errDenied(err))
		default:
			time.AfterFunc(watchInterval, look)
		}
	}
	time.AfterFunc(watchInterval, look)
	return ctx, func() { stop(); cancel(nil) }
}

// isDenial tells a denial that concerns this route from those of the others on its connection.
func (e *streamEnd) isDenial(err error) bool {
	return errors.Is(err, nats.ErrPermissionViolation) &&
		slices.ContainsFunc([]string{"." + e.name + ".", "." + e.name + `"`, strconv.Quote(e.route.To.Subject), "Subscription", `API.INFO"`},
			func(part string) bool { return strings.Contains(err.Error(), part) })
}

func errDenied(err error) error {
	_, what, _ := strings.Cut(err.Error(), "Violation for ")
	return fmt.Errorf("%w for %s: grant that to jetbus's NATS user (docs/nats-streams.md lists all that it needs)", nats.ErrPermissionViolation, what)
}

// exchange runs one request under [streamEnd.watch].
func exchange[T any](ctx context.Context, e *streamEnd, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := e.watch(ctx)
	defer cancel()
	answer, err := request(ctx)
	switch code := apiCode(err); {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case code == server.JSClusterNotAvailErr || code == server.JSStreamOfflineErr || code == server.JSConsumerOfflineErr ||
		errors.Is(err, nats.ErrDisconnected) || errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrConnectionClosed):
		err = unavailable(err)
	}
	return answer, err
}

// apiCode returns zero unless JetStream has refused.
func apiCode(err error) server.ErrorIdentifier {
	if refused, ok := errors.AsType[*jetstream.APIError](err); ok {
		return server.ErrorIdentifier(refused.ErrorCode)
	}
	return 0
}

// probe finds a denied permission before it is needed. Nobody must act on the message.
func (e *streamEnd) probe(ctx context.Context, m *nats.Msg) error {
	nc := e.js.Conn()
	err := confirm(ctx, nc, func() error { return nc.PublishMsg(m) })
	switch {
	case e.isDenial(err):
		return errDenied(err)
	case errors.Is(err, nats.ErrPermissionViolation):
		return nil
	}
	return err
}

var errNoStream = errors.New("does not exist")

// lookUp returns the stream as it is now.
func (e *streamEnd) lookUp(ctx context.Context) (jetstream.Stream, error) {
	stream, err := exchange(ctx, e, func(ctx context.Context) (jetstream.Stream, error) { return e.js.Stream(ctx, e.name) })
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound) && e.cfg.Embedded:
		return nil, fmt.Errorf("the stream %s %w in jetbus's own NATS server: create it there, or reach a hub's with --nats-domain", e.name, errNoStream)
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, fmt.Errorf("the stream %s %w: create it, or correct its name or --nats-domain", e.name, errNoStream)
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return nil, e.whyNoJetStream(ctx)
	case err == nil && slices.ContainsFunc(stream.CachedInfo().Config.Subjects, isBrokersOwn):
		return nil, fmt.Errorf("the stream %s is one of jetbus's own, which no route can use", e.name)
	}
	return stream, err
}

// restored reports whether a stream has messages from before it was made, as it has from a backup or as a mirror.
func restored(stream *jetstream.StreamInfo) bool {
	return stream.State.Msgs > 0 && stream.State.FirstTime.Before(stream.Created)
}

// isBrokersOwn knows the subjects of journals and leases, under any prefix.
func isBrokersOwn(subject string) bool {
	prefix, rest, _ := strings.Cut(subject, ".")
	return isSystem(prefix) && prefix != "$KV" && prefix != "$O" && (strings.HasPrefix(rest, "journal.") || strings.HasPrefix(rest, "lease."))
}

// remote reports whether JetStream is in another domain than the server that the bridge is connected to.
func (e *streamEnd) remote() bool {
	return e.cfg.Domain != "" && e.cfg.Domain != e.js.Conn().ConnectedDomain()
}

// whyNoJetStream counts a silent domain as an outage, since a wrong one looks just like a leaf link that is down.
func (e *streamEnd) whyNoJetStream(ctx context.Context) error {
	nc := e.js.Conn()
	_, err := exchange(ctx, e, e.js.AccountInfo)
	switch enabled, _ := nc.ConnectedServerJetStream(); {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errors.New("JetStream is not enabled for the NATS account: enable it there, or log in to another account")
	case e.remote() && e.checkLink() != nil:
		return errUnlinked
	case e.remote():
		return unavailable(fmt.Errorf("no JetStream answers in the domain %q: correct --nats-domain, or check the leaf link to that domain", e.cfg.Domain))
	case !enabled && nc.IsConnected():
		return errors.New("JetStream is turned off on the NATS server: turn it on (nats-server -js), or name a domain that has it with --nats-domain")
	}
	return unavailable(errors.New("JetStream is not ready"))
}
