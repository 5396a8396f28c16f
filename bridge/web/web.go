// Package web is what the broker serves over HTTP.
package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
)

// Site is what the routes lead to.
type Site struct {
	// Serving reports whether the broker takes clients. Admin and AMQP are used only once it has.
	Serving func() bool
	// Admin is the Service Bus admin API.
	Admin http.HandlerFunc
	// AMQP speaks on a WebSocket until that is over.
	AMQP     func(context.Context, net.Conn)
	Browsers Browsers
}

// ServiceBus returns the routes of an AMQP port, which has only what Azure has.
func (s *Site) ServiceBus() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch err := s.Browsers.check(r); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusForbidden)
		case !s.Serving():
			notServing(w)
		case isWebSocketPath(r):
			serveWebSocket(w, r, s.AMQP)
		default:
			s.Admin(w, r)
		}
	})
}

// All returns the routes of the HTTP port.
func (s *Site) All() http.Handler {
	own := http.NewServeMux()
	own.Handle("GET /{$}", http.RedirectHandler("/healthz", http.StatusFound))
	own.HandleFunc("GET /healthz", s.healthz)
	own.HandleFunc("GET /health", s.health)
	serviceBus := s.ServiceBus()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The path cannot decide, since a queue may be named "health".
		if r.URL.Query().Has("api-version") || isWebSocketPath(r) {
			serviceBus.ServeHTTP(w, r)
		} else {
			own.ServeHTTP(w, r)
		}
	})
}

func (s *Site) healthz(w http.ResponseWriter, _ *http.Request) {
	if !s.Serving() {
		notServing(w)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // a client that left needs no answer
}

// health answers as the Service Bus emulator does.
func (s *Site) health(w http.ResponseWriter, _ *http.Request) {
	code, status := http.StatusOK, "healthy"
	if !s.Serving() {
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
