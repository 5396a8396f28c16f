package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// readyTimeout is how long the namespaces have to answer /readyz.
const readyTimeout = 2 * time.Second

// healthz goes by what this node knows, and so never waits.
func (s *Site) healthz(w http.ResponseWriter, _ *http.Request) {
	healthy, owned := s.Health()
	w.Header().Set("Jetbus-Owns", strings.Join(owned, ","))
	var err error
	if !healthy {
		err = errNotServing
	}
	answerCheck(w, err)
}

// readyz asks the namespaces. It needs no login, so the checks that overlap share one probe.
func (s *Site) readyz(w http.ResponseWriter, r *http.Request) {
	_, err, _ := s.probes.Do("", func() (any, error) {
		if !s.Serving() {
			return nil, errNotServing
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), readyTimeout)
		defer cancel()
		return nil, s.Ready(ctx)
	})
	answerCheck(w, err)
}

func answerCheck(w http.ResponseWriter, err error) {
	keepPrivate(w.Header())
	if err != nil {
		refuseInText(w, http.StatusServiceUnavailable, err)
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
	keepPrivate(w.Header())
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"status":%q}`, status) // as above
}
