package stomp_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestAutoAckDeletes(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a", "b", "c")
		p := f.connect()
		p.do("SUBSCRIBE", "id:s", "destination:/queue/q", "prefetch-count:1")
		p.expect("MESSAGE", "subscription:s", "destination:/queue/q", "ack:")
		p.receive("b", "c")
		p.leave()
		f.holds("q")
	})
}

func TestAckModes(t *testing.T) {
	for mode, left := range map[string][]string{"client": {"c"}, "client-individual": {"a", "c"}} {
		withBroker(t, nil, func(f *fixture) {
			f.fill("q", "a", "b", "c")
			f.fill("other", "x")
			p := f.connect()
			p.do("SUBSCRIBE", "id:other", "destination:other", "ack:"+mode)
			p.receive("x")
			p.do("SUBSCRIBE", "id:s", "destination:q", "ack:"+mode)
			p.send("ACK", p.receive("a", "b", "c")[1])
			p.do("DISCONNECT")
			f.holds("q", left...)
			f.holds("other", "x")
		})
	}
}

func TestALostConnectionMarksItsMessages(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a", "b")
		p := f.connect()
		p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client")
		p.receive("a", "b")
		p.leave()
		f.holds("q", "a*", "b*")
	})
}

func TestPrefetch(t *testing.T) {
	for header, window := range map[string]int{
		"prefetch-count:2": 2, "activemq.prefetchSize:3": 3, "activemq.prefetchSize:0": 1, "none:given": 1000,
	} {
		withBroker(t, nil, func(f *fixture) {
			bodies := strings.Split(strings.Repeat("x", 1005), "")
			f.fill("q", bodies...)
			p := f.connect()
			p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client-individual", header)
			ids := p.receive(bodies[:window]...)
			p.quiet()
			p.send("ACK", ids[window-1])
			p.send("ACK", ids[window-1])
			p.receive("x")
			p.quiet()
		})
	}
}

func TestNack(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.MaxDeliveries = 2 }, func(f *fixture) {
		f.fill("q", "a", "b")
		p := f.connect()
		p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client", "prefetch-count:1")
		p.send("NACK", p.receive("a")[0])
		again := p.expect("MESSAGE", "redelivered:true", "JMSXDeliveryCount:2")
		p.send("NACK", "message-id:"+again.Header.Get("message-id"))
		p.do("NACK", p.receive("b")[0], "requeue:false")
		f.holds("q")

		p.send("SUBSCRIBE", "id:dead", "destination:/queue/q/$DeadLetterQueue")
		p.expect("MESSAGE", "DeadLetterReason:MaxDeliveryCountExceeded")
		p.expect("MESSAGE", "DeadLetterReason:Rejected")
	})
}

func TestALateAckDoesNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a", "b")
		p, other := f.connect(), f.connect()
		p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client")
		ids := p.receive("a", "b")
		p.do("ACK", ids[0])
		p.late("NACK", ids[0])
		p.do("UNSUBSCRIBE", "id:s")
		p.late("ACK", ids[1])

		f.fill("q", "c")
		other.send("SUBSCRIBE", "id:s", "destination:q", "ack:client")
		other.receive("b", "c")
		other.late("ACK", ids[1]) // the same numbers, of another session
		other.do("DISCONNECT")
		f.holds("q", "b", "c")
	})
}

func TestAckAfterTheLockRanOut(t *testing.T) {
	redelivered := func(mode string, test func(f *fixture, p *peer, stale, fresh string)) {
		withBroker(t, func(cfg *broker.Config) { cfg.Defaults.LockDuration = time.Minute }, func(f *fixture) {
			f.fill("q", "a")
			p := f.connect()
			p.send("SUBSCRIBE", "id:s", "destination:q", "ack:"+mode)
			ids := p.receive("a", "a")
			test(f, p, ids[0], ids[1])
		})
	}
	redelivered("client-individual", func(f *fixture, p *peer, stale, _ string) {
		p.late("ACK", stale)
		p.do("DISCONNECT")
		f.holds("q", "a*")
	})
	redelivered("client-individual", func(f *fixture, p *peer, stale, _ string) {
		p.send("ACK", stale)
		p.do("DISCONNECT")
		f.holds("q", "a*")
	})
	redelivered("client", func(f *fixture, p *peer, _, fresh string) {
		p.do("ACK", fresh)
		p.do("DISCONNECT")
		f.holds("q")
	})
}

