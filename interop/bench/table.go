//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"jetbus/interop/internal/harness"
)

// printTable writes the medians as Markdown.
func (c contest) printTable(out io.Writer, standings []standing) {
	row := func(cells ...string) { fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | ")) }
	row("Workload", "Broker", "Median", "Range of the rounds", "Broker CPU a message", "Client's share of a core", "Ratio", "Target")
	fmt.Fprintln(out, "|---|---|---|---|---|---|---|---|")
	for _, s := range standings {
		f, title := s.workload.targets[0].figure, s.workload.heading()
		for _, r := range s.results {
			if r.err != nil {
				row(title, string(r.contender), r.status(), "", "", "", "", "")
			} else {
				values := r.values(f)
				ratios, targets := verdictCells(c.verdicts(s, r))
				row(title, string(r.contender), f.format(r.median(f)), harness.Rounded(slices.Min(values))+" to "+harness.Rounded(slices.Max(values)),
					brokerCPU.format(r.median(brokerCPU)), fmt.Sprintf("%.0f%%", r.median(clientShare)), ratios, targets)
			}
			title = ""
		}
	}
}

// heading is the title, and what the figures are unless they are messages a second.
func (w workload) heading() string {
	if f := w.targets[0].figure; f.lessIsBetter {
		return w.title + ": " + f.name
	}
	if w.load.subscriptions > 0 {
		return w.title + ": deliveries"
	}
	return w.title
}

func verdictCells(verdicts []verdict) (ratios, targets string) {
	var rs, ts []string
	for _, v := range verdicts {
		bound, outcome := "at least", "met"
		if v.target.figure.lessIsBetter {
			bound = "at most"
		}
		if !v.met() {
			outcome = "**missed**"
		}
		rs = append(rs, fmt.Sprintf("%.2f of %s's %s", v.ratio, v.baseline, v.target.figure.name))
		ts = append(ts, fmt.Sprintf("%s %.2g: %s", bound, v.target.ratio, outcome))
	}
	return strings.Join(rs, "; "), strings.Join(ts, "; ")
}
