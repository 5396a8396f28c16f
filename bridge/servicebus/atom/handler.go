// Package atom is the admin API of Azure Service Bus: Atom entries over HTTP for
// queues, topics, subscriptions and rules. It translates to the broker's requests.
package atom

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/relay"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// maxWait is how long a request waits for the broker.
const maxWait = time.Minute

// Handler is the API. It takes every path for the name of an entity.
type Handler struct {
	node    relay.Node
	log     zerolog.Logger
	started jms.Time
}

// NewHandler returns the API of a node.
func NewHandler(node relay.Node, log zerolog.Logger) *Handler {
	return &Handler{node: node, log: log, started: jms.TimeOf(time.Now())}
}

// exchange is one request on its way to an answer.
type exchange struct {
	*Handler
	core    *broker.Broker
	request *http.Request
	client  relay.Client
	resource
}

func (h *Handler) serve(w http.ResponseWriter, r *http.Request, core *broker.Broker, client relay.Client) {
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()
	x := &exchange{Handler: h, core: core, request: r.WithContext(ctx), client: client, resource: parsePath(r.URL.Path)}
	x.request.Body = http.MaxBytesReader(w, r.Body, maxBody)

	operations := x.operations()
	operation, ok := operations[r.Method]
	if !ok {
		for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
			if operations[method] != nil {
				w.Header().Add("Allow", method)
			}
		}
		writeError(w, http.StatusMethodNotAllowed, "this path does not take that method")
		return
	}
	switch body, err := operation(); {
	case err != nil:
		if jms.CodeOf(err) == jms.Internal {
			h.log.Error().Err(err).Str("method", r.Method).Str("path", r.URL.Path).Msg("an admin request failed")
		}
		writeError(w, statusOf(err), err.Error())
	case body == nil:
		w.WriteHeader(http.StatusOK)
	case r.Method == http.MethodPut && !x.updates():
		writeAtom(w, http.StatusCreated, body)
	default:
		writeAtom(w, http.StatusOK, body)
	}
}

// operations is what each method does. A nil element is an empty answer.
type operations map[string]func() (*element, error)

func (x *exchange) operations() operations {
	switch x.shape {
	case namespaceInfo:
		return operations{http.MethodGet: x.getNamespace}
	case entityList:
		return operations{http.MethodGet: x.listEntities}
	case ruleList:
		// Go puts the default rule here, with its name in the body alone.
		return operations{http.MethodGet: x.listRules, http.MethodPut: x.putRule}
	case oneRule:
		return operations{http.MethodGet: x.getRule, http.MethodPut: x.putRule, http.MethodDelete: x.deleteRule}
	default:
		return operations{http.MethodGet: x.getEntity, http.MethodPut: x.putEntity, http.MethodDelete: x.deleteEntity}
	}
}

// updates tells a PUT that replaces from one that creates.
func (x *exchange) updates() bool { return x.request.Header.Get("If-Match") != "" }

func (x *exchange) call(r broker.Request) (*broker.Answer, error) {
	client := broker.Client{Identity: x.client.Identity, Lookup: jms.Lookup{FoldCase: true, NoCreate: true}}
	answer, err := x.core.Call(x.request.Context(), client, r)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return nil, jms.Errorf(jms.TimedOut, "the broker has not answered within %v; the request may still take effect", maxWait)
	}
	return answer, err
}

// statuses are those for which the SDKs have exceptions of their own.
var statuses = map[jms.Code]int{
	jms.Internal:      http.StatusInternalServerError,
	jms.NotFound:      http.StatusNotFound,
	jms.Unauthorized:  http.StatusUnauthorized,
	jms.TooLarge:      http.StatusRequestEntityTooLarge,
	jms.LimitExceeded: http.StatusForbidden,
	jms.Exists:        http.StatusConflict,
	jms.InUse:         http.StatusConflict,
	jms.Stopping:      http.StatusServiceUnavailable,
	jms.Slowed:        http.StatusTooManyRequests,
	jms.TimedOut:      http.StatusServiceUnavailable,
}

func statusOf(err error) int { return cmp.Or(statuses[jms.CodeOf(err)], http.StatusBadRequest) }

func writeError(w http.ResponseWriter, status int, detail string) {
	write(w, status, "application/xml; charset=utf-8", node("Error", leaf("Code", strconv.Itoa(status)), leaf("Detail", detail)))
}

// writeAtom writes an entry or a feed.
func writeAtom(w http.ResponseWriter, status int, body *element) {
	write(w, status, "application/atom+xml;type="+body.XMLName.Local+";charset=utf-8", body.with("xmlns", atomNamespace))
}

func write(w http.ResponseWriter, status int, contentType string, body *element) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(body) // a client that left needs no answer
}
