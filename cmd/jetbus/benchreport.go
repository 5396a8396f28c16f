package main

import (
	"time"

	"jetbus/cmd/jetbus/internal/bench"
)

// benchProgress shows the rates of the latest second.
func benchProgress(line *progressLine) func(bench.Progress) {
	var last bench.Progress
	return func(p bench.Progress) {
		if seconds := (p.Elapsed - last.Elapsed).Seconds(); seconds >= 1 {
			line.set("%v: %d confirmed (%.0f/s), %d received (%.0f/s)", p.Elapsed.Truncate(time.Second),
				p.Confirmed, float64(p.Confirmed-last.Confirmed)/seconds, p.Received, float64(p.Received-last.Received)/seconds)
			last = p
		}
	}
}

func (c *benchCommand) describe(r *report, result bench.Result) {
	sent, confirmed, received := result.Sent.Messages, result.Confirmed.Messages, result.Received.Messages
	if sent+received > 0 {
		r.table("", c.stages(result))
		r.line("")
	}
	switch {
	case c.Warmup > 0 && sent+received > 0 && result.Sent.PerSecond+result.Received.PerSecond == 0:
		r.line("! It ended within the warm-up, so nothing was measured.")
	case result.FellBehind:
		r.line("! The offered %d messages/s were NOT reached, so the latencies include a growing wait to be sent.", c.Rate)
	case confirmed > 0 && c.Rate > 0:
		r.line("Latency counts from when a message was due, at %d messages/s.", c.Rate)
	case confirmed > 0:
		r.line("Latency at full speed is mostly queueing, and hides stalls: measure it with --rate.")
	}
	if result.Unsent > 0 {
		r.line("! Time ran out with %s due and unsent. The latencies have their wait until then.", plural(result.Unsent, "message"))
	}
	if result.Leftovers > 0 {
		r.line("! It also removed %s of another run, which may have held up its own.", plural(result.Leftovers, "message"))
	}
	switch left := confirmed - received - result.Damaged - result.Lost; {
	case sent > confirmed:
		r.line("! Sent and never confirmed: %s.", plural(sent-confirmed, "message"))
	case left > 0:
		r.line("Not received: %s. To drain a queue, run with --producers 0.", plural(left, "message"))
	case result.Lost > 0:
		r.line("! Messages also count as lost if another consumer took them, or if they went to another address.")
	case result.Repeated+result.Damaged > 0: // the error counts them
	case confirmed > 0:
		r.line("Every message came once and intact.")
	case received > 0:
		r.line("Every message was intact. Only the run that sent them could tell their latency, or what was lost.")
	case c.Producers == 0:
		r.line("No message was taken.")
	default:
		r.line("No message was sent.")
	}
}

func (c *benchCommand) stages(result bench.Result) table {
	t := table{{"", "MESSAGES", "PER SECOND", "MiB/s", "p50 ms", "p90 ms", "p99 ms", "p99.9 ms", "MAX ms"}}
	add := func(name string, s bench.Stage) {
		row := []any{name, s.Messages, fixed{s.PerSecond, 0}, fixed{s.MiBPerSecond, 1}, "-", "-", "-", "-", "-"}
		if l := s.Latency; l != nil {
			row = append(row[:4], fixed{l.P50, 2}, fixed{l.P90, 2}, fixed{l.P99, 2}, fixed{l.P999, 2}, fixed{l.Max, 2})
		}
		t.add(row...)
	}
	if c.Rate > 0 {
		add("sent", result.Sent)
	}
	if c.Producers > 0 {
		add("confirmed", result.Confirmed)
	}
	if c.Consumers > 0 {
		add("received", result.Received)
	}
	return t
}
