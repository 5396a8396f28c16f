//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// round is one run of the client. The exported fields are its own report.
type round struct {
	Messages        int
	Seconds         float64
	MostUnconfirmed int

	brokerCPU, clientCPU time.Duration
}

func (r round) rate() float64 { return float64(r.Messages) / r.Seconds }
func (r round) brokerMicros() float64 {
	return float64(r.brokerCPU.Microseconds()) / float64(r.Messages)
}
func (r round) clientMicros() float64 {
	return float64(r.clientCPU.Microseconds()) / float64(r.Messages)
}

// clientLoad is the percentage of one core that the client took. Near 100, the client is the limit.
func (r round) clientLoad() float64 { return 100 * r.clientCPU.Seconds() / r.Seconds }

func runRound(ctx context.Context, b *broker, c contender, w workload, length time.Duration) (round, error) {
	at, err := b.find(ctx, c)
	if err != nil {
		return round{}, err
	}
	client := exec.CommandContext(ctx, *clientPath, c.protocol, at.port, c.queue,
		strconv.Itoa(w.unconfirmed), fmt.Sprint(length.Seconds()))
	client.Stderr = os.Stderr

	before, err := totalCPUTime(at.pids)
	if err != nil {
		return round{}, err
	}
	report, err := client.Output()
	if err != nil {
		return round{}, fmt.Errorf("the %s client failed: %w", c.protocol, err)
	}
	after, err := totalCPUTime(at.pids)
	if err != nil {
		return round{}, err
	}

	r := round{brokerCPU: after - before, clientCPU: client.ProcessState.UserTime() + client.ProcessState.SystemTime()}
	if err := json.Unmarshal(report, &r); err != nil {
		return round{}, fmt.Errorf("read the client's report %q: %w", report, err)
	}
	return r, nil
}

func totalCPUTime(pids []int) (total time.Duration, err error) {
	for _, pid := range pids {
		spent, err := cpuTime(pid)
		if err != nil {
			return 0, err
		}
		total += spent
	}
	return total, nil
}

// cpuTime returns the user and system time of all the process's threads so far.
func cpuTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// See proc_pid_stat(5). The second field is a name in brackets, which may hold spaces.
	const firstAfterName, utime, stime, tick = 3, 14, 15, 10 * time.Millisecond
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	var total time.Duration
	for _, field := range []int{utime, stime} {
		ticks, err := strconv.Atoi(string(fields[field-firstAfterName]))
		if err != nil {
			return 0, err
		}
		total += time.Duration(ticks) * tick
	}
	return total, nil
}
