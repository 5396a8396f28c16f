//go:build linux

package main

import (
	"time"

	"jetbus/interop/internal/harness"
	"jetbus/interop/internal/machine"
	"jetbus/interop/internal/server"
)

// idleSpan is long enough for CPU time that is counted in steps of 10 ms.
const idleSpan = 10 * time.Second

func emptyStart(r *rig, _ int) []figure {
	check(r.start(r.newStore()).Stop()) // the first start builds the binary
	var (
		s     *server.Server
		times []float64
	)
	for range 5 {
		if s != nil {
			check(s.Stop())
		}
		began := time.Now()
		s = r.start(r.newStore())
		r.fill(s, "first", 1, smallBody)
		times = append(times, time.Since(began).Seconds())
	}
	idle := r.idleCPU(s)
	return []figure{
		{name: "Until a send is confirmed", value: harness.Median(times), unit: " s", under: 0.3},
		{name: "Resident", value: peakMiB(s), unit: " MiB", under: 40},
		{name: "Of a core, when idle", value: idle, unit: "%", under: 1},
	}
}

// idleCPU returns the percentage of a core that the broker takes while nothing happens.
func (r *rig) idleCPU(s *server.Server) float64 {
	before := must(machine.CPUTime(s.Pid()))
	select {
	case <-time.After(idleSpan):
	case <-r.ctx.Done():
		check(r.ctx.Err())
	}
	return 100 * (must(machine.CPUTime(s.Pid())) - before).Seconds() / idleSpan.Seconds()
}
