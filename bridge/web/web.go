// Package web routes what the broker serves over HTTP: the WebSockets, the admin
// APIs, the console, the metrics and the health checks.
//
// Every route but the health checks and the console's files first passes a guard
// against foreign web pages. Admin requests take turns, so that they cannot crowd
// out the health checks. Logins are left to the handlers.
package web

import (
	"context"
	"net"
	"net/http"
	"strings"

	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"jetbus/bridge/web/api"
	"jetbus/bridge/web/console"
	"jetbus/bridge/web/rest"
)

// Site is what the routes lead to.
type Site struct {
	// Serving reports whether the broker takes clients. Ready, Admin, REST, AMQP and STOMP are used only once it has.
	Serving func() bool
	// Health reports whether every namespace is served, and which of them by this node.
	Health func() (healthy bool, owned []string)
	// Ready says why a client that connects now would not be served.
	Ready func(context.Context) error
	// Admin is the Service Bus admin API. It and the other handlers ask for a login themselves.
	Admin, REST, Metrics http.Handler
	// Profiles is nil if they are off.
	Profiles http.Handler
	// AMQP and STOMP speak on a WebSocket until that is over.
	AMQP, STOMP func(context.Context, net.Conn)
	Browsers    Browsers
	Log         zerolog.Logger

	admission admission
	probes    singleflight.Group
}

// ServiceBus returns the routes of an AMQP port, which has only what Azure has.
func (s *Site) ServiceBus() http.Handler {
	admin := s.guardAdmin(refuseInText, s.whenServing(refuseInText, s.Admin))
	messaging := s.guardMessaging(func(w http.ResponseWriter, r *http.Request) { amqpBinding.upgrade(w, r, s.AMQP) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isAMQPPath(r) {
			messaging.ServeHTTP(w, r)
		} else {
			admin.ServeHTTP(w, r)
		}
	})
}

func isAMQPPath(r *http.Request) bool {
	return strings.EqualFold(strings.TrimSuffix(r.URL.Path, "/"), "/$servicebus/websocket")
}

// WebSTOMP returns the routes of a STOMP port: a WebSocket on any path.
func (s *Site) WebSTOMP() http.Handler {
	return s.guardMessaging(func(w http.ResponseWriter, r *http.Request) {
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
	own, pages := http.NewServeMux(), console.Handler()
	own.Handle("GET /{$}", pages)
	own.Handle("GET /console/", pages)
	own.HandleFunc("GET /healthz", s.healthz)
	own.HandleFunc("GET /health", s.health)
	own.HandleFunc("GET /readyz", s.readyz)
	own.Handle("GET /ws", s.WebSTOMP())
	own.Handle("GET /metrics", s.guardAdmin(refuseInText, s.Metrics))
	if s.Profiles != nil {
		own.Handle("/debug/pprof/", s.guardAdmin(refuseInText, s.Profiles))
	}
	serviceBus, restAPI := s.ServiceBus(), s.guardAdmin(rest.Refuse, s.whenServing(rest.Refuse, s.REST))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		// The path cannot decide, since a queue may be named "health".
		case r.URL.Query().Has("api-version") || isAMQPPath(r):
			serviceBus.ServeHTTP(w, r)
		// A ServeMux would redirect the DELETE of a subscription named ".." to its topic.
		case strings.HasPrefix(r.URL.Path+"/", api.Prefix+"/"):
			restAPI.ServeHTTP(w, r)
		default:
			own.ServeHTTP(w, r)
		}
	})
}
