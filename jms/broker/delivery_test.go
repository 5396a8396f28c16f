package broker_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/queue"
)

func propertiesOf(e broker.Event) map[string]string {
	received, properties := message.Read(&e.Delivery), map[string]string{}
	for name, value := range maps.Collect(received.Application()) {
		properties[name] = value.String()
	}
	return properties
}

func TestCompetingConsumersTakeTurns(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		one, two := f.connect(), f.connect()
		one.Consumer("q", peekLock, 10)
		two.Consumer("q", peekLock, 10)
		f.connect().SendAll("q", "a", "b", "c", "d")
		var got []string
		for _, c := range []*brokertest.Client{one, one, two, two} {
			got = append(got, brokertest.Text(c.Expect(broker.Delivered)))
		}
		f.equal("deliveries", got, []string{"a", "c", "b", "d"})
	})
}

func TestHowAConsumerEndsDecidesWhatItsMessagesAnswerFor(t *testing.T) {
	for name, test := range map[string]struct {
		end          func(*fixture, *brokertest.Client)
		counts, dead []uint32
	}{
		"a clean close": {
			end:    func(_ *fixture, c *brokertest.Client) { c.Close(jms.Clean); c.Expect(broker.Ended) },
			counts: []uint32{0, 0, 0, 0},
		},
		"a lost connection": {
			end:    func(_ *fixture, c *brokertest.Client) { c.Close(jms.Lost); c.Expect(broker.Ended) },
			counts: []uint32{1, 1, 0}, dead: []uint32{1},
		},
		"a crash of the broker": {
			end:    func(f *fixture, _ *brokertest.Client) { f.pass(time.Second) },
			counts: []uint32{1, 1, 0}, dead: []uint32{1},
		},
		"a clean stop of the broker": {
			end: func(f *fixture, c *brokertest.Client) {
				f.equal("closing", f.broker.Close(), nil)
				_ = c.ExpectError(broker.Ended, jms.Stopping)
			},
			counts: []uint32{1, 1, 1, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, func(cfg *broker.Config) { cfg.Defaults.MaxDeliveries = 1 }, func(f *fixture) {
				c := f.connect()
				c.SendAll("q", "a", "b", "c", "d")
				c.Consumer("q", peekLock, 3)
				for range 3 {
					c.Expect(broker.Delivered)
				}
				test.end(f, c)
				f.restart()
				f.equal("counts", f.counts("q"), test.counts)
				f.equal("dead letters", f.counts("q/$DeadLetterQueue"), test.dead)
			})
		})
	}
}

func TestALockRunsOutAndThenSettlesNothing(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.LockDuration = time.Hour }, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", peekLock, 2)
		first := c.Expect(broker.Delivered)
		f.pass(time.Hour - time.Millisecond)
		f.equal("quiet", c.Quiet(), true)
		f.pass(time.Millisecond)
		f.equal("quiet", c.Quiet(), false)
		second := c.Expect(broker.Delivered)
		f.equal("count", second.Delivery.Count, uint32(1))

		c.SettleAndConfirm(brokertest.Settlement(first, jms.Complete), 0)
		_ = c.ExpectError(broker.Settled, jms.LockLost)
		c.SettleAndConfirm(brokertest.Settlement(second, jms.Complete), 0)
		c.Expect(broker.Settled)
	})
}

func TestALockBelongsToItsToken(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		first := f.connect()
		first.SendAll("q", "a", "b")
		first.Consumer("q", jms.ConsumerOptions{LockDuration: time.Minute, KeepLocks: true}, 2)
		a, b := first.Expect(broker.Delivered), first.Expect(broker.Delivered)
		first.Close(jms.Lost)
		first.Expect(broker.Ended)
		f.wantTexts("q")

		second := f.connect()
		a.Link = second.Consumer("q", peekLock, 0)
		second.SettleAndConfirm(brokertest.Settlement(a, jms.Complete), 0)
		second.Expect(broker.Settled)

		f.restart()
		third := f.connect()
		b.Link = third.Consumer("q", peekLock, 1)
		b.Delivery.Token.Number = third.Expect(broker.Delivered).Delivery.Token.Number
		third.SettleAndConfirm(brokertest.Settlement(b, jms.Complete), 0)
		_ = third.ExpectError(broker.Settled, jms.LockLost)
	})
}

