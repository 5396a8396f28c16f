package namespace_test

import (
	"fmt"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

// sink is a store that keeps nothing.
type sink struct{}

func (sink) Body(op.BodyID) ([]byte, bool) { return nil, false }
func (sink) Admit(int) error               { return nil }

// BenchmarkSendToTopic is the owner's work for a send that reaches one durable
// subscription, with its checks for back-pressure. The topics take turns. The
// message does not name its topic, so a pattern has to add that.
func BenchmarkSendToTopic(b *testing.B) {
	for _, test := range []struct{ topics, patterns int }{{1, 0}, {1, 10_000}, {100_000, 0}, {100_000, 10}, {100_000, 10_000}} {
		b.Run(fmt.Sprintf("%d topics, %d patterns", test.topics, test.patterns), func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			ns := namespace.New(namespace.Config{})
			ns.Output.Durable.Store = sink{}
			subscribe := func(name string) {
				must(ns.Declare(namespace.Declaration{Address: jms.Address{Kind: jms.Topic, Name: name, Subscription: "s"}}))
			}
			for i := range test.patterns {
				subscribe(fmt.Sprintf([...]string{"prices.m%d.*", "*.m%d.>", "#.m%d.#"}[i%3], i))
			}
			var targets []*namespace.Target
			for i := range test.topics {
				name := fmt.Sprintf("prices.m%d.s%d", i%max(test.patterns, 1), i)
				if test.patterns == 0 {
					subscribe(name)
				}
				t, err := ns.Target(jms.Address{Kind: jms.Topic, Name: name}, true)
				must(err)
				targets = append(targets, t)
			}
			m, err := (&message.Draft{Body: message.Body{Type: message.BytesBody, Data: []byte("body")}}).Build()
			must(err)
			sends := []namespace.Send{{Message: &m, Origin: &jms.Origin{}}}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				t, ledger := targets[i%len(targets)], &ns.Output.Durable
				sends[0].Target, ledger.Ops = t, ledger.Ops[:0]
				if must(ns.Commit(sends, nil, 1)); len(ledger.Ops) != 2 || ns.Congested(t) || ns.Full(t) {
					b.Fatalf("the send made %d operations, or has to wait", len(ledger.Ops))
				}
			}
		})
	}
}
