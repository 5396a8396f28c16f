package broker_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestRedeliveryBacksOffAndOutlivesARestart(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{RedeliveryDelay: time.Second, RedeliveryMultiplier: 3, MaxRedeliveryDelay: 5 * time.Second})
		c := f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", peekLock, 1)
		e := f.delivered(c, "a")
		for _, want := range []float64{1, 3, 5, 5} {
			c.SettleAndConfirm(brokertest.Settlement(e, jms.Abandon), 0)
			c.Expect(broker.Settled)
			began := time.Now()
			f.restart()
			c = f.connect()
			c.Consumer("q", peekLock, 1)
			e = f.delivered(c, "a")
			f.equal("the delay", time.Since(began).Seconds(), want)
		}
	})
}

func TestADelayedMessageLivesFromWhenItIsDue(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.TimeToLive = time.Minute }, func(f *fixture) {
		c := f.connect()
		c.Put(c.Producer("q"), "a", "AMQ_SCHEDULED_DELAY", "3600000")
		f.restart()
		f.pass(time.Hour - time.Millisecond)
		f.wantTexts("q")
		f.pass(time.Minute)
		f.wantTexts("q", "a")
		f.pass(time.Millisecond)
		f.wantTexts("q")
	})
}

func TestAListenerThatKeepsReleasingEndsInTheDeadLetterQueue(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.MaxDeliveries = 4 }, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a")
		release := func(options jms.ConsumerOptions, times int) (counts []uint32) {
			l := c.Consumer("q", options, uint32(times))
			for range times {
				e := c.Expect(broker.Delivered)
				counts = append(counts, e.Delivery.Count)
				c.Settle(brokertest.Settlement(e, jms.Release))
			}
			c.Detach(l)
			return counts
		}
		listener := jms.ConsumerOptions{ReleasesOnFailure: true}
		for range 5 {
			f.equal("a prefetch that goes back", release(listener, 1), []uint32{0})
		}
		f.equal("a client that releases only the unseen", release(peekLock, 5), []uint32{0, 0, 0, 0, 0})
		f.equal("a listener", release(listener, 4), []uint32{0, 0, 2, 3})
		f.equal("dead letters", f.counts("q/$DeadLetterQueue"), []uint32{4})
	})
}

func TestDeadLettersAreForwardedOnceWithTheirOrigin(t *testing.T) {
	configure := func(cfg *broker.Config) {
		cfg.Defaults = jms.Settings{MaxDeliveries: 1, ForwardDeadLettersTo: "DLQ", TimeToLive: time.Minute}
	}
	withBroker(t, configure, func(f *fixture) {
		f.declare("own", jms.Settings{ForwardDeadLettersTo: jms.OwnDeadLetterQueue})
		f.declare("DLQ", jms.Settings{ForwardDeadLettersTo: "q"})
		c := f.connect()
		abandon := func(address string) {
			c.Consumer(address, peekLock, 1)
			if address != "DLQ" {
				f.connect().SendAll(strings.TrimSuffix(address, "::s"), address)
			}
			c.SettleAndConfirm(brokertest.Settlement(c.Expect(broker.Delivered), jms.Abandon), 0)
			c.Expect(broker.Settled)
		}
		// The last is a non-durable subscription, whose message a durable one shares.
		for _, address := range []string{"own", "q", "t::s", "/topic/t"} {
			abandon(address)
		}
		f.wantTexts("own/$DeadLetterQueue", "own")
		f.restart()
		f.pass(time.Hour)
		c = f.connect()
		var got []string
		for _, e := range c.Browse("DLQ") {
			got = append(got, brokertest.Text(e)+" from "+propertyOf(e, "DeadLetterSource"))
			f.equal("reason", propertyOf(e, "DeadLetterReason"), "MaxDeliveryCountExceeded")
		}
		f.equal("forwarded", got, []string{"q from q", "t::s from t/Subscriptions/s", "/topic/t from t"})

		abandon("DLQ")
		f.wantTexts("q")
		f.wantTexts("DLQ/$DeadLetterQueue", "q")
	})
}

func TestARestartForwardsToAQueueThatIsResumedLater(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxDeliveries: 1, ForwardDeadLettersTo: "DLQ"})
		c := f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", peekLock, 1)
		c.Expect(broker.Delivered)
		c.SendAll("DLQ", "earlier")
		f.restart()
		f.wantTexts("DLQ", "earlier", "a")
	})
}

func TestAPoisonMessageWithNowhereToGoIsDiscardedAndLogged(t *testing.T) {
	var log strings.Builder
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.MaxDeliveries, cfg.Log = 1, zerolog.New(&log) }, func(f *fixture) {
		c := f.connect()
		c.Consumer("/topic/t", peekLock, 2)
		f.connect().SendAll("t", "a")
		c.Settle(brokertest.Settlement(c.Expect(broker.Delivered), jms.Abandon))
		f.equal("it is gone", c.Quiet(), true)
		f.equal(log.String(), strings.Contains(log.String(), "MaxDeliveryCountExceeded"), true)
	})
}
