//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"jetbus/interop/internal/machine"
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
	client := exec.CommandContext(ctx, *clientPath, "-p", at.port, "-t", c.queue, "-s", c.queue,
		"-w", strconv.Itoa(w.unconfirmed), "-d", fmt.Sprint(length.Seconds()))
	if c.protocol == "stomp" {
		client.Args = append(client.Args, "-S", "localhost")
	}
	client.Stderr = os.Stderr

	before, err := machine.CPUTime(at.pids...)
	if err != nil {
		return round{}, err
	}
	report, err := client.Output()
	if err != nil {
		return round{}, fmt.Errorf("the %s client failed: %w", c.protocol, err)
	}
	after, err := machine.CPUTime(at.pids...)
	if err != nil {
		return round{}, err
	}

	r := round{brokerCPU: after - before, clientCPU: client.ProcessState.UserTime() + client.ProcessState.SystemTime()}
	if err := json.Unmarshal(report, &r); err != nil {
		return round{}, fmt.Errorf("read the client's report %q: %w", report, err)
	}
	return r, nil
}