func TestADeadLetterKeepsItsChangesAndItsReasonAcrossARestart(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Consumer("t/Subscriptions/other", peekLock, 0)
		c.Consumer("t/Subscriptions/s", peekLock, 100)
		f.connect().SendAll("t", "a")
		for range jms.DefaultMaxDeliveries {
			abandon := brokertest.Settlement(c.Expect(broker.Delivered), jms.Abandon)
			abandon.Outcome.Changes = message.NewChanges(nil, codec.Map{{Key: "tried", Value: "yes"}})
			c.Settle(abandon)
		}
		c.Sync(nil, 0)
		c.Expect(broker.Synced)

		f.restart()
		f.wantTexts("t/Subscriptions/s")
		f.equal("the dead letter", propertiesOf(f.connect().Browse("t/Subscriptions/s/$DeadLetterQueue")[0]), map[string]string{
			"tried": "yes", "DeadLetterReason": "MaxDeliveryCountExceeded", "DeadLetterErrorDescription": "delivery 10 failed, and was the last allowed",
		})
		f.equal("the other copy", propertiesOf(f.connect().Browse("t/Subscriptions/other")[0]), map[string]string{})
	})
}

func TestChangesPastTheLimitCloseTheLinkAndLoseNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a")
		c.Consumer("q", peekLock, 1)
		abandon := brokertest.Settlement(c.Expect(broker.Delivered), jms.Abandon)
		abandon.Outcome.Changes = message.NewChanges(nil, codec.Map{{Key: "k", Value: strings.Repeat("x", message.MaxChanges)}})
		c.Settle(abandon)
		_ = c.ExpectError(broker.Closed, jms.LimitExceeded)
		f.wantTexts("q", "a")
	})
}

func TestMessagesExpireWithNoConsumerAndAcrossARestart(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		f.declare("kept", jms.Settings{TimeToLive: time.Minute, Expired: jms.DeadLetterExpired})
		f.declare("dropped", jms.Settings{TimeToLive: time.Minute})
		c.SendAll("kept", "a")
		c.SendAll("dropped", "b")

		f.restart()
		f.pass(time.Minute)
		f.equal("reason", propertiesOf(f.connect().Browse("kept/$DeadLetterQueue")[0])["DeadLetterReason"], "TTLExpiredException")
		f.wantTexts("kept")
		f.wantTexts("dropped")
		f.wantTexts("dropped/$DeadLetterQueue")
	})
}

func TestAConsumerThatIsNotReadGetsOnlyItsWindow(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, text := f.connect(), strings.Repeat("x", queue.Window/4)
		c.SendAll("q", text, text, text, text, text)
		l := c.Consumer("q", peekLock, 0)
		c.Flow(l, 0, 100, true)
		var last broker.Event
		for range 4 {
			last = c.Expect(broker.Delivered)
		}
		f.equal("quiet", c.Quiet(), true)
		c.Written(l, &last.Delivery)
		c.Expect(broker.Delivered)
		f.equal("count after the drain", c.Expect(broker.Drained).Count, uint32(100))
	})
}

func TestAConnectionThatIsNotReadGetsOnlyItsWindow(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		const consumers = 12
		c, text := f.connect(), strings.Repeat("x", queue.Window)
		for i := range consumers {
			c.Consumer(fmt.Sprint("t/Subscriptions/", i), peekLock, 1)
		}
		f.connect().SendAll("t", text) // which is dealt to all of them in one turn
		var unwritten []broker.Event
		for !c.Quiet() {
			unwritten = append(unwritten, c.Expect(broker.Delivered))
		}
		f.equal("deliveries", len(unwritten), 8)
		for _, e := range unwritten {
			c.Written(e.Link, &e.Delivery)
		}
		for range consumers - len(unwritten) {
			c.Expect(broker.Delivered)
		}
	})
}

func TestAConsumerKeepsItsTurnThroughADrain(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, first, second := f.connect(), f.connect(), f.connect()
		first.Consumer("q", peekLock, 10)
		l := second.Consumer("q", peekLock, 10)
		c.SendAll("q", "a")
		f.delivered(first, "a")
		second.Drain(l, 0)
		second.Flow(l, 1<<30, 10, false)
		second.Flush()
		c.SendAll("q", "b")
		f.delivered(second, "b")
	})
}