func TestNoMessageIsLostToUnsubscribe(t *testing.T) {
	for _, mode := range []string{"auto", "client"} {
		withBroker(t, nil, func(f *fixture) {
			const total = 3000
			f.fill("q", strings.Split(strings.Repeat("x", total), "")...)
			p := f.connect()
			p.do("SUBSCRIBE", "id:s", "destination:q", "ack:"+mode, "prefetch-count:10")
			p.receive("x")
			p.send("UNSUBSCRIBE", "id:s", "receipt:r")
			received := 1
			for (<-p.frames).Command == "MESSAGE" {
				received++
			}
			p.quiet()
			if mode == "client" {
				received = 0
			}
			equal(f.T, "left", len(brokertest.Connect(f, f.broker).Texts("q")), total-received)
		})
	}
}

func TestTopicsAndQueuesShareNames(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p, first, second := f.connect(), f.connect(), f.connect()
		first.do("SUBSCRIBE", "id:s", "destination:/topic/n")
		second.do("SUBSCRIBE", "id:s", "destination:n", "subscription-type:MULTICAST", "ack:client")
		p.write(wire("SEND", "a", "destination:/topic/n"), wire("SEND", "b", "destination:/queue/n"),
			wire("SEND", "c", "destination:n", "destination-type:MULTICAST"), wire("SEND", "d", "destination:n"))
		first.receive("a", "c")
		second.receive("a", "c")
		f.holds("/queue/n", "b", "d")
	})
}

func TestPriorityAndExpiry(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		soon := fmt.Sprint("expires:", time.Now().Add(time.Second).UnixMilli())
		f.connect().write(wire("SEND", "never", "destination:q", "expires:0"), wire("SEND", "absolute", "destination:q", soon),
			wire("SEND", "relative", "destination:q", "expiration:2000"), wire("SEND", "urgent", "destination:q", "priority:9"))
		f.holds("q", "urgent", "never", "absolute", "relative")
		time.Sleep(time.Second)
		f.holds("q", "urgent", "never", "relative")
		time.Sleep(time.Second)
		f.holds("q", "urgent", "never")
	})
}

func TestManyDestinations(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.connect()
		for i := range 6000 {
			p.write(wire("SEND", fmt.Sprint(i/3000), fmt.Sprint("destination:q", i%3000)))
		}
		p.do("DISCONNECT")
		for i := range 200 {
			f.holds(fmt.Sprint("q", i*15), "0", "1")
		}
	})
}

func TestNoReceiptOvertakesTheStore(t *testing.T) {
	for _, command := range []string{"SEND", "ACK", "NACK", "UNSUBSCRIBE", "DISCONNECT", "repeated ACK"} {
		journal := memjournal.New(1 << 20)
		withBroker(t, on(journal), func(f *fixture) {
			f.fill("q", "a")
			p := f.connect()
			p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client")
			id := p.receive("a")[0]
			resume := journal.Stall()
			defer resume()
			p.write(map[string]string{
				"SEND":         wire("SEND", "", "destination:other", "receipt:r"),
				"ACK":          wire("ACK", "", id, "receipt:r"),
				"NACK":         wire("NACK", "", id, "receipt:r", "requeue:false"),
				"UNSUBSCRIBE":  wire("ACK", "", id) + wire("UNSUBSCRIBE", "", "id:s", "receipt:r"),
				"DISCONNECT":   wire("ACK", "", id) + wire("DISCONNECT", "", "receipt:r"),
				"repeated ACK": wire("ACK", "", id) + wire("ACK", "", id, "receipt:r"),
			}[command])
			p.quiet()
			resume()
			p.expect("RECEIPT", "receipt-id:r")
		})
	}
}

