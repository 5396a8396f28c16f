//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"jetbus/interop/internal/harness"
)

// figure is one measured number, and the target that it has at full size, if any.
type figure struct {
	name           string
	value          float64
	unit           string
	under, atLeast float64
}

func (f figure) String() string { return harness.Rounded(f.value) + f.unit }

func (f figure) target() string {
	switch {
	case f.under > 0:
		return "under " + humanize.Commaf(f.under) + f.unit
	case f.atLeast > 0:
		return humanize.Commaf(f.atLeast) + f.unit + " or more"
	}
	return ""
}

func (f figure) missed() bool {
	return f.under > 0 && f.value >= f.under || f.value < f.atLeast || math.IsNaN(f.value)
}

// result is a trial's figures at its two sizes, in the same order. Either may be missing.
type result struct {
	title       string
	tenth, full []figure
	err         error
}

func printTable(out io.Writer, results []result) {
	fmt.Fprint(out, "\n| Work | Figure | At a tenth | At full size | Target |\n|---|---|---|---|---|\n")
	cell := func(figures []figure, i int) string {
		if figures == nil {
			return ""
		}
		return figures[i].String()
	}
	for _, r := range results {
		rows, title := r.full, r.title
		if rows == nil {
			rows = r.tenth
		}
		for i, f := range rows {
			fmt.Fprintf(out, "| %s | %s | %s | %s | %s |\n", title, f.name, cell(r.tenth, i), cell(r.full, i), f.target())
			title = ""
		}
	}
}

// judge returns an error for each trial that failed, and each target that was missed.
func judge(results []result) (err error) {
	for _, r := range results {
		if r.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", r.title, r.err))
		}
		for _, f := range r.full {
			if f.missed() {
				err = errors.Join(err, fmt.Errorf("%s: %s: %s, but the target is %s", r.title, f.name, f, f.target()))
			}
		}
	}
	return err
}
