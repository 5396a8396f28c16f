package history

import (
	"fmt"
	"slices"
	"strings"
)

// shortage is a time in which the broker was made to run out of room.
type shortage struct {
	from, to moment
	cause    string
}

// Filling notes that the broker is about to run out of room, and must then name the cause. Call over before making room.
func (h *History) Filling(cause string) (over func()) {
	from := h.now()
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.shortages = append(h.shortages, shortage{from, h.now(), cause})
	}
}

// checkShortage wants a refusal that names the cause, and a consumer that is served after it.
func (c *checker) checkShortage(s shortage) {
	subject := fmt.Sprintf("%q from %v to %v", s.cause, rounded(s.from), rounded(s.to))
	first := slices.IndexFunc(c.requests, func(r *Request) bool {
		return r.asked > s.from && r.answered < s.to && strings.Contains(string(r.reason), s.cause)
	})
	if first < 0 {
		c.report(Unexplained, subject)
		return
	}
	served := func(r *Request) bool {
		return r.outcome == confirmed && len(r.Takes) > 0 && r.Takes[0].at > c.requests[first].answered && r.answered < s.to
	}
	if !slices.ContainsFunc(c.requests[first:], served) {
		c.report(Starved, subject)
	}
}
