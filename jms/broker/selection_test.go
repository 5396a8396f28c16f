package broker_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/op"
)

// countingStore counts how often a queue looks at a body.
type countingStore struct {
	broker.DurableStore
	looks *int
}

func (s countingStore) Body(id op.BodyID) ([]byte, bool) {
	*s.looks++
	return s.DurableStore.Body(id)
}

// TestPollingADeepQueueLooksAtNoMessageTwice has more bodies than the cache holds.
func TestPollingADeepQueueLooksAtNoMessageTwice(t *testing.T) {
	const depth = 10_000
	var looks int
	withBroker(t, func(cfg *broker.Config) { cfg.Durable = countingStore{cfg.Durable, &looks} }, func(f *fixture) {
		c := f.connect()
		producer := c.Producer("q")
		for i := range depth {
			id := fmt.Sprint(i)
			c.Send(broker.Send{Link: producer, Message: brokertest.Message(id, "JMSCorrelationID", id, "n", id)}, 0)
		}
		for range depth {
			c.Expect(broker.Sent)
		}
		f.restart()
		c = f.connect()
		producer = c.Producer("q")
		// Another consumer's group is no reason to start again.
		pinning := f.connect()
		pinning.Consumer("q", selecting(peekLock, "JMSCorrelationID = 'pin'"), 1)
		for range 2 {
			c.Put(producer, "pinned", "JMSCorrelationID", "pin", "JMSXGroupID", "g", "n", "5000")
		}
		pinning.Expect(broker.Delivered)
		// Each poll has a consumer of its own, as with Spring's JmsTemplate.
		poll := func(selector string, maxLooks int, want ...string) {
			f.Helper()
			looks = 0
			l := c.Consumer("q", selecting(peekLock, selector), 0)
			f.equal(selector, textsOf(c.Drain(l, 0)), want)
			if c.Detach(l); looks > maxLooks {
				f.Errorf("%s looked at %d bodies, want at most %d", selector, looks, maxLooks)
			}
		}
		poll("JMSCorrelationID = '7000'", 5, "7000")
		poll("JMSCorrelationID = '9999' AND n = '1'", 5)
		poll("JMSCorrelationID = 'none'", 0)

		poll("n = '5000'", 5*depth, "5000")
		poll("n = '5000'", 10, "5000") // it came back behind the cursor
		c.Put(producer, "new", "n", "5000", "JMSCorrelationID", "7000")
		poll("n = '5000'", 10, "5000", "new")
		poll("JMSCorrelationID = '7000'", 10, "7000", "new")
	})
}

func TestABrowserChangesNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a", "b")
		before := f.records()
		for _, options := range []jms.ConsumerOptions{{Browse: true}, {Browse: true, ReceiveAndDelete: true}} {
			seen := c.Drain(c.Consumer("q", options, 0), 0)
			f.equal("seen", textsOf(seen), []string{"a", "b"})
			c.SettleAndConfirm(brokertest.Settlement(seen[0], jms.Complete), 0)
			c.Expect(broker.Settled)
		}
		f.pass(time.Second)
		f.equal("records", f.records(), before)
		f.wantTexts("q", "a", "b")
	})
}

func TestAGroupStaysWithItsConsumerUntilItEnds(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, first, second := f.connect(), f.connect(), f.connect()
		producer := c.Producer("q")
		first.Consumer("q", receiveAndDelete, 10)
		second.Consumer("q", receiveAndDelete, 10)
		for _, sequence := range []string{"1", "2", "-1"} {
			c.Put(producer, sequence, "JMSXGroupID", "g", "JMSXGroupSeq", sequence)
			f.delivered(first, sequence)
		}
		c.Put(producer, "anew", "JMSXGroupID", "g")
		f.delivered(second, "anew")
	})
}

