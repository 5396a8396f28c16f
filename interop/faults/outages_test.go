//go:build interop

package faults

import (
	"fmt"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"jetbus/interop/internal/harness"
)

// The limits on the outages of three nodes, with -timed, in seconds.
const (
	medianLimit = 15
	worstLimit  = 30
)

// outages has, by kind of fault, each time until a new client had a send and a completion confirmed.
// That is the failover if an owner was lost, and otherwise includes the fault's own length.
type outages map[string][]float64

func (o outages) add(k kind, outage time.Duration) { o[k.name] = append(o[k.name], outage.Seconds()) }

func (o outages) report(t *testing.T, limited bool) {
	table := tabwriter.NewWriter(t.Output(), 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprint(table, "outage after\ttimes\tmedian\tworst\t\n")
	for _, k := range kinds {
		times := o[k.name]
		if len(times) == 0 {
			continue
		}
		median, worst := harness.Median(times), slices.Max(times)
		fmt.Fprintf(table, "%s\t%d\t%.1f s\t%.1f s\t\n", k.name, len(times), median, worst)
		if limited && (median > medianLimit || worst > worstLimit) {
			t.Errorf("%s: the limits are %d s at the median and %d s at worst", k.name, medianLimit, worstLimit)
		}
	}
}
