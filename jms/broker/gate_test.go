package broker_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestASendIsNeitherConfirmedNorDeliveredBeforeItIsStored(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		sender, durable, nonDurable := f.connect(), f.connect(), f.connect()
		durable.Consumer("t/Subscriptions/s", peekLock, 1)
		nonDurable.Consumer("t", peekLock, 1)
		producer := sender.Producer("t")

		resume := f.stall()
		sender.SendText(producer, "a", 7)
		f.equal("quiet", []bool{sender.Quiet(), durable.Quiet(), nonDurable.Quiet()}, []bool{true, true, true})
		resume()
		f.equal("ref", sender.Expect(broker.Sent).Ref, uint64(7))
		durable.Expect(broker.Delivered)
		nonDurable.Expect(broker.Delivered)
	})
}

func TestNoAnswerOvertakesTheStore(t *testing.T) {
	confirmed := func(action jms.Action) func(*brokertest.Client, broker.Event) {
		return func(c *brokertest.Client, e broker.Event) { c.SettleAndConfirm(brokertest.Settlement(e, action), 0) }
	}
	afterComplete := func(then func(*brokertest.Client, *broker.Link)) func(*brokertest.Client, broker.Event) {
		return func(c *brokertest.Client, e broker.Event) {
			c.Settle(brokertest.Settlement(e, jms.Complete))
			then(c, e.Link)
		}
	}
	for name, test := range map[string]struct {
		do     func(*brokertest.Client, broker.Event)
		answer broker.EventKind
	}{
		"complete":    {confirmed(jms.Complete), broker.Settled},
		"abandon":     {confirmed(jms.Abandon), broker.Settled},
		"dead-letter": {confirmed(jms.DeadLetter), broker.Settled},
		"sync":        {afterComplete(func(c *brokertest.Client, l *broker.Link) { c.Sync(l, 0) }), broker.Synced},
		"close link":  {afterComplete((*brokertest.Client).CloseLink), broker.Closed},
		"close":       {afterComplete(func(c *brokertest.Client, _ *broker.Link) { c.Close(jms.Clean) }), broker.Ended},
		"new queue": {func(c *brokertest.Client, _ broker.Event) {
			c.OpenProducer(brokertest.Address("new"), jms.ProducerOptions{}, nil)
		}, broker.Opened},
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				c := f.connect()
				c.SendAll("q", "a")
				c.Consumer("q", peekLock, 1)
				delivery := c.Expect(broker.Delivered)

				resume := f.stall()
				test.do(c, delivery)
				f.equal("quiet", c.Quiet(), true)
				resume()
				c.Expect(test.answer)
			})
		})
	}
}

func TestReceiveAndDeleteStoresTheDeletionFirst(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a", "b")
		resume := f.stall()
		c.Consumer("q", receiveAndDelete, 1)
		f.equal("quiet", c.Quiet(), true)
		resume()
		c.Expect(broker.Delivered)
		f.restart()
		f.wantTexts("q", "b")
	})
}

func TestAStoredMessageIsDeliveredWhileTheDiskIsBusy(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		other := f.connect()
		other.SendAll("q", "a")
		producer := other.Producer("other")
		f.stall()
		other.SendText(producer, "b", 0)
		other.Flush()

		c := f.connect()
		c.Consumer("q", peekLock, 1)
		c.Expect(broker.Delivered)
	})
}

func TestADeliveryWaitsForItsOwnMessageAndNotForThoseBehindIt(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		sender, receiver := f.connect(), f.connect()
		sender.SendAll("q", "stored")
		producer, consumer := sender.Producer("q"), receiver.Consumer("q", peekLock, 0)
		resume := f.stall()
		for _, text := range []string{"being stored", "next"} {
			sender.SendText(producer, text, 0)
			f.equal("quiet", sender.Quiet(), true)
		}

		receiver.Flow(consumer, 0, 3, false)
		f.delivered(receiver, "stored")
		f.equal("quiet", receiver.Quiet(), true)
		resume()
		f.delivered(receiver, "being stored")
		f.delivered(receiver, "next")
	})
}