func TestOnlyGroupsWithNoMessageAreForgotten(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, first, second := f.connect(), f.connect(), f.connect()
		producer, l := c.Producer("q"), first.Consumer("q", peekLock, 1<<20)
		c.Put(producer, "held", "JMSXGroupID", "busy")
		f.delivered(first, "held")
		for i := range 4097 {
			c.Put(producer, "m", "JMSXGroupID", fmt.Sprint(i))
			first.Settle(brokertest.Settlement(first.Expect(broker.Delivered), jms.Complete))
			first.Flush()
		}
		first.Flow(l, 4098, 0, false)
		first.Flush()
		c.Put(producer, "pinned", "JMSXGroupID", "busy")
		c.Put(producer, "freed", "JMSXGroupID", "0")
		f.equal("the second's", textsOf(second.Drain(second.Consumer("q", peekLock, 0), 0)), []string{"freed"})
	})
}

func TestASelectorWithoutCreditMissesNothingThatComesBack(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, other := f.connect(), f.connect()
		c.SendAll("q", slices.Repeat([]string{"m"}, 300)...)
		l := c.Consumer("q", selecting(peekLock, "JMSRedelivered"), 0)
		f.equal("at first", len(c.Drain(l, 0)), 0)

		// Each comes back behind the cursor, and all but every hundredth then leave.
		consumer := other.Consumer("q", peekLock, 0)
		for i, e := range other.Drain(consumer, 0) {
			other.Settle(brokertest.Settlement(e, jms.Abandon))
			other.Flow(consumer, 1<<30+uint32(i), 1, false)
			if again := other.Expect(broker.Delivered); i%100 != 0 {
				other.Settle(brokertest.Settlement(again, jms.Complete))
			}
		}
		other.Detach(consumer)
		f.equal("afterwards", len(c.Drain(l, 1<<30)), 3)
	})
}

func TestAQueueKeepsThePlacesOfItsLastConsumersOnly(t *testing.T) {
	var looks int
	withBroker(t, func(cfg *broker.Config) { cfg.Durable = countingStore{cfg.Durable, &looks} }, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", slices.Repeat([]string{"m"}, 300)...)
		poll := func(n int) int {
			looks = 0
			l := c.Consumer("q", selecting(peekLock, fmt.Sprint("n = ", n)), 0)
			c.Drain(l, 0)
			c.Detach(l)
			return looks
		}
		for n := range 65 {
			poll(n)
		}
		f.equal("looks", []int{poll(1), poll(0)}, []int{0, 300})
	})
}

func TestABrowserLeavesNoPlaceThatMissedAMessage(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, wanted := f.connect(), selecting(peekLock, "n = '1'")
		c.Put(c.Producer("q"), "delayed", "n", "1", "AMQ_SCHEDULED_DELAY", "1000")
		c.SendAll("q", slices.Repeat([]string{"m"}, 300)...)
		browser := c.Consumer("q", jms.ConsumerOptions{Browse: true, Selector: wanted.Selector}, 0)
		f.equal("browsed", len(c.Drain(browser, 0)), 0)
		f.pass(time.Second)
		c.Detach(browser)
		f.equal("received", textsOf(c.Drain(c.Consumer("q", wanted, 0), 0)), []string{"delayed"})
	})
}

func TestNobodyOvertakesTheTransactionOfAClosedConsumer(t *testing.T) {
	for group, settings := range map[string]jms.Settings{"g": {}, "": {ExclusiveConsumer: true}} {
		withBroker(t, nil, func(f *fixture) {
			f.declare("q", settings)
			c, second := f.connect(), f.connect()
			producer, tx := c.Producer("q"), c.Transaction(c.Coordinator())
			c.Put(producer, "1", "JMSXGroupID", group)
			c.Put(producer, "2", "JMSXGroupID", group)
			l := c.Consumer("q", peekLock, 1)
			completeIn(c, tx, f.delivered(c, "1"))
			c.Detach(l)
			second.Consumer("q", peekLock, 2)
			f.equal("the second waits", second.Quiet(), true)
			c.RollBack(tx, 0)
			c.Flush()
			f.delivered(second, "1")
			f.delivered(second, "2")
		})
	}
}
