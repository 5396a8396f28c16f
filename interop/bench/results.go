//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// results holds the measured rounds of each contender under each workload.
type results map[series][]round

type series struct {
	contender contender
	workload  workload
}

func (rs results) add(c contender, w workload, r round) {
	key := series{c, w}
	rs[key] = append(rs[key], r)
}

func (rs results) median(c contender, w workload, figure func(round) float64) float64 {
	var values []float64
	for _, r := range rs[series{c, w}] {
		values = append(values, figure(r))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (rs results) printMedians(out io.Writer, of contest) {
	fmt.Fprint(out, "\nMedians for durable messages of 1 KiB, each sent, confirmed, received and accepted\n\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprint(table, "unconfirmed\tthrough\tmessages/s\tbroker CPU/message\tclient CPU/message\tclient's use of a core\t\n")
	for _, w := range of.workloads {
		for _, h := range of.heats {
			for _, c := range h.contenders {
				fmt.Fprintf(table, "%d\t%s\t%.0f\t%.1f µs\t%.1f µs\t%.0f%%\t\n", w.unconfirmed, c.name,
					rs.median(c, w, round.rate), rs.median(c, w, round.brokerMicros),
					rs.median(c, w, round.clientMicros), rs.median(c, w, round.clientLoad))
			}
		}
	}
}

// judge prints the ratios of the median rates, and returns an error for each that misses its target.
func (rs results) judge(out io.Writer, c contest) error {
	var missed []error
	fmt.Fprintln(out)
	for _, w := range c.workloads {
		for _, subject := range c.subjects {
			ratio := rs.median(subject, w, round.rate) / rs.median(c.baseline, w, round.rate)
			fmt.Fprintf(out, "%d unconfirmed: %s has %.2f times %s's rate; the target is %g\n",
				w.unconfirmed, subject.name, ratio, c.baseline.name, w.target)
			if ratio < w.target {
				missed = append(missed, fmt.Errorf("%s missed the target with %d unconfirmed", subject.name, w.unconfirmed))
			}
		}
	}
	return errors.Join(missed...)
}
