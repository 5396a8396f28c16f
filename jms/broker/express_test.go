package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/queue"
)

var express = jms.Settings{Express: true}

func TestAnExpressMessageThatIsSettledInTimeIsNeverWritten(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", express)
		c := f.connect()
		l := c.Producer("q")
		c.Consumer("q", peekLock, 100)
		pass := func() {
			c.Put(l, "a")
			settle(c, f.delivered(c, "a"), jms.Abandon)
			e := f.delivered(c, "a")
			f.pass(queue.ExpressHold - time.Millisecond)
			settle(c, e, jms.Complete)
		}
		pass() // which reserves sequence numbers
		before := f.records()
		for range 10 {
			pass()
		}
		f.pass(time.Minute)
		f.equal("records", f.records(), before)
	})
}

func TestAnExpressMessageIsStoredWithinASecondAsItIsByThen(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/t", express)
		for _, name := range []string{"completed", "dead", "waiting"} {
			f.declare("t/Subscriptions/"+name, jms.Settings{})
		}
		c := f.connect()
		c.SendAll("t", "a")
		c.Consumer("t/Subscriptions/completed", peekLock, 1)
		settle(c, f.delivered(c, "a"), jms.Complete)
		c.Consumer("t/Subscriptions/dead", peekLock, 1)
		settle(c, f.delivered(c, "a"), jms.DeadLetter)
		f.pass(queue.ExpressLimit)
		c.SendAll("t", "lost")
		seen := f.peek("t/Subscriptions/waiting")[1].Sequence

		f.restart()
		f.wantPeeked("t/Subscriptions/completed")
		f.wantDeadLetter("t/Subscriptions/dead", "Rejected")
		f.connect().SendAll("t", "b")
		f.wantPeeked("t/Subscriptions/waiting", "a", "b")
		if next := f.peek("t/Subscriptions/waiting")[1].Sequence; next <= seen {
			f.Errorf("the sequence number %d follows %d", next, seen)
		}
	})
}

func TestExpressConfirmationsPauseWhileTheStoreIsASecondBehind(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", express)
		c := f.connect()
		l := c.Producer("q")
		c.Put(l, "stored")
		f.pass(time.Minute)
		resume := f.stall()
		c.Put(l, "a")
		f.pass(queue.ExpressLimit - time.Millisecond)
		c.Put(l, "b")
		f.pass(time.Millisecond)
		c.SendText(l, "c", 0)
		f.equal("paused", c.Quiet(), true)
		resume()
		c.Expect(broker.Sent)
	})
}

func TestExpressMessagesAreStoredEarlyWhenMemoryIsShort(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxUnstored = 10 << 10 }, func(f *fixture) {
		f.declare("q", express)
		c := f.connect()
		l := c.Producer("q")
		for range 10 {
			c.Put(l, strings.Repeat("x", 4<<10))
		}
		f.restart()
		if stored := len(f.peek("q")); stored < 7 {
			f.Errorf("%d of 10 were stored, though memory holds 3", stored)
		}
	})
}

func TestACleanStopLosesNoExpressMessage(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", express)
		f.connect().SendAll("q", "a", "b")
		f.equal("stop", f.broker.Close(), nil)
		f.restart()
		f.wantTexts("q", "a", "b")
	})
}

func TestWhatTouchesARegularEntityIsStoredFirst(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", express)
		f.declare("regular", jms.Settings{})
		f.declare("via", jms.Settings{Express: true, ForwardTo: "regular"})
		c, consumer := f.connect(), f.connect()
		c.SendAll("q", "first")
		consumer.Consumer("q", receiveAndDelete, 1)
		f.delivered(consumer, "first")
		tx := c.Transaction(c.Coordinator())
		for _, address := range []string{"q", "regular"} {
			c.Send(broker.Send{Link: c.Producer(address), Message: brokertest.Message("both"), Transaction: tx}, 0)
			c.Expect(broker.Sent)
		}
		consumer.Consumer("q", peekLock, 1)
		resume := f.stall()
		c.Commit(tx, 0)
		f.equal("held back", c.Quiet() && consumer.Quiet(), true)
		resume()
		c.Expect(broker.Discharged)
		c.SendAll("via", "forwarded")
		f.wantTexts("regular", "both", "forwarded")

		f.restart()
		f.wantTexts("q", "both")
		f.wantTexts("regular", "both", "forwarded")
		f.wantPeeked("via")
	})
}

func TestTurningExpressOffStoresWhatIsHeld(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", express)
		f.connect().SendAll("q", "a")
		f.update("q", jms.Settings{})
		f.restart()
		f.wantTexts("q", "a")
	})
}

func TestAnExpressTransactionKeepsItsSendWithItsCompletion(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("in", express)
		f.declare("out", express)
		c := f.connect()
		c.SendAll("in", "old")
		f.pass(time.Hour)
		out, tx := c.Producer("out"), c.Transaction(c.Coordinator())
		c.Consumer("in", peekLock, 1)
		s := brokertest.Settlement(f.delivered(c, "old"), jms.Complete)
		s.Transaction = tx
		c.Settle(s)
		c.Send(broker.Send{Link: out, Message: brokertest.Message("new"), Transaction: tx}, 0)
		c.Expect(broker.Sent)
		c.Commit(tx, 0)
		c.Expect(broker.Discharged)
		f.restart()
		f.wantTexts("in")
		f.wantTexts("out", "new")
	})
}
