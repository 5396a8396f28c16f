package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/namespace"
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
		c.SendText(l, strings.Repeat("x", namespace.MaxExcess), 0)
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
