package atom

import (
	"net/http"
	"net/url"

	"jetbus/bridge/relay"
	"jetbus/jms/broker"
)

// ServeHTTP answers for the namespace that the request's host names, wherever that is owned.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A browser names the origin of every PUT and DELETE, even for a page that
	// has made its own host name point here. No SDK does.
	if r.Header.Get("Origin") != "" {
		writeError(w, http.StatusForbidden, "web pages may not use the admin API")
		return
	}
	identity, err := h.identify(r)
	if err != nil {
		writeError(w, statusOf(err), err.Error())
		return
	}
	unavailable := func(err error) {
		w.Header().Set("Retry-After", "1")
		writeError(w, http.StatusServiceUnavailable, err.Error())
	}
	client := relay.Client{Protocol: relay.Admin, Identity: identity, Secure: r.TLS != nil}
	switch core, owner, err := h.node.Find(r.Context(), (&url.URL{Host: r.Host}).Hostname()); {
	case err != nil:
		unavailable(err)
	case core != nil:
		h.serve(w, r, core, client)
	default:
		relay.ForwardHTTP(w, r, owner, client, h.log, unavailable)
	}
}

// Relayed returns the API for a request that another node has passed on.
func (h *Handler) Relayed(client relay.Client, core *broker.Broker) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(w, r, core, client) })
}
