//go:build linux

package main

import (
	"errors"
	"slices"
	"testing"
)

// ran returns rounds of a second at those rates, in each of which the broker took a second of CPU.
func ran(c contender, rates ...int) result {
	r := result{contender: c}
	for _, rate := range rates {
		r.rounds = append(r.rounds, round{Deliveries: rate, Seconds: 1, BrokerCPU: 1, ClientCPU: 0.25})
	}
	return r
}

func waited(c contender, seconds float64) result {
	return result{contender: c, rounds: []round{{Deliveries: 1, Seconds: 1, P99: seconds}}}
}

func under(c contest, name string, results ...result) standing {
	return standing{c.workloads[slices.IndexFunc(c.workloads, func(w workload) bool { return w.name == name })], results}
}

func TestJudge(t *testing.T) {
	refused := func(c contender) result { return result{contender: c, err: errRefused} }
	failed := ran(rabbitMQ, 1)
	failed.err = errors.New("lost a message")
	frugal := ran(rabbitMQ, 50)
	frugal.rounds[0].BrokerCPU = 0.1

	for name, test := range map[string]struct {
		contest  contest
		workload string
		results  []result
		pass     bool
	}{
		"just met":                    {peers, "topic", []result{ran(jetbus, 300), ran(artemis, 100), ran(rabbitMQ, 50)}, true},
		"the first peer is better":    {peers, "topic", []result{ran(jetbus, 299), ran(artemis, 100), ran(rabbitMQ, 50)}, false},
		"the second peer is better":   {peers, "topic", []result{ran(jetbus, 299), ran(artemis, 50), ran(rabbitMQ, 100)}, false},
		"one bad round is outvoted":   {peers, "topic", []result{ran(jetbus, 310, 1, 300), ran(artemis, 100)}, true},
		"one good round is outvoted":  {peers, "topic", []result{ran(jetbus, 290, 9000, 280), ran(artemis, 100)}, false},
		"an even count has the mean":  {peers, "topic", []result{ran(jetbus, 310, 280), ran(artemis, 100)}, false},
		"rate and CPU met":            {peers, "queue", []result{ran(jetbus, 400), ran(artemis, 100), ran(rabbitMQ, 50)}, true},
		"the slower peer is cheaper":  {peers, "queue", []result{ran(jetbus, 400), ran(artemis, 100), frugal}, false},
		"half the shorter wait":       {peers, "latency", []result{waited(jetbus, 1), waited(artemis, 9), waited(rabbitMQ, 2)}, true},
		"half only the longer wait":   {peers, "latency", []result{waited(jetbus, 2), waited(artemis, 9), waited(rabbitMQ, 3)}, false},
		"a peer may refuse":           {peers, "tx", []result{ran(jetbus, 150), ran(artemis, 100), refused(rabbitMQ)}, true},
		"the other peer still counts": {peers, "tx", []result{ran(jetbus, 149), ran(artemis, 100), refused(rabbitMQ)}, false},
		"jetbus may not refuse":       {peers, "tx", []result{refused(jetbus), ran(artemis, 100)}, false},
		"a peer may not fail":         {peers, "tx", []result{ran(jetbus, 900), ran(artemis, 100), failed}, false},
		"alone there is no target":    {peers, "queue", []result{ran(jetbus, 1)}, true},
		"replicas just met":           {replicas, "lone", []result{ran(oneNode, 100), ran(atOwner, 25), ran(atStandby, 25)}, true},
		"only the standby missed":     {replicas, "lone", []result{ran(oneNode, 100), ran(atOwner, 25), ran(atStandby, 24)}, false},
	} {
		t.Run(name, func(t *testing.T) {
			err := test.contest.judge([]standing{under(test.contest, test.workload, test.results...)})
			if (err == nil) != test.pass {
				t.Errorf("judge returned %v, want a pass: %t", err, test.pass)
			}
		})
	}
}

func TestLatencyIsOfferedHalfTheBetterPeersRate(t *testing.T) {
	latency := under(peers, "latency").workload
	other := under(peers, "topic", ran(artemis, 5000))
	for want, queue := range map[int]standing{
		150: under(peers, "queue", ran(jetbus, 900), ran(artemis, 100), ran(rabbitMQ, 300)),
		7:   under(peers, "queue", ran(jetbus, 900)),
	} {
		if got := peers.paced(latency, []standing{queue, other}, 7).load.offered; got != want {
			t.Errorf("offered %d, want %d", got, want)
		}
	}
}
