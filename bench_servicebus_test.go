package jetbus_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
)

// BenchmarkExpress has one send unconfirmed at a time, and a consumer that keeps up.
func BenchmarkExpress(b *testing.B) {
	for _, kind := range []struct {
		name    string
		express bool
	}{{"regular", false}, {"express", true}} {
		b.Run(kind.name, func(b *testing.B) {
			cfg := testConfig(b)
			cfg.Queues = map[string]jetbus.Settings{"q": {Express: kind.express}}
			broker, count, m := start(b, cfg), scaled(20_000), amqp.NewMessage(make([]byte, 1<<10))
			stored := journalSize(b, cfg)
			rate := pass(b, broker, "q", "q", count, func(sender *amqp.Sender) error { return sender.Send(b.Context(), m, nil) })
			check(b, broker.Close()) // which stores whatever is left
			written := journalSize(b, cfg) - stored
			if kind.express && written >= 1<<10 {
				b.Errorf("%d bytes were written, which is room for a body", written)
			}
			report(b, map[string]float64{"msgs/s": rate, "journal-B": float64(written)})
		})
	}
}

// BenchmarkRules sends, without waiting for each confirmation, to topics in which one rule matches.
func BenchmarkRules(b *testing.B) {
	const rounds = 5
	for _, kind := range []struct {
		name  string
		rules int
		rule  func(store string) jetbus.Rule
	}{
		{"sql", scaled(2000), func(store string) jetbus.Rule { return jetbus.Rule{SQL: "StoreName = '" + store + "'"} }},
		{"correlation", scaled(100_000), func(store string) jetbus.Rule {
			return jetbus.Rule{Correlation: &jetbus.Correlation{Label: "sale", Properties: map[string]any{"StoreName": store}}}
		}},
	} {
		b.Run(fmt.Sprintf("%s/rules=%d", kind.name, kind.rules), func(b *testing.B) {
			m := amqp.NewMessage(make([]byte, 256))
			m.Properties, m.ApplicationProperties = &amqp.MessageProperties{Subject: new("sale")}, map[string]any{"StoreName": "Store0"}
			// Each round has a broker of its own, so that the lone rule does not share a heap with the many.
			measure := func(rules int) float64 {
				cfg := testConfig(b)
				cfg.Topics = map[string]jetbus.Topic{"t": {Subscriptions: spread(rules, kind.rule)}}
				broker := start(b, cfg)
				defer func() { check(b, broker.Close()) }()
				return pass(b, broker, "t", "t/Subscriptions/s0", scaled(100_000), func(sender *amqp.Sender) error {
					return sender.Send(b.Context(), m, &amqp.SendOptions{Settled: true})
				})
			}
			var one, many []float64
			for range rounds {
				one, many = append(one, measure(1)), append(many, measure(kind.rules))
			}
			slices.Sort(one)
			slices.Sort(many)
			ratio := many[rounds/2] / one[rounds/2]
			if ratio < 0.5 {
				b.Errorf("the rate is %.2f of that with one rule", ratio)
			}
			report(b, map[string]float64{"msgs/s": many[rounds/2], "one-rule-msgs/s": one[rounds/2], "ratio": ratio})
		})
	}
}

// spread deals rules for Store0, Store1 and so on to at most 2,000 subscriptions.
func spread(rules int, rule func(store string) jetbus.Rule) map[string]jetbus.Subscription {
	subscriptions := map[string]jetbus.Subscription{}
	for i := range rules {
		name, store := fmt.Sprint("s", i%2000), fmt.Sprint("Store", i)
		if i < 2000 {
			subscriptions[name] = jetbus.Subscription{Rules: map[string]jetbus.Rule{}}
		}
		subscriptions[name].Rules[store] = rule(store)
	}
	return subscriptions
}

// pass returns how many messages a second are sent on one connection, and received and accepted on another.
func pass(b *testing.B, broker *jetbus.Broker, to, from string, count int, send func(*amqp.Sender) error) float64 {
	sender := must(session(b, broker).NewSender(b.Context(), to, &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeMixed.Ptr()}))
	receiver := must(session(b, broker).NewReceiver(b.Context(), from, &amqp.ReceiverOptions{Credit: 1000}))
	sent, began := make(chan error, 1), time.Now()
	go func() {
		var err error
		for i := 0; i < count && err == nil; i++ {
			err = send(sender)
		}
		sent <- err
	}()
	for range count {
		check(b, receiver.AcceptMessage(b.Context(), receive(b, receiver)))
	}
	check(b, <-sent)
	check(b, receiver.Close(b.Context()))
	return float64(count) / time.Since(began).Seconds()
}
