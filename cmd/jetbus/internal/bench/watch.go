package bench

import (
	"fmt"
	"time"

	"jetbus/cmd/jetbus/internal/exit"
)

// watch decides from a run's progress when it is over.
type watch struct {
	Options
	confirms, arrivals silence
	lost               int64
}

// silence measures for how long a count that should rise has not.
type silence struct {
	count int64
	since time.Duration
}

func (s *silence) length(now time.Duration, count int64, awaited bool) time.Duration {
	if count != s.count || !awaited {
		s.count, s.since = count, now
	}
	return now - s.since
}

func (w *watch) check(p Progress, sending bool) (over bool, err error) {
	if w.confirms.length(p.Elapsed, p.Confirmed, p.Sent > p.Confirmed) >= w.Timeout {
		return true, exit.Errorf(exit.Unreachable, "the broker has confirmed nothing for %v: it has stalled, or %q is full", w.Timeout, w.To.Name)
	}
	if w.Consumers == 0 {
		return !sending, nil
	}
	// Repeats are no sign of life, or a broker that only repeats would never be given up on.
	arrived := p.Received + p.damaged + p.leftovers
	silent := w.arrivals.length(p.Elapsed, arrived, p.missing() > 0 || w.Producers == 0) >= w.Timeout
	switch {
	case w.Producers == 0 && silent && arrived < w.Count:
		return true, fmt.Errorf("only %d of %d messages came", arrived, w.Count)
	case w.Producers == 0:
		return silent || w.over(p.Elapsed) || w.Count > 0 && arrived == w.Count, nil
	case silent && sending:
		return true, exit.Errorf(exit.Unreachable, "nothing has come from %q for %v: the broker has stalled, or what is sent to %q goes elsewhere",
			w.From.Name, w.Timeout, w.To.Name)
	case silent:
		w.lost = p.missing()
		return true, nil
	}
	return !sending && p.missing() == 0, nil
}
