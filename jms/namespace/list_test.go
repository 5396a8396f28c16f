package namespace_test

import (
	"fmt"
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/namespace"
)

// BenchmarkLooking is the owner's work for an operator's look at 100,000 queues.
// Beside the time for all of it, it reports the mean time of one turn.
func BenchmarkLooking(b *testing.B) {
	const count = 100_000
	ns := namespace.New(namespace.Config{})
	ns.Output.Durable.Store = sink{}
	var all []namespace.Declaration
	for i := range count {
		all = append(all, namespace.Declaration{Address: jms.Address{Kind: jms.Queue, Name: fmt.Sprint("Orders.", i*7919%count)}})
	}
	if err := ns.Declare(all...); err != nil {
		b.Fatal(err)
	}
	list := func(search string, skip int) (turns int) {
		l := namespace.Listing{Address: jms.Address{Kind: jms.Queue}, Search: search, Paging: jms.Page{Skip: skip, Top: jms.MaxPage}.Begin()}
		for done := false; !done; turns++ {
			done, _ = ns.List(&l)
		}
		return turns
	}
	for name, look := range map[string]func() (turns int){
		"overview":  func() int { ns.Overview(); return 1 },
		"last page": func() int { return list("", count-jms.MaxPage) },
		"search":    func() int { return list("none", 0) },
		"survey": func() (turns int) {
			for after, more := uint32(0), true; more; turns++ {
				var readings []jms.Reading
				readings, more = ns.Survey(after)
				after = readings[len(readings)-1].ID
			}
			return turns
		},
	} {
		b.Run(name, func(b *testing.B) {
			turns := 0
			for b.Loop() {
				turns += look()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(time.Microsecond)/float64(turns), "µs/turn")
		})
	}
}
