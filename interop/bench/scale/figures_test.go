//go:build linux

package main

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestOnlyTheFullSizeIsJudged(t *testing.T) {
	for name, test := range map[string]struct {
		result
		pass bool
	}{
		"under a ceiling":   {result{full: []figure{{value: 39, under: 40}}}, true},
		"at a ceiling":      {result{full: []figure{{value: 40, under: 40}}}, false},
		"at a floor":        {result{full: []figure{{value: 80, atLeast: 80}}}, true},
		"under a floor":     {result{full: []figure{{value: 79, atLeast: 80}}}, false},
		"no number":         {result{full: []figure{{value: math.NaN(), atLeast: 80}}}, false},
		"a miss at a tenth": {result{tenth: []figure{{value: 79, atLeast: 80}}}, true},
		"a failed trial":    {result{err: errors.New("lost a message")}, false},
	} {
		if err := judge([]result{test.result}); (err == nil) != test.pass {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheTableHasBothSizesAndTheTarget(t *testing.T) {
	var table strings.Builder
	printTable(&table, []result{{
		title: "A backlog",
		tenth: []figure{{name: "Resident", value: 123.4, unit: " MiB"}},
		full:  []figure{{name: "Resident", value: 1234, unit: " MiB", under: 1024}},
	}})
	if want := "| A backlog | Resident | 123 MiB | 1,230 MiB | under 1,024 MiB |\n"; !strings.HasSuffix(table.String(), want) {
		t.Errorf("got %s", &table)
	}
}
