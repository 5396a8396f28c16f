package broker_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/queue"
	"jetbus/jms/topic"
	"jetbus/temp"
)

func withCredit(c *brokertest.Client, address jms.Address) *broker.Link {
	return c.OpenProducer(address, jms.ProducerOptions{Credit: true}, nil)
}

func TestAFullEntityStopsItsProducers(t *testing.T) {
	large := strings.Repeat("x", 1000)
	for target, source := range map[string]string{"/queue/q": "q", "/topic/t": "t::s"} {
		withBroker(t, nil, func(f *fixture) {
			f.declare(source, jms.Settings{MaxSize: 1000})
			c, late, relay, plain, to := f.connect(), f.connect(), f.connect(), f.connect(), brokertest.Address(target)
			l := withCredit(c, to)
			c.Expect(broker.Opened)
			c.SendText(l, large, 0)
			c.Expect(broker.Stopped)
			c.Expect(broker.Sent)

			withCredit(late, to)
			late.Expect(broker.Stopped)
			late.Expect(broker.Opened)

			relay.Send(broker.Send{Link: withCredit(relay, jms.Address{}), Message: brokertest.Message("relayed"), To: &to}, 0)
			relay.Expect(broker.Opened)
			relay.Expect(broker.Stopped)
			relay.Expect(broker.Sent)

			c.SendText(l, "under way", 0)
			f.equal("a send that was under way waits", c.Quiet(), true)
			plain.SendText(plain.Producer(target), "plain", 0)
			f.equal("a producer without credit waits", plain.Quiet(), true)

			reader := f.connect()
			reader.Consumer(source, receiveAndDelete, 1)
			for _, stopped := range []*brokertest.Client{c, late, relay} {
				stopped.Expect(broker.Resumed)
			}
			c.Expect(broker.Sent)
			plain.Expect(broker.Sent)
			f.wantTexts(source, "relayed", "under way", "plain")
		})
	}
}

func TestTheLogNamesAFullDestination(t *testing.T) {
	var log strings.Builder
	withBroker(t, func(cfg *broker.Config) { cfg.Log = zerolog.New(&log) }, func(f *fixture) {
		f.declare("orders", jms.Settings{MaxSize: 1})
		c := f.connect()
		c.SendText(withCredit(c, brokertest.Address("orders")), "fills it", 0)
		c.Expect(broker.Opened)
		c.Expect(broker.Stopped)
		f.equal("the warning in "+log.String(), strings.Contains(log.String(), `"address":"orders"`), true)
	})
}

func TestAProducerWithoutCreditWaitsForABoundedTime(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxSize: 1000})
		c, large, began := f.connect(), strings.Repeat("x", 1000), time.Now()
		l := c.Producer("q")
		c.Put(l, large)
		f.equal("the wait", time.Since(began), broker.Patience)
		c.SendText(l, "refused", 0)
		f.refused(c, broker.Sent, jms.LimitExceeded, `"q" has been full for 30s`)

		c.Consumer("q", receiveAndDelete, 1)
		f.delivered(c, large)
		c.Put(l, "taken")
		f.wantTexts("q", "taken")
	})
}

func TestAProducerThatWillNotStopIsRefused(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxSize: 1})
		c := f.connect()
		l := c.Producer("q")
		c.SendText(l, strings.Repeat("x", queue.MaxExcess), 0)
		c.SendText(l, "refused", 0)
		c.CloseLink(l)
		c.Expect(broker.Sent)
		f.refused(c, broker.Sent, jms.LimitExceeded, "past its max-size")
	})
}

func TestMemoryThatIsNearlyUsedUpStopsProducersAndThenRefuses(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Transient = temp.NewStore(10_000) }, func(f *fixture) {
		c, subscriber, text := f.connect(), f.connect(), strings.Repeat("x", 8000)
		f.declare("t::s", jms.Settings{})
		l := withCredit(c, brokertest.Address("t"))
		c.Expect(broker.Opened)
		for range 2 {
			slow := subscriber.Consumer("t", peekLock, 0)
			for range 3 {
				c.SendText(l, text, 0)
			}
			c.Expect(broker.Stopped)
			c.Expect(broker.Sent)
			f.connect().SendAll("q", "what is stored goes on")
			subscriber.Detach(slow)
			c.Expect(broker.Resumed)
			c.Expect(broker.Sent)
			f.refused(c, broker.Sent, jms.LimitExceeded, "--memory")
		}
		f.wantTexts("t::s", text, text, text, text)
	})
}

