//go:build linux

package main

import (
	"io"
	"testing"
)

func TestJudgeHoldsMediansAgainstBothTargets(t *testing.T) {
	for name, test := range map[string]struct {
		contest contest
		rates   [2][]int // the last subject's, by workload; the baseline's and any other's is 100
		pass    bool
	}{
		"both just met":              {brokers, [2][]int{{300}, {150}}, true},
		"first missed":               {brokers, [2][]int{{299}, {900}}, false},
		"second missed":              {brokers, [2][]int{{900}, {149}}, false},
		"one bad round is outvoted":  {brokers, [2][]int{{310, 1, 300}, {150}}, true},
		"one good round is outvoted": {brokers, [2][]int{{290, 9000, 280}, {150}}, false},
		"even count takes the mean":  {brokers, [2][]int{{310, 280}, {150}}, false},
		"STOMP just met":             {protocols, [2][]int{{70}, {70}}, true},
		"STOMP missed the first":     {protocols, [2][]int{{69}, {100}}, false},
		"STOMP missed the second":    {protocols, [2][]int{{100}, {69}}, false},
		"replicas just met":          {replicas, [2][]int{{25}, {25}}, true},
		"only the standby missed":    {replicas, [2][]int{{24}, {25}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			measured := results{}
			all := append([]contender{test.contest.baseline}, test.contest.subjects...)
			for i, w := range test.contest.workloads {
				for _, c := range all[:len(all)-1] {
					measured.add(c, w, round{Messages: 100, Seconds: 1})
				}
				for _, rate := range test.rates[i] {
					measured.add(all[len(all)-1], w, round{Messages: rate, Seconds: 1})
				}
			}
			if err := measured.judge(io.Discard, test.contest); (err == nil) != test.pass {
				t.Errorf("judge returned %v, want a pass: %t", err, test.pass)
			}
		})
	}
}
