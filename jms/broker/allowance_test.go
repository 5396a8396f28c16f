package broker_test

import (
	"fmt"
	"strings"
	"testing"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// bulky takes about 200 KiB once it is compiled.
var bulky = jms.ConsumerOptions{Selector: strings.Repeat("a OR ", 1000) + "a"}

// consumeUntilRefused returns the consumers that were granted.
func consumeUntilRefused(f *fixture, c *brokertest.Client, address, reason string) (links []*broker.Link) {
	f.Helper()
	for range 100 {
		l := c.OpenConsumer(at(address), bulky, nil)
		c.Flush()
		if err := c.Next().Err; err != nil {
			f.equal(err.Error(), jms.CodeOf(err) == jms.LimitExceeded && strings.Contains(err.Error(), reason), true)
			return links
		}
		links = append(links, l)
	}
	f.Fatal("none was refused")
	return nil
}

func TestGreedyConnectionsLeaveRoomForModestOnes(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxReserved = 4 * mib }, func(f *fixture) {
		first, second := f.connect(), f.connect()
		links := consumeUntilRefused(f, first, "q", "of a connection may take 2.0 MiB")
		f.equal("the first's consumers", len(links), 9)
		f.equal("the second's", len(consumeUntilRefused(f, second, "q", "of all connections")), 5)
		f.connect().SendAll("other", "m")
		f.wantTexts("other", "m")

		first.Detach(links[0])
		f.equal("after a link has closed", len(consumeUntilRefused(f, second, "q", "of all connections")), 1)
		first.Close(jms.Lost)
		first.Expect(broker.Ended)
		f.equal("after a connection has", len(consumeUntilRefused(f, second, "q", "of a connection")), 3)
	})
}

func TestWhatIsRefusedOrOverKeepsNoMemory(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxReserved, cfg.NoAutoCreate = mib/2, true }, func(f *fixture) {
		c := f.connect()
		coordinator := c.Coordinator()
		for range 2000 {
			c.OpenProducer(at("missing"), jms.ProducerOptions{}, nil)
			c.RollBack(c.Begin(coordinator, 0), 0)
			c.Flush()
			_ = c.ExpectError(broker.Opened, jms.NotFound)
			c.Expect(broker.Begun)
			c.Expect(broker.Discharged)
		}
		for range 1021 {
			c.Transaction(coordinator)
		}
		c.Begin(coordinator, 0)
		c.Flush()
		_ = c.ExpectError(broker.Begun, jms.LimitExceeded)
	})
}

func TestALongSelectorCountsAsManyEntities(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxEntities = 100 }, func(f *fixture) {
		c := f.connect()
		links := consumeUntilRefused(f, c, "topic://t", "may have 100 queues")
		f.equal("the subscribers", len(links), 2)
		c.Detach(links[0])
		c.Detach(links[1])
		for i := range 99 {
			c.Producer(fmt.Sprint("q", i))
		}
		c.OpenProducer(at("one-more"), jms.ProducerOptions{}, nil)
		c.Flush()
		_ = c.ExpectError(broker.Opened, jms.LimitExceeded)
	})
}

func TestConnectionsThatDoNotReadNarrowTheWindows(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxUnwritten = mib }, func(f *fixture) {
		for range 100 {
			f.connect().SendAll("q", strings.Repeat("x", 100<<10))
		}
		// unread returns what a new consumer is dealt while its bridge writes nothing.
		unread := func(c *brokertest.Client) []broker.Event {
			c.Consumer("q", peekLock, 100)
			f.pass(broker.MaxStall)
			return c.Take(nil)
		}
		first, second := f.connect(), f.connect()
		hoard, held := unread(first), unread(second)
		f.equal("the deliveries", []int{len(hoard), len(held)}, []int{11, 1})

		second.Written(held[0].Link, &held[0].Delivery)
		second.Flush()
		f.pass(broker.MaxStall)
		f.equal("those after a write", len(second.Take(nil)), 1)

		first.Close(jms.Clean)
		f.pass(broker.MaxStall)
		f.equal("those once there is room", len(unread(f.connect())), 10)
	})
}
