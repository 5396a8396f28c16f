package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/topic"
)

func TestAnAddressWithNoKindMeansTheQueueElseTheTopic(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Consumer("n/Subscriptions/s", peekLock, 0)
		c.SendAll("n", "to the topic")
		c.SendAll("/queue/n", "to a new queue")
		c.SendAll("n", "to the queue")
		f.wantTexts("n/Subscriptions/s", "to the topic")
		f.wantTexts("n", "to a new queue", "to the queue")
	})
}

func TestAskingForATopicsDeadLettersMakesNoQueueOfItsName(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Consumer("t/Subscriptions/s", peekLock, 0)
		for _, address := range []string{"t/$DeadLetterQueue", "/topic/t/$DeadLetterQueue"} {
			c.OpenConsumer(brokertest.Address(address), peekLock, nil)
			err := c.ExpectError(broker.Opened, jms.Invalid)
			f.equal("names the right address", strings.Contains(err.Error(), "t/Subscriptions/NAME/$DeadLetterQueue"), true)
		}
		c.SendAll("t", "a")
		f.wantTexts("t/Subscriptions/s", "a")
	})
}

func TestRefusalsNameTheirCause(t *testing.T) {
	configure := func(cfg *broker.Config) { cfg.NoAutoCreate, cfg.MaxMessageSize = true, 100 }
	withBroker(t, configure, func(f *fixture) {
		c := f.connect()
		c.SendText(c.OpenProducer(brokertest.Address("q"), jms.ProducerOptions{}, nil), "a", 0)
		f.refused(c, broker.Opened, jms.NotFound, "--no-auto-create")
		f.refused(c, broker.Sent, jms.NotFound, `queue "q" does not exist`)

		f.declare("q", jms.Settings{})
		c.SendText(c.Producer("q"), strings.Repeat("x", 100), 0)
		f.refused(c, broker.Sent, jms.TooLarge, "--max-message-size")

		c.OpenProducer(brokertest.Address("q/$DeadLetterQueue"), jms.ProducerOptions{}, nil)
		f.refused(c, broker.Opened, jms.NotAllowed, `send to "q"`)
	})
}

func TestATopicStoresABodyOnceAndNotAtAllForNonDurableSubscribers(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, subscriber, text := f.connect(), f.connect(), strings.Repeat("x", 10_000)
		subscriber.Consumer("/topic/t", peekLock, 10)
		before := f.records()
		c.SendAll("t", text)
		subscriber.Settle(brokertest.Settlement(subscriber.Expect(broker.Delivered), jms.Abandon))
		f.equal("count", subscriber.Expect(broker.Delivered).Delivery.Count, uint32(1))
		f.pass(time.Second)
		f.equal("records", f.records(), before)

		for _, name := range []string{"a", "b", "c"} {
			c.Consumer("t/Subscriptions/"+name, peekLock, 0)
		}
		size := f.journal.Size()
		c.SendAll("t", text)
		f.equal("copies stored", int(f.journal.Size()-size)/len(text), 1)
		f.restart()
		f.wantTexts("t/Subscriptions/c", text)
	})
}

func TestASlowSubscriberSlowsPublishersAndIsThenClosed(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.SubscriberBacklog = 10_000 }, func(f *fixture) {
		publisher, subscriber := f.connect(), f.connect()
		l := subscriber.Consumer("/topic/t", receiveAndDelete, 0)
		producer := publisher.Producer("t")
		fallBehind := func() {
			publisher.SendText(producer, strings.Repeat("x", 10_000), 0)
			publisher.Expect(broker.Sent)
			publisher.SendText(producer, "a", 0)
			f.equal("the publisher waits", publisher.Quiet(), true)
		}

		fallBehind()
		f.pass(topic.Patience - time.Millisecond)
		subscriber.Flow(l, 0, 2, false)
		subscriber.Expect(broker.Delivered)
		subscriber.Expect(broker.Delivered)
		publisher.Expect(broker.Sent)

		fallBehind()
		began := time.Now()
		err := subscriber.ExpectError(broker.Closed, jms.LimitExceeded)
		publisher.Expect(broker.Sent)
		f.equal("the wait", time.Since(began), topic.Patience)
		f.equal("says why", strings.Contains(err.Error(), "fell 2 messages behind"), true)
	})
}
