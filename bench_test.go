package jetbus_test

// Each of these benchmarks does a fixed amount of work, and so is meant for
// -benchtime=1x. With -short it does a hundredth.

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
)

// BenchmarkTemporaryQueues creates each queue, passes one message through it and deletes it.
func BenchmarkTemporaryQueues(b *testing.B) {
	cfg := testConfig(b)
	s := session(b, start(b, cfg))
	use := func() {
		receiver := must(s.NewReceiver(b.Context(), "", &amqp.ReceiverOptions{DynamicAddress: true}))
		sender := must(s.NewSender(b.Context(), receiver.Address(), nil))
		check(b, sender.Send(b.Context(), amqp.NewMessage(make([]byte, 1<<10)), nil))
		check(b, receiver.AcceptMessage(b.Context(), receive(b, receiver)))
		check(b, sender.Close(b.Context()))
		check(b, receiver.Close(b.Context()))
	}
	stored := journalSize(b, cfg)
	use() // the connection's buffers are not left behind by the queues
	queues, heap, began := scaled(10_000), liveHeap(), time.Now()
	for range queues {
		use()
	}
	took := time.Since(began)
	report(b, map[string]float64{
		"µs/queue":    micros(took) / float64(queues),
		"journal-B":   float64(journalSize(b, cfg) - stored),
		"heap-left-B": float64(liveHeap() - heap),
	})
}

// BenchmarkSelectiveReceive polls for a message that lies behind a backlog that does not match.
func BenchmarkSelectiveReceive(b *testing.B) {
	for _, depth := range []int{scaled(100_000), scaled(1_000_000)} {
		for _, way := range []struct {
			name     string
			selector func(id string) string
			keepLink bool
		}{
			{"correlation-id/new-link", func(id string) string { return "JMSCorrelationID = '" + id + "'" }, false},
			{"property/one-link", func(string) string { return "colour = 'green'" }, true},
			{"property/new-link", func(string) string { return "colour = 'green'" }, false},
		} {
			b.Run(fmt.Sprintf("%s/depth=%d", way.name, depth), func(b *testing.B) {
				benchmarkPolls(b, depth, way.selector, way.keepLink)
			})
		}
	}
}

func benchmarkPolls(b *testing.B, depth int, selector func(id string) string, keepLink bool) {
	const laterPolls = 50
	s := session(b, start(b, testConfig(b)))
	sender := must(s.NewSender(b.Context(), "deep", &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeMixed.Ptr()}))
	put := func(id, colour string, confirm bool) {
		m := amqp.NewMessage(make([]byte, 256))
		m.Properties, m.ApplicationProperties = &amqp.MessageProperties{CorrelationID: id}, map[string]any{"colour": colour}
		check(b, sender.Send(b.Context(), m, &amqp.SendOptions{Settled: !confirm}))
	}
	for i := range depth {
		put(fmt.Sprint("other-", i), "red", false)
	}

	var receiver *amqp.Receiver
	// poll times from the attach to the message, or on a link that is kept, from the credit to the drain.
	poll := func(id string) time.Duration {
		put(id, "green", true)
		began := time.Now()
		if receiver == nil {
			filters := []amqp.LinkFilter{amqp.NewSelectorFilter(selector(id))}
			receiver = must(s.NewReceiver(b.Context(), "deep", &amqp.ReceiverOptions{Credit: -1, Filters: filters}))
		}
		check(b, receiver.IssueCredit(1))
		m := receive(b, receiver)
		if keepLink {
			// It comes after the message, since go-amqp's drain takes back all credit.
			check(b, receiver.DrainCredit(b.Context(), nil))
		}
		took := time.Since(began)
		if m.Properties.CorrelationID != id {
			b.Fatalf("the poll for %s got %v", id, m.Properties.CorrelationID)
		}
		check(b, receiver.AcceptMessage(b.Context(), m))
		if !keepLink {
			check(b, receiver.Close(b.Context()))
			receiver = nil
		}
		return took
	}
	first, later := poll("first"), time.Duration(0)
	for i := range laterPolls {
		later += poll(fmt.Sprint("later-", i))
	}
	takeAll(b, s, "deep", depth, 256)
	report(b, map[string]float64{"µs/first-poll": micros(first), "µs/later-poll": micros(later) / laterPolls})
}

// BenchmarkFanOut sends to a topic with many durable subscriptions, one message at a time.
func BenchmarkFanOut(b *testing.B) {
	const messages = 20
	subscriptions := map[string]jetbus.Subscription{}
	for i := range scaled(1000) {
		subscriptions[fmt.Sprint("s", i)] = jetbus.Subscription{}
	}
	for _, size := range []int{1 << 10, 64 << 10} {
		b.Run(fmt.Sprintf("subscriptions=%d/body=%dKiB", len(subscriptions), size>>10), func(b *testing.B) {
			cfg := testConfig(b)
			cfg.Topics = map[string]jetbus.Topic{"wide": {Subscriptions: subscriptions}}
			s := session(b, start(b, cfg))
			sender := must(s.NewSender(b.Context(), "wide", nil))
			stored, began := journalSize(b, cfg), time.Now()
			for range messages {
				check(b, sender.Send(b.Context(), amqp.NewMessage(make([]byte, size)), nil))
			}
			took, each := time.Since(began), float64(journalSize(b, cfg)-stored)/messages
			for name := range subscriptions {
				takeAll(b, s, "wide/Subscriptions/"+name, messages, size)
			}
			report(b, map[string]float64{
				"µs/send":              micros(took) / messages,
				"journal-B/msg":        each,
				"journal-B/body-B":     each / float64(size),
				"extra-B/subscription": (each - float64(size)) / float64(len(subscriptions)),
			})
		})
	}
}

// takeAll fails unless an address yields count messages with bodies of that size.
func takeAll(b *testing.B, s *amqp.Session, address string, count, size int) {
	options := &amqp.ReceiverOptions{Credit: int32(min(count, 1000)), RequestedSenderSettleMode: amqp.SenderSettleModeSettled.Ptr()}
	receiver := must(s.NewReceiver(b.Context(), address, options))
	for range count {
		if got := len(receive(b, receiver).GetData()); got != size {
			b.Fatalf("%s has a body of %d bytes, want %d", address, got, size)
		}
	}
	check(b, receiver.Close(b.Context()))
}

// journalSize adds up the files in which JetStream keeps the records.
func journalSize(b *testing.B, cfg jetbus.Config) (size int64) {
	blocks := must(filepath.Glob(filepath.Join(cfg.Data, "jetstream", "*", "streams", "*", "msgs", "*.blk")))
	if len(blocks) == 0 {
		b.Fatalf("found no journal in %s", cfg.Data)
	}
	for _, block := range blocks {
		size += must(os.Stat(block)).Size()
	}
	return size
}

// liveHeap is that of the broker and the client together.
func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // a sync.Pool takes two rounds to empty
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func scaled(n int) int {
	if testing.Short() {
		return n / 100
	}
	return n
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op") // hides it, since it would count the set-up
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}
