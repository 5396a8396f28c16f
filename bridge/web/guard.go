package web

import (
	"errors"
	"net/http"
	"time"
)

// refuser answers in the form that a route's clients read.
type refuser func(w http.ResponseWriter, status int, why error)

func refuseInText(w http.ResponseWriter, status int, why error) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	http.Error(w, why.Error(), status)
}

var (
	errNotServing = errors.New("not serving: the broker is starting or stopping")
	errBusy       = errors.New("too many admin requests are at work; try again")
)

// guard keeps out the web pages that fail a check.
func (s *Site) guard(check func(*http.Request) error, refuse refuser, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keepPrivate(w.Header())
		if err := check(r); err != nil {
			// A browser does not show the page this answer.
			s.Log.Warn().Str("remote", r.RemoteAddr).Err(err).Msg("refused a web page")
			refuse(w, http.StatusForbidden, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// guardAdmin is for all that shows or changes more than a client's own messages.
func (s *Site) guardAdmin(refuse refuser, next http.Handler) http.Handler {
	return s.guard(s.Browsers.checkAdmin, refuse, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.admission.do(r.Context(), func() { next.ServeHTTP(w, r) }) {
			// The server reads on to the body's end, and the connection would keep its seat for that.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(lingerTimeout))
			w.Header().Set("Connection", "close")
			refuse(w, http.StatusServiceUnavailable, errBusy)
		}
	}))
}

func (s *Site) guardMessaging(next http.HandlerFunc) http.Handler {
	return s.guard(s.Browsers.checkMessaging, refuseInText, s.whenServing(refuseInText, next))
}

func (s *Site) whenServing(refuse refuser, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.Serving() {
			refuse(w, http.StatusServiceUnavailable, errNotServing)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func keepPrivate(h http.Header) {
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
}
