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

// topicLead is how many messages a topic's producer may be ahead of the slowest subscription.
// A send costs far less than its deliveries, so without a limit a round would mostly drain a backlog.
const topicLead = 1000

// protonClient runs the C client once for each round.
type protonClient struct{}

func (protonClient) warmUps() int { return 0 }

func (protonClient) run(ctx context.Context, e endpoint, l load, length time.Duration) (round, error) {
	cmd := exec.CommandContext(ctx, *clientPath, protonArgs(e, l, length)...)
	cmd.Stderr = os.Stderr

	before, err := machine.CPUTime(e.pids...)
	if err != nil {
		return round{}, err
	}
	report, err := cmd.Output()
	if err != nil {
		return round{}, fmt.Errorf("the C client failed: %w", err)
	}
	after, err := machine.CPUTime(e.pids...)
	if err != nil {
		return round{}, err
	}

	r := round{BrokerCPU: (after - before).Seconds(), ClientCPU: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}
	if err := json.Unmarshal(report, &r); err != nil {
		return round{}, fmt.Errorf("read the client's report %q: %w", report, err)
	}
	return r, nil
}

func (protonClient) close() error { return nil }

func protonArgs(e endpoint, l load, length time.Duration) []string {
	args := []string{"-d", fmt.Sprint(length.Seconds()), "-b", strconv.Itoa(l.body), "-w", strconv.Itoa(l.unconfirmed)}
	if l.offered > 0 {
		args = append(args, "-r", strconv.Itoa(l.offered))
	}
	switch {
	case l.stomp:
		return append(args, "-p", e.stompPort, "-S", e.stompHost, "-t", e.stompQueue, "-s", e.stompQueue)
	case l.subscriptions > 0:
		return append(args, "-p", e.amqpPort, "-t", e.topic, "-s", e.subscription,
			"-l", strconv.Itoa(l.subscriptions), "-a", strconv.Itoa(topicLead))
	default:
		return append(args, "-p", e.amqpPort, "-t", e.queue, "-s", e.queue)
	}
}