func TestAFailedStoreConfirmsNothing(t *testing.T) {
	journal := memjournal.New(1 << 20)
	withBroker(t, on(journal), func(f *fixture) {
		p := f.connect()
		journal.CrashAfter(0)
		p.write(wire("SEND", "a", "destination:q", "receipt:r"), wire("DISCONNECT", "", "receipt:bye"))
		p.refused("cannot store")
	})
}

func on(journal *memjournal.Journal) func(*broker.Config) {
	return func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: journal, Capacity: 1 << 30, CacheSize: 64 << 20})
	}
}

// congest makes the broker hold back its answers to sends on /topic/slow, until
// the returned function is called.
func congest(f *fixture, p *peer) (relieve func()) {
	subscriber := brokertest.Connect(f, f.broker)
	link := subscriber.Consumer("/topic/slow", jms.ConsumerOptions{}, 0)
	f.fill("/topic/slow", strings.Repeat("x", 2<<20))
	p.write(wire("SEND", "x", "destination:/topic/slow", "receipt:slow"))
	p.quiet()
	return func() {
		subscriber.CloseLink(link)
		subscriber.Flush()
	}
}

func smallBacklog(cfg *broker.Config) { cfg.SubscriberBacklog = 2 << 20 }

func TestTheReceiptOfASendPrecedesItsMessage(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.subscriber("q")
		for range 100 {
			p.do("SEND", "destination:q")
			p.receive("")
		}
	})
}

func TestReceiptsKeepTheOrderOfFrames(t *testing.T) {
	withBroker(t, smallBacklog, func(f *fixture) {
		p := f.connect()
		relieve := congest(f, p)
		p.write(wire("SEND", "a", "destination:q", "receipt:"), wire("SUBSCRIBE", "", "id:s", "destination:q", "receipt:subscribed"))
		p.quiet()
		relieve()
		p.expect("RECEIPT", "receipt-id:slow")
		p.expect("RECEIPT", "receipt-id:")
		p.expect("RECEIPT", "receipt-id:subscribed")
		p.receive("a")
	})
}

func TestASlowedProducerIsNotReadNorBlamedForSilence(t *testing.T) {
	withBroker(t, smallBacklog, func(f *fixture) {
		p := f.connect("heart-beat:500,0")
		relieve := congest(f, p)
		go func() {
			_, _ = io.WriteString(p, strings.Repeat(wire("SEND", "x", "destination:q"), 5000)+wire("DISCONNECT", "", "receipt:bye"))
		}()
		time.Sleep(2 * time.Second)
		synctest.Wait()
		queue := brokertest.Connect(f, f.broker)
		equal(f.T, "sends read", len(queue.Texts("q")), 1023)
		relieve()
		p.expect("RECEIPT", "receipt-id:slow")
		p.expect("RECEIPT", "receipt-id:bye")
		equal(f.T, "sends read", len(queue.Texts("q")), 5000)
	})
}

func TestAPublisherToManyTopicsIsSlowedToo(t *testing.T) {
	withBroker(t, smallBacklog, func(f *fixture) {
		slow, p := f.subscriber("/topic/p.*", "prefetch-count:1"), f.connect()
		for i := range 10_000 {
			p.write(wire("SEND", strings.Repeat("x", 8<<10), fmt.Sprint("destination:/topic/p.", i)))
		}
		p.do("DISCONNECT")
		slow.expect("MESSAGE")
		slow.refused("subscri")
	})
}

func TestASlowSubscriberIsToldWhyItEnds(t *testing.T) {
	withBroker(t, smallBacklog, func(f *fixture) {
		slow, p := f.connect(), f.connect()
		slow.do("SUBSCRIBE", "id:s", "destination:/topic/t", "ack:client", "prefetch-count:1")
		large := strings.Repeat("x", 1<<20)
		for range 4 {
			p.write(wire("SEND", large, "destination:/topic/t"))
		}
		slow.receive(large)
		slow.refused("subscri")
		p.do("DISCONNECT")
	})
}