func TestSubscribersThatFillTheBudgetBetweenThemAreClosed(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Transient, cfg.SubscriberBacklog = temp.NewStore(12_000), 8000 }, func(f *fixture) {
		publisher, frozen, healthy := f.connect(), f.connect(), f.connect()
		healthy.Consumer("/topic/other", receiveAndDelete, 1)
		frozen.Consumer("/topic/a", peekLock, 0)
		frozen.Consumer("/topic/b", peekLock, 0)
		publisher.SendAll("a", strings.Repeat("x", 5000))

		began := time.Now()
		publisher.SendAll("b", strings.Repeat("x", 5000))
		f.equal("the wait", time.Since(began), topic.Patience)
		f.refused(frozen, broker.Closed, jms.LimitExceeded, "behind")
		f.refused(frozen, broker.Closed, jms.LimitExceeded, "behind")
		publisher.SendAll("other", "taken")
		f.delivered(healthy, "taken")
	})
}

func TestAFullTemporaryQueueCostsNoSubscriberItsLink(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Transient, cfg.SubscriberBacklog = temp.NewStore(10_000), 1000 }, func(f *fixture) {
		owner, c, subscriber := f.connect(), f.connect(), f.connect()
		subscriber.Consumer("/topic/t", peekLock, 0)
		c.SendAll("t", "unread")
		node := temporary(owner, jms.Queue)
		c.SendText(withCredit(c, node.Address()), strings.Repeat("x", 8000), 0)
		c.Expect(broker.Opened)
		c.Expect(broker.Stopped)
		c.Expect(broker.Sent)
		f.pass(2 * topic.Patience)
		f.equal("nothing happens", c.Quiet() && subscriber.Quiet(), true)
		owner.Detach(node)
		c.Expect(broker.Resumed)
	})
}

func TestDelayedMessagesDoNotMakeASubscriberSlow(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.SubscriberBacklog = 1000 }, func(f *fixture) {
		c, subscriber, large, began := f.connect(), f.connect(), strings.Repeat("x", 2000), time.Now()
		subscriber.Consumer("/topic/t", receiveAndDelete, 2)
		for range 2 {
			c.Put(c.Producer("t"), large, "AMQ_SCHEDULED_DELAY", "60000")
		}
		f.equal("the publisher's wait", time.Since(began), time.Duration(0))
		f.delivered(subscriber, large)
		f.delivered(subscriber, large)
	})
}

func TestAProducerThatWaitsForASubscriberIsStoppedWhenTheTopicFills(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.SubscriberBacklog = 1000 }, func(f *fixture) {
		f.declare("t::s", jms.Settings{MaxSize: 4000})
		c, large := f.connect(), strings.Repeat("x", 1500)
		f.connect().Consumer("t", peekLock, 0)
		l := withCredit(c, brokertest.Address("t"))
		c.Expect(broker.Opened)
		c.Put(l, large)
		c.SendText(l, large, 0)
		f.equal("it waits", c.Quiet(), true)
		c.SendText(l, large, 0)
		c.Expect(broker.Stopped)
	})
}

func TestChangesToMessagesCountTowardTheLimits(t *testing.T) {
	annotate := func(e broker.Event) broker.Settlement {
		s := brokertest.Settlement(e, jms.Release)
		s.Outcome.Changes = message.NewChanges(codec.Map{{Key: codec.Symbol("x-note"), Value: make([]byte, 60_000)}}, nil)
		return s
	}
	transact := func(f *fixture, hint string) {
		c := f.connect()
		c.SendAll("q", slices.Repeat([]string{"m"}, 20)...)
		tx := c.Transaction(c.Coordinator())
		for _, e := range c.Drain(c.Consumer("q", peekLock, 0), 0) {
			s := annotate(e)
			s.Transaction = tx
			c.Settle(s)
		}
		c.Commit(tx, 0)
		f.refused(c, broker.Discharged, jms.LimitExceeded, hint)
	}
	withBroker(t, func(cfg *broker.Config) { cfg.MaxTransaction = 1 << 20 }, func(f *fixture) { transact(f, "commit more often") })
	withBroker(t, nil, func(f *fixture) {
		f.capacity = 1 << 20
		f.restart()
		transact(f, "--max-disk")
	})
	withBroker(t, func(cfg *broker.Config) { cfg.Transient = temp.NewStore(50_000) }, func(f *fixture) {
		c := f.connect()
		for range 2 { // the second time shows that the memory came back
			node := temporary(c, jms.Queue)
			c.Put(node, "a")
			c.Put(node, "b")
			l := c.Consumer(node.Address().Name, peekLock, 0)
			for _, e := range c.Drain(l, 0) {
				c.SettleAndConfirm(annotate(e), 0)
			}
			c.Expect(broker.Settled)
			f.refused(c, broker.Settled, jms.LimitExceeded, "--memory")
			c.Detach(l)
			c.Detach(node)
		}
	})
}
