package broker_test

import (
	"fmt"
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
