//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"jetbus/interop/internal/server"
)

// shallow is a backlog whose bodies all stay in the broker's cache.
const shallow = 100_000

// backlog fills a queue, kills the broker, and drains the queue from the broker that restarts.
func backlog(r *rig, size int) []figure {
	store, reference := r.newStore(), r.start(r.newStore())
	// The machine's pace drifts, so the shallow queue takes turns with the deep one.
	var filled, drained, shallowFilled, shallowDrained, unused traffic
	const parts = 10
	part := size / parts
	shallowTurn := func(filled, drained *traffic) {
		for range 3 {
			filled.add(r.fill(reference, "q", shallow, smallBody))
			drained.add(r.drain(reference, "q", 0, shallow, smallBody))
		}
	}

	s := r.start(store)
	for i := range parts {
		shallowTurn(&shallowFilled, &unused)
		filled.add(r.load(s, "-t", "q", "-f", i*part, "-n", part, "-b", smallBody))
	}
	resident, onDisk := peakMiB(s), must(server.DiskUsage(store))
	check(s.Kill())

	began := time.Now()
	s = r.start(store)
	r.drain(s, "q", 0, 1, smallBody)
	serving := time.Since(began)
	for i := range parts {
		shallowTurn(&unused, &shallowDrained)
		first := max(i*part, 1)
		drained.add(r.drain(s, "q", first, (i+1)*part-first, smallBody))
	}
	resident = max(resident, peakMiB(s))
	check(s.Stop())
	jetStream := jetStreamStart(s.Log())

	return []figure{
		{name: "Resident, at the most", value: resident, unit: " MiB", under: 1024},
		{name: "On disk", value: float64(onDisk) / (1 << 20), unit: " MiB"},
		{name: "It fills at", value: filled.rate(), unit: "/s"},
		{name: "Of the shallow rate", value: 100 * filled.rate() / shallowFilled.rate(), unit: "%", atLeast: 80},
		{name: "It drains at", value: drained.rate(), unit: "/s"},
		{name: "Of the shallow rate", value: 100 * drained.rate() / shallowDrained.rate(), unit: "%", atLeast: 80},
		{name: "After `kill -9`, until JetStream is ready", value: jetStream.Seconds(), unit: " s"},
		{name: "From then to the first delivery", value: (serving - jetStream).Seconds(), unit: " s", under: 5},
	}
}

// jetStreamStart returns how long JetStream took to start, by the broker's log.
func jetStreamStart(log []byte) time.Duration {
	for line := range bytes.Lines(log) {
		var entry struct {
			Message string
			Took    float64 `json:"took_ms"`
		}
		if check(json.Unmarshal(line, &entry)); entry.Message == "JetStream is ready" {
			return time.Duration(entry.Took * float64(time.Millisecond))
		}
	}
	panic(failure{errors.New("the broker did not log that JetStream was ready")})
}
