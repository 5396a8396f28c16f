// Package web is what the broker serves over HTTP.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/rs/zerolog"
)

// Site is what the routes lead to.
type Site struct {
	// Serving reports whether the broker takes clients. Admin, AMQP and STOMP are used only once it has.
	Serving func() bool
	// Health reports whether every namespace is served, and which of them by this node.
	Health func() (healthy bool, owned []string)
	// Admin is the Service Bus admin API.
	Admin http.HandlerFunc
	// AMQP and STOMP speak on a WebSocket until that is over.
	AMQP, STOMP func(context.Context, net.Conn)
	Browsers    Browsers
	Log         zerolog.Logger
}

// guard lets through the requests that may reach the broker.
func (s *Site) guard(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch err := s.Browsers.check(r); {
		case err != nil:
			// A browser does not show the page this answer.
			s.Log.Warn().Str("remote", r.RemoteAddr).Err(err).Msg("refused a web page")
			http.Error(w, err.Error(), http.StatusForbidden)
		case !s.Serving():
			notServing(w)
		default:
			next(w, r)
		}
	})
}

// ServiceBus returns the routes of an AMQP port, which has only what Azure has.
func (s *Site) ServiceBus() http.Handler {
	return s.guard(func(w http.ResponseWriter, r *http.Request) {
		if isAMQPPath(r) {
			amqpBinding.upgrade(w, r, s.AMQP)
		} else {
			s.Admin(w, r)
		}
	})
}

func isAMQPPath(r *http.Request) bool {
	return strings.EqualFold(strings.TrimSuffix(r.URL.Path, "/"), "/$servicebus/websocket")
}

// WebSTOMP returns the routes of a STOMP port: a WebSocket on any path.
func (s *Site) WebSTOMP() http.Handler {
	return s.guard(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			stompBinding.upgrade(w, r, s.STOMP)
			return
		}
		w.Header().Set("Upgrade", "websocket")
		http.Error(w, "This address is for STOMP: connect with a STOMP client, from a web page by a ws:// or wss:// URL and without SockJS. "+
			"Health checks are at /healthz on the HTTP port.", http.StatusUpgradeRequired)
	})
}

// All returns the routes of the HTTP port.
func (s *Site) All() http.Handler {
	own := http.NewServeMux()
	own.Handle("GET /{$}", http.RedirectHandler("/healthz", http.StatusFound))
	own.HandleFunc("GET /healthz", s.healthz)
	own.HandleFunc("GET /health", s.health)
	own.Handle("GET /ws", s.WebSTOMP())
	serviceBus := s.ServiceBus()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The path cannot decide, since a queue may be named "health".
		if r.URL.Query().Has("api-version") || isAMQPPath(r) {
			serviceBus.ServeHTTP(w, r)
		} else {
			own.ServeHTTP(w, r)
		}
	})
}

func (s *Site) healthz(w http.ResponseWriter, _ *http.Request) {
	healthy, owned := s.Health()
	w.Header().Set("Jetbus-Owns", strings.Join(owned, ","))
	if !healthy {
		notServing(w)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // a client that left needs no answer
}

// health answers as the Service Bus emulator does.
func (s *Site) health(w http.ResponseWriter, _ *http.Request) {
	code, status := http.StatusOK, "healthy"
	if healthy, _ := s.Health(); !healthy {
		code, status = http.StatusServiceUnavailable, "unhealthy"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"status":%q}`, status) // as above
}

func notServing(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	http.Error(w, "not serving", http.StatusServiceUnavailable)
}
