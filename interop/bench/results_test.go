//go:build linux

package main

import (
	"io"
	"testing"
)

func TestJudgeHoldsMediansAgainstBothTargets(t *testing.T) {
	for name, test := range map[string]struct {
		rates [2][]int // jetbus's, by workload; RabbitMQ's is always 100
		pass  bool
	}{
		"both just met":              {[2][]int{{300}, {150}}, true},
		"first missed":               {[2][]int{{299}, {900}}, false},
		"second missed":              {[2][]int{{900}, {149}}, false},
		"one bad round is outvoted":  {[2][]int{{310, 1, 300}, {150}}, true},
		"one good round is outvoted": {[2][]int{{290, 9000, 280}, {150}}, false},
		"even count takes the mean":  {[2][]int{{310, 280}, {150}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			measured := results{}
			for i, w := range workloads {
				measured.add(rabbitMQ, w, round{Messages: 100, Seconds: 1})
				for _, rate := range test.rates[i] {
					measured.add(jetbus, w, round{Messages: rate, Seconds: 1})
				}
			}
			if err := measured.judge(io.Discard); (err == nil) != test.pass {
				t.Errorf("judge returned %v, want a pass: %t", err, test.pass)
			}
		})
	}
}
