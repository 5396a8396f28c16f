package atom

import (
	"context"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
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
	switch core, owner, err := h.node.Find(r.Context(), (&url.URL{Host: r.Host}).Hostname()); {
	case err != nil:
		writeUnavailable(w, err.Error())
	case core != nil:
		h.serve(w, r, core, r.TLS != nil)
	default:
		h.forward(w, r, owner)
	}
}

// Relayed returns the API for a request that another node has passed on.
func (h *Handler) Relayed(client relay.Client, core *broker.Broker) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(w, r, core, client.Secure) })
}

// forward passes on one request, since the next on its connection may name another host.
func (h *Handler) forward(w http.ResponseWriter, r *http.Request, owner net.Conn) {
	defer owner.Close()
	if err := relay.Introduce(r.Context(), owner, relay.Client{Protocol: relay.Admin, Remote: r.RemoteAddr, Secure: r.TLS != nil}); err != nil {
		writeUnavailable(w, err.Error())
		return
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "http", "localhost", r.URL.RawQuery // the Host header stays
		},
		Transport: &http.Transport{
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return owner, nil },
			DisableKeepAlives: true, DisableCompression: true,
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			writeUnavailable(w, "the node that owns the namespace has not answered ("+err.Error()+"); the request may still take effect")
		},
		ErrorLog: log.New(h.log, "", 0),
	}
	proxy.ServeHTTP(w, r)
}

func writeUnavailable(w http.ResponseWriter, detail string) {
	w.Header().Set("Retry-After", "1")
	writeError(w, http.StatusServiceUnavailable, detail)
}