func TestALockDoesNotRunOutWhileItsDeliveryWaitsForTheDisk(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Defaults.LockDuration = time.Second }, func(f *fixture) {
		consumer, sender := f.connect(), f.connect()
		consumer.Consumer("q", peekLock, 100)
		producer := sender.Producer("q")
		resume := f.stall()
		sender.SendText(producer, "a", 0)
		sender.Flush()
		f.pass(time.Minute)
		resume()
		consumer.SettleAndConfirm(brokertest.Settlement(consumer.Expect(broker.Delivered), jms.Complete), 0)
		consumer.Expect(broker.Settled)
		f.wantTexts("q/$DeadLetterQueue")
	})
}

func TestALockDoesNotRunOutWhileItsDeliveryWaitsBehindAConfirmation(t *testing.T) {
	for _, sendsTo := range []string{"q", "other"} {
		withBroker(t, func(cfg *broker.Config) { cfg.Defaults.LockDuration = time.Second }, func(f *fixture) {
			c := f.connect()
			c.SendAll("q", "stored")
			producer, consumer := c.Producer(sendsTo), c.Consumer("q", peekLock, 0)
			resume := f.stall()
			c.SendText(producer, "being stored", 0)
			f.equal("quiet", c.Quiet(), true)
			c.Flow(consumer, 0, 1, false)
			f.equal("quiet", c.Quiet(), true)
			f.pass(time.Minute)
			resume()
			c.Expect(broker.Sent)
			settle(c, f.delivered(c, "stored"), jms.Complete)
		})
	}
}

func TestALoneSenderPaysOneRecordAndNoTimer(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		sender, receiver := f.connect(), f.connect()
		producer := sender.Producer("q")
		receiver.Consumer("q", peekLock, 100)
		began, before := time.Now(), f.records()
		for range 20 {
			sender.SendText(producer, "a", 0)
			sender.Expect(broker.Sent)
			receiver.Settle(brokertest.Settlement(receiver.Expect(broker.Delivered), jms.Complete))
			receiver.Flush()
		}
		f.equal("records", f.records()-before, uint64(20))
		f.equal("time waited", time.Since(began), time.Duration(0))

		// Nobody awaits the last completion, and yet it is stored.
		f.pass(10 * time.Millisecond)
		f.restart()
		f.wantTexts("q")
	})
}

func TestSendsShareTheRecordAfterTheOneInFlight(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		producer := c.Producer("q")
		before, resume := f.records(), f.stall()
		for range 50 {
			c.SendText(producer, "a", 0)
			f.equal("quiet", c.Quiet(), true)
		}
		resume()
		for range 50 {
			c.Expect(broker.Sent)
		}
		f.equal("records", f.records()-before, uint64(2))
	})
}

func TestAFailedStoreConfirmsNothingAndEndsEveryConnection(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, idle := f.connect(), f.connect()
		producer := c.Producer("q")
		f.journal.CrashAfter(0)
		c.SendText(producer, "a", 0)
		_ = c.ExpectError(broker.Ended, jms.Internal)
		_ = idle.ExpectError(broker.Ended, jms.Internal)
		<-f.broker.Done()
		f.equal("the cause is kept", errors.Is(f.broker.Close(), memjournal.ErrCrashed), true)
		_, err := f.broker.Connect(broker.Client{})
		f.equal("connecting", jms.CodeOf(err), jms.Stopping)
	})
}

func TestASecondOwnerFencesTheFirstOut(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		first := f.connect()
		first.SendAll("q", "a")
		producer := first.Producer("q")
		f.startOn(f.journal)

		first.SendText(producer, "b", 0)
		_ = first.ExpectError(broker.Ended, jms.Internal)
		f.wantTexts("q", "a")
	})
}

func TestThrottleHoldsASenderThatIsAheadOfTheDiskButNoConsumer(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxUnstored = 1 << 20 }, func(f *fixture) {
		sender, consumer := f.connect(), f.connect()
		producer := sender.Producer("q")
		resume := f.stall()
		sender.SendText(producer, strings.Repeat("x", 2<<20), 0)
		sender.Flush()
		passed := make(chan struct{}, 1)
		go func() {
			sender.Throttle()
			passed <- struct{}{}
		}()
		consumer.Throttle()
		synctest.Wait()
		f.equal("senders let through", len(passed), 0)
		resume()
		<-passed
	})
}
