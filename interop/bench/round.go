//go:build linux

package main

import "jetbus/interop/internal/harness"

// round is what one run of a client measured, under the names in its report. Times are in seconds.
type round struct {
	Deliveries           int
	Seconds              float64
	BrokerCPU, ClientCPU float64
	P50, P99, Max        float64 // from when a message was due until it arrived, at an offered rate only
}

// figure is a measure of a round. For a topic, each delivery counts as a message.
type figure struct {
	name, unit   string
	lessIsBetter bool
	of           func(round) float64
}

var (
	rate      = figure{"rate", "/s", false, func(r round) float64 { return float64(r.Deliveries) / r.Seconds }}
	brokerCPU = figure{"broker CPU", " µs", true, func(r round) float64 { return 1e6 * r.BrokerCPU / float64(r.Deliveries) }}
	// Near 100%, a client with one thread is the limit.
	clientShare = figure{"client", "%", true, func(r round) float64 { return 100 * r.ClientCPU / r.Seconds }}
	p50         = figure{"median", " ms", true, func(r round) float64 { return 1e3 * r.P50 }}
	p99         = figure{"99th percentile", " ms", true, func(r round) float64 { return 1e3 * r.P99 }}
	longest     = figure{"longest", " ms", true, func(r round) float64 { return 1e3 * r.Max }}
)

func (f figure) format(value float64) string { return harness.Rounded(value) + f.unit }

func (r round) String() string {
	figures := []figure{brokerCPU, clientShare}
	if r.Max > 0 {
		figures = append(figures, p50, p99, longest)
	}
	text := rate.format(rate.of(r))
	for _, f := range figures {
		text += ", " + f.name + " " + f.format(f.of(r))
	}
	return text
}
