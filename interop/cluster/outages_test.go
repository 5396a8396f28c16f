//go:build interop

package cluster

import (
	"fmt"
	"slices"
	"testing"
	"text/tabwriter"
	"time"
)

// The limits on the outages of the faults, with -timed.
const (
	medianLimit = 15 * time.Second
	worstLimit  = 30 * time.Second
)

// outages has, by fault, each time until both a send and a completion were confirmed again.
type outages map[string][]time.Duration

func medianAndWorst(times []time.Duration) (median, worst time.Duration) {
	times = slices.Sorted(slices.Values(times))
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2, times[len(times)-1]
}

func (o outages) report(t *testing.T) {
	table := tabwriter.NewWriter(t.Output(), 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(name string, times []time.Duration) {
		if len(times) > 0 {
			median, worst := medianAndWorst(times)
			fmt.Fprintf(table, "%s\t%d\t%.1f s\t%.1f s\t\n", name, len(times), median.Seconds(), worst.Seconds())
		}
	}
	fmt.Fprint(table, "outage after\ttimes\tmedian\tworst\t\n")
	var all []time.Duration
	for _, f := range faults {
		row(f.name, o[f.name])
		all = append(all, o[f.name]...)
	}
	row("any of these", all)
	row(handover.name, o[handover.name])
	table.Flush()
	if median, worst := medianAndWorst(all); *timed && (median > medianLimit || worst > worstLimit) {
		t.Errorf("the limits are %v at the median and %v at worst", medianLimit, worstLimit)
	}
}
