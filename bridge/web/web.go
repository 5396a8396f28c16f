// Package web is what the broker serves over HTTP.
package web

import (
	"fmt"
	"net/http"
)

// NewHandler returns the routes. serving reports whether the broker takes clients.
func NewHandler(serving func() bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/healthz", http.StatusFound))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !serving() {
			http.Error(w, "not serving", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok") // a client that left needs no answer
	})
	return mux
}
