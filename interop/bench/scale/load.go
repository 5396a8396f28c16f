//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"

	"jetbus/interop/internal/server"
)

// hotBody is the size of the messages whose rate is measured beside other work.
const hotBody = 1024

// traffic is what the Proton C client did, in one run or several. Times are in seconds.
type traffic struct {
	Messages, Deliveries    int
	Seconds, LongestConfirm float64
}

func (t traffic) rate() float64 { return float64(max(t.Messages, t.Deliveries)) / t.Seconds }

func (t *traffic) add(more traffic) {
	*t = traffic{t.Messages + more.Messages, t.Deliveries + more.Deliveries, t.Seconds + more.Seconds, max(t.LongestConfirm, more.LongestConfirm)}
}

// load runs the client, with 500 sends unconfirmed. It checks the order and the content of all that it receives.
func (r *rig) load(s *server.Server, flags ...any) (t traffic) {
	client := exec.CommandContext(r.ctx, *clientPath, "-p", must(url.Parse(s.AMQP)).Port())
	for _, flag := range flags {
		client.Args = append(client.Args, fmt.Sprint(flag))
	}
	client.Stderr = os.Stderr
	report, err := client.Output()
	if err != nil {
		check(fmt.Errorf("%v: %w", client, err))
	}
	check(json.Unmarshal(report, &t))
	return t
}

func (r *rig) fill(s *server.Server, queue string, count, body int) traffic {
	return r.load(s, "-t", queue, "-n", count, "-b", body)
}

// drain receives the messages from the number first on.
func (r *rig) drain(s *server.Server, queue string, first, count, body int) traffic {
	return r.load(s, "-s", queue, "-f", first, "-n", count, "-b", body)
}

// pass sends and receives through the hot queue for some seconds.
func (r *rig) pass(s *server.Server, seconds int) traffic {
	return r.load(s, "-t", "hot", "-s", "hot", "-d", seconds, "-b", hotBody)
}
