package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/temp"
)

func temporary(c *brokertest.Client, kind jms.Kind) *broker.Link {
	c.OpenProducer(jms.Address{Kind: kind}, jms.ProducerOptions{Temporary: true}, nil)
	return c.Expect(broker.Opened).Link
}

func TestATemporaryDestinationIsItsOwnersAndEndsWithIt(t *testing.T) {
	for _, kind := range []jms.Kind{jms.Queue, jms.Topic} {
		for _, byDeleting := range []bool{true, false} {
			withBroker(t, nil, func(f *fixture) {
				owner, other, before := f.connect(), f.connect(), f.records()
				node := temporary(owner, kind)
				name := node.Address().Name
				other.OpenConsumer(brokertest.Address(name), peekLock, nil)
				f.refused(other, broker.Opened, jms.InUse, "only the connection that created")

				owner.Consumer(name, peekLock, 1)
				producer := other.Producer(name)
				other.Put(producer, "a", "_AMQ_DUPL_ID", "7")
				other.Put(producer, "b")
				f.delivered(owner, "a")

				if byDeleting {
					owner.Detach(node)
					f.refused(owner, broker.Closed, jms.NotFound, "is gone")
				} else {
					owner.Close(jms.Lost)
					owner.Expect(broker.Ended)
				}
				other.SendText(producer, "late", 0)
				f.refused(other, broker.Sent, jms.NotFound, "is gone")
				other.OpenProducer(brokertest.Address(name), jms.ProducerOptions{}, nil)
				f.refused(other, broker.Opened, jms.NotFound, "is gone")
				f.pass(time.Second)
				f.equal("records", f.records(), before)
				f.equal("more events", owner.Quiet(), true)
			})
		}
	}
}

func TestADeletedTemporaryQueueGivesItsMemoryBack(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Transient = temp.NewStore(10_000) }, func(f *fixture) {
		c := f.connect()
		for range 20 {
			node := temporary(c, jms.Queue)
			c.Put(node, strings.Repeat("x", 6000))
			c.Detach(node)
		}
	})
}

func TestATemporaryTopicHasNoDurableSubscription(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connectAs("id")
		c.OpenConsumer(temporary(c, jms.Topic).Address(), durably(), nil)
		f.refused(c, broker.Opened, jms.NotAllowed, "cannot have a durable subscription")
		c.OpenConsumer(jms.Address{Kind: jms.Topic}, jms.ConsumerOptions{Temporary: true, Selector: "a ="}, nil)
		f.refused(c, broker.Opened, jms.Invalid, "selector")
	})
}

func TestTheTemporaryDestinationsOfAConnectionHaveALimit(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		first := temporary(c, jms.Queue)
		for range temp.MaxPerOwner {
			c.OpenProducer(jms.Address{}, jms.ProducerOptions{Temporary: true}, nil)
		}
		for range temp.MaxPerOwner - 1 {
			c.Expect(broker.Opened)
		}
		f.refused(c, broker.Opened, jms.LimitExceeded, "50000 temporary")
		temporary(f.connect(), jms.Queue)
		c.Detach(first)
		temporary(c, jms.Queue)
	})
}
