// Package rest is the REST API: JSON over HTTP for all that an operator does.
// It translates to the broker's requests, which check rights and settings themselves.
//
// A request logs in at the node that accepts it, and is served at the one that owns
// its namespace. An unknown or repeated key or parameter is refused, never ignored.
// Nothing is kept between requests: long work goes on from the caller's cursor.
package rest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/relay"
	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// maxWait is how long the broker has for each answer.
const maxWait = time.Minute

// Handler is the API of a node.
type Handler struct {
	Node relay.Node
	// Name is the node's, if it is one of several.
	Name, Version string
	// Namespaces begin with the default one.
	Namespaces []string
	// Backup and Restore are called on the node that owns the namespace.
	Backup  func(ctx context.Context, namespace string, to io.Writer) error
	Restore func(ctx context.Context, namespace string, from io.Reader, replace, dryRun bool) (api.Restored, error)
	// Dev is nil outside development mode.
	Dev Dev
	Log zerolog.Logger
}

// exchange is one request on its way to an answer.
type exchange struct {
	*Handler
	w         http.ResponseWriter
	r         *http.Request
	route     *route
	names     map[string]string
	query     query
	namespace string
	// address is that of the entity in the path, if there is one.
	address jms.Address
	// These are set on the namespace's owner.
	core    *broker.Broker
	client  broker.Client
	arrival *broker.Arrival
}

// ServeHTTP answers for the namespace that the request names, wherever that is owned.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	identity, err := h.login(w, r)
	if err != nil {
		writeError(w, err)
		return
	}
	x := &exchange{Handler: h, w: w, r: r}
	if err := x.parse(); err != nil {
		writeError(w, err)
		return
	}
	switch core, owner, err := h.Node.Find(r.Context(), x.namespace); {
	case err != nil:
		writeError(w, err)
	case core != nil:
		x.serve(core, identity, r.RemoteAddr)
	default:
		x.forward(owner, identity)
	}
}

func (x *exchange) forward(owner net.Conn, identity jms.Identity) {
	r := x.r.Clone(x.r.Context())
	r.URL.RawPath = x.path()
	r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // path has escaped it
	// This node answers it. A proxy that passes on the owner's "100 Continue" drops the headers that were set so far.
	r.Header.Del("Expect")
	relay.ForwardHTTP(x.w, r, owner, relay.Client{Protocol: relay.REST, Identity: identity}, x.Log, func(err error) { writeError(x.w, err) })
}

// Relayed returns the API for a request that another node has passed on.
func (h *Handler) Relayed(client relay.Client, core *broker.Broker) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{Handler: h, w: w, r: r}
		if r.URL.Path == probePath {
			answerProbe(w, r, core)
		} else if err := x.parse(); err != nil {
			writeError(w, err)
		} else {
			x.serve(core, client.Identity, client.Remote)
		}
	})
}

func (x *exchange) parse() (err error) {
	if err = x.match(); err != nil {
		return err
	}
	if x.route.streams() {
		x.stream()
	}
	if x.query, err = parseQuery(x.r.URL.RawQuery, x.route); err != nil {
		return err
	}
	// The other protocols take an unknown name for the default, since clients send their host there.
	if x.namespace = strings.ToLower(cmp.Or(x.query.Get("namespace"), x.Namespaces[0])); !slices.Contains(x.Namespaces, x.namespace) {
		return jms.Errorf(jms.NotFound, "there is no namespace %.100q; this node has %s", x.namespace, strings.Join(x.Namespaces, ", "))
	}
	if name := x.names["queue"]; name != "" {
		x.address, err = addressOf(jms.Queue, name, "")
	} else if name := x.names["topic"]; name != "" {
		x.address, err = addressOf(jms.Topic, name, x.names["subscription"])
	}
	return err
}

// created is the body of a 201, and written says that the route has answered by itself.
type (
	created struct{ body any }
	written struct{}
)

func (x *exchange) serve(core *broker.Broker, identity jms.Identity, remote string) {
	x.core, x.client = core, broker.Client{Identity: identity, Remote: remote}
	x.arrival = core.NewArrival(x.r.Body, http.NewResponseController(x.w))
	body, err := x.route.serve(x)
	x.arrival.Release()
	if err != nil {
		if classOf(err).status == http.StatusInternalServerError {
			x.event(zerolog.ErrorLevel).Err(err).Msg("a REST request failed")
		}
		writeError(x.w, err)
		return
	}
	switch body := body.(type) {
	case nil:
		x.w.WriteHeader(http.StatusNoContent)
	case created:
		writeJSON(x.w, http.StatusCreated, body.body)
	case written:
	default:
		writeJSON(x.w, http.StatusOK, body)
	}
}

func (x *exchange) call(r broker.Request) (*broker.Answer, error) {
	ctx, cancel := context.WithTimeout(x.r.Context(), maxWait)
	defer cancel()
	answer, err := x.core.Call(ctx, x.client, r)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return nil, jms.Errorf(jms.TimedOut, "the broker has not answered in time; the request may still take effect")
	}
	return answer, err
}

// event begins a line of the log that says who asked for what.
func (x *exchange) event(level zerolog.Level) *zerolog.Event {
	return x.Log.WithLevel(level).Str("namespace", x.namespace).Str("user", x.client.Identity.User).Str("remote", x.client.Remote).
		Str("method", x.route.method).Str("path", x.path())
}

// audit logs a change that was made, or may have been since its caller gave up. It returns err.
func (x *exchange) audit(err error, what string, fields ...any) error {
	if err == nil || jms.CodeOf(err) == jms.TimedOut {
		x.event(zerolog.InfoLevel).Fields(fields).Err(err).Msg(what)
	}
	return err
}
