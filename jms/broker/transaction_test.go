package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/namespace"
)

func sendIn(c *brokertest.Client, t *broker.Transaction, l *broker.Link, text string, properties ...string) {
	c.Send(broker.Send{Link: l, Message: brokertest.Message(text, properties...), Transaction: t}, 0)
}

func completeIn(c *brokertest.Client, t *broker.Transaction, delivery broker.Event) {
	s := brokertest.Settlement(delivery, jms.Complete)
	s.Transaction = t
	c.Settle(s)
}

func TestATransactionIsAllOrNothingAtEveryCrash(t *testing.T) {
	// The second send is larger than a record, so the commit takes several.
	large := strings.Repeat("x", 200<<10)
	for crashAfter := range 6 {
		withBroker(t, nil, func(f *fixture) {
			c := f.connect()
			c.SendAll("in", "a")
			c.Consumer("t/Subscriptions/s", peekLock, 0)
			out, t, tx := c.Producer("out"), c.Producer("t"), c.Transaction(c.Coordinator())
			c.Consumer("in", peekLock, 1)
			completeIn(c, tx, c.Expect(broker.Delivered))
			sendIn(c, tx, out, "b")
			sendIn(c, tx, t, large)
			c.Expect(broker.Sent)
			c.Expect(broker.Sent)
			f.pass(time.Second)

			f.journal.CrashAfter(crashAfter)
			c.Commit(tx, 0)
			f.equal("confirmed", c.Next().Kind == broker.Discharged, crashAfter >= 4)
			f.restart()
			if crashAfter >= 3 {
				f.wantTexts("in")
				f.wantTexts("out", "b")
				f.wantTexts("t/Subscriptions/s", large)
			} else {
				f.wantTexts("in", "a")
				f.wantTexts("out")
				f.wantTexts("t/Subscriptions/s")
			}
		})
	}
}

func TestNobodySeesATransactionBeforeItIsStored(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, watcher := f.connect(), f.connect()
		watcher.Consumer("/topic/t", peekLock, 1)
		tx := c.Transaction(c.Coordinator())
		for _, address := range []string{"/topic/t", "q"} {
			sendIn(c, tx, c.Producer(address), "m")
			c.Expect(broker.Sent)
		}
		f.wantTexts("q")
		resume := f.stall()
		c.Commit(tx, 0)
		f.equal("both wait", c.Quiet() && watcher.Quiet(), true)
		resume()
		c.Expect(broker.Discharged)
		f.delivered(watcher, "m")
	})
}

func TestEmptyTransactionsWriteNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c, before := f.connect(), f.records()
		coordinator := c.Coordinator()
		c.Commit(c.Transaction(coordinator), 0)
		c.Expect(broker.Discharged)
		c.RollBack(c.Transaction(coordinator), 0)
		c.Expect(broker.Discharged)
		f.pass(time.Second)
		f.equal("records", f.records(), before)
	})
}

func TestHowATransactionEndsDecidesWhatItsMessagesAnswerFor(t *testing.T) {
	type scene struct {
		*brokertest.Client
		tx                    *broker.Transaction
		coordinator, consumer *broker.Link
	}
	for name, test := range map[string]struct {
		end  func(scene)
		want []uint32 // the counts of what is left: two were in the transaction, and one prefetched
	}{
		"commit after the consumer closed": {func(s scene) { s.CloseLink(s.consumer); s.Commit(s.tx, 0) }, []uint32{0}},
		"rollback":                         {func(s scene) { s.RollBack(s.tx, 0); s.CloseLink(s.consumer) }, []uint32{1, 1, 0}},
		"coordinator closed":               {func(s scene) { s.CloseLink(s.consumer); s.CloseLink(s.coordinator) }, []uint32{1, 1, 0}},
		"connection closed":                {func(s scene) { s.Close(jms.Clean) }, []uint32{1, 1, 0}},
		"connection lost":                  {func(s scene) { s.Close(jms.Lost) }, []uint32{1, 1, 1}},
	} {
		withBroker(t, nil, func(f *fixture) {
			c := f.connect()
			c.SendAll("q", "a", "b", "c")
			s := scene{Client: c, coordinator: c.Coordinator()}
			s.tx = c.Transaction(s.coordinator)
			s.consumer = c.Consumer("q", peekLock, 3)
			completeIn(c, s.tx, f.delivered(c, "a"))
			completeIn(c, s.tx, f.delivered(c, "b"))
			test.end(s)
			c.Flush()
			f.equal(name, f.counts("q"), test.want)
		})
	}
}

func TestAFailedPartRollsBackTheWholeTransaction(t *testing.T) {
	configure := func(cfg *broker.Config) { cfg.MaxTransaction, cfg.Defaults.LockDuration = 10_000, time.Minute }
	for hint, spoil := range map[string]func(*fixture, *brokertest.Client, *broker.Transaction){
		"may take 9.8 KiB": func(f *fixture, c *brokertest.Client, tx *broker.Transaction) {
			sendIn(c, tx, c.Producer("out"), strings.Repeat("x", 10_000))
			f.refused(c, broker.Sent, jms.LimitExceeded, "commit more often")
		},
		"lock is lost": func(f *fixture, _ *brokertest.Client, _ *broker.Transaction) { f.pass(time.Minute) },
		"the bridge's cause": func(_ *fixture, c *brokertest.Client, tx *broker.Transaction) {
			c.Fail(tx, jms.Errorf(jms.Malformed, "the bridge's cause"))
		},
		"is gone": func(f *fixture, c *brokertest.Client, tx *broker.Transaction) {
			owner := f.connect()
			sendIn(c, tx, c.Producer(temporary(owner, jms.Queue).Address().Name), "reply")
			c.Expect(broker.Sent)
			owner.Close(jms.Clean)
		},
		"_AMQ_DUPL_ID": func(_ *fixture, c *brokertest.Client, tx *broker.Transaction) {
			other := c.Producer("other")
			c.Put(other, "first", "_AMQ_DUPL_ID", "7")
			sendIn(c, tx, other, "second", "_AMQ_DUPL_ID", "7")
			c.Expect(broker.Sent)
		},
	} {
		withBroker(t, configure, func(f *fixture) {
			c := f.connect()
			c.SendAll("in", "a")
			tx := c.Transaction(c.Coordinator())
			sendIn(c, tx, c.Producer("out"), "b")
			c.Expect(broker.Sent)
			c.Consumer("in", peekLock, 1)
			completeIn(c, tx, c.Expect(broker.Delivered))
			c.Flush()
			spoil(f, c, tx)
			c.Commit(tx, 0)
			if e := c.Next(); e.Kind != broker.Discharged || !strings.Contains(fmt.Sprint(e.Err), hint) {
				f.Errorf("the commit gave %v, want %q", e.Err, hint)
			}
			f.equal(hint, f.counts("in"), []uint32{1})
			f.wantTexts("out")
		})
	}
}

func TestOpenTransactionsShareABudgetAndGiveItBack(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxTransaction = 10_000 }, func(f *fixture) {
		hog, c, large := f.connect(), f.connect(), strings.Repeat("x", 20_000)
		sendIn(hog, hog.Transaction(hog.Coordinator()), hog.Producer("q"), large)
		hog.Expect(broker.Sent)
		coordinator, l := c.Coordinator(), c.Producer("q")
		sendIn(c, c.Transaction(coordinator), l, "a")
		f.refused(c, broker.Sent, jms.LimitExceeded, "open transactions hold")

		hog.Close(jms.Lost)
		for range 2 {
			tx := c.Transaction(coordinator)
			sendIn(c, tx, l, large)
			c.Commit(tx, 0)
			c.Expect(broker.Sent)
			c.Expect(broker.Discharged)
		}
		f.wantTexts("q", large, large)
	})
}

func TestOneConnectionLeavesRoomForTheTransactionsOfOthers(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxTransaction = 10_000 }, func(f *fixture) {
		hog, c, large := f.connect(), f.connect(), strings.Repeat("x", 9000)
		coordinator, l := hog.Coordinator(), hog.Producer("q")
		first := hog.Transaction(coordinator)
		sendIn(hog, first, l, large)
		hog.Expect(broker.Sent)
		for range 2 {
			sendIn(hog, hog.Transaction(coordinator), l, large)
			f.refused(hog, broker.Sent, jms.LimitExceeded, "the connection's other open ones")
		}
		sendIn(c, c.Transaction(c.Coordinator()), c.Producer("q"), large)
		c.Expect(broker.Sent)

		hog.RollBack(first, 0)
		hog.Expect(broker.Discharged)
		sendIn(hog, hog.Transaction(coordinator), l, large)
		hog.Expect(broker.Sent)
	})
}

func TestAConnectionsLinksAndTransactionsShareTheirMemory(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.MaxTransaction, cfg.MaxReserved = 100_000, 200_000 }, func(f *fixture) {
		const most = 80_000
		c, large := f.connect(), strings.Repeat("x", most)
		coordinator, l := c.Coordinator(), c.Producer("q")
		f.equal("the reservation", c.Reserve(most), nil)
		sendIn(c, c.Transaction(coordinator), l, large)
		f.refused(c, broker.Sent, jms.LimitExceeded, "and its links")

		c.Free(most)
		sendIn(c, c.Transaction(coordinator), l, large+large)
		c.Expect(broker.Sent)
		f.equal("the reservation beside it", jms.CodeOf(c.Reserve(most)), jms.LimitExceeded)
		c.Producer("a few links always fit")
	})
}

func TestTransactionCountsHaveLimits(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		coordinator := c.Coordinator()
		tx := c.Transaction(coordinator)
		for range broker.MaxTransactions {
			c.Begin(coordinator, 0)
		}
		for range broker.MaxTransactions - 1 {
			c.Expect(broker.Begun)
		}
		f.refused(c, broker.Begun, jms.LimitExceeded, "65536 open transactions")

		l := c.Consumer("q", peekLock, 0)
		for i := range broker.MaxTransactionParts + 1 {
			if completeIn(c, tx, broker.Event{Link: l}); i%1000 == 0 {
				c.Flush()
				c.Throttle()
			}
		}
		c.Commit(tx, 0)
		f.refused(c, broker.Discharged, jms.LimitExceeded, "1000000 sends and acknowledgements")
	})
}

func TestATransactionsCopiesHaveALimit(t *testing.T) {
	const subscriptions = 1000
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		for i := range subscriptions {
			f.declare(fmt.Sprint("t::", i), jms.Settings{})
		}
		l, tx := c.Producer("t"), c.Transaction(c.Coordinator())
		for range namespace.MaxCopies/subscriptions + 1 {
			sendIn(c, tx, l, "m")
			c.Expect(broker.Sent)
		}
		c.Commit(tx, 0)
		f.refused(c, broker.Discharged, jms.LimitExceeded, "2000000 copies")
		f.wantTexts("t::0")
	})
}

func TestATransactionOutlivesTheSubscriptionThatItReadFrom(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		tx, out, l := c.Transaction(c.Coordinator()), c.Producer("out"), c.Consumer("/topic/t", peekLock, 1)
		f.connect().SendAll("t", "a")
		completeIn(c, tx, c.Expect(broker.Delivered))
		c.Detach(l)
		sendIn(c, tx, out, "b")
		c.Commit(tx, 0)
		c.Expect(broker.Sent)
		c.Expect(broker.Discharged)
		f.wantTexts("out", "b")
	})
}

func TestWhatComesTooLateForATransactionIsNotLost(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a")
		coordinator, out := c.Coordinator(), c.Producer("out")
		tx := c.Transaction(coordinator)
		c.Consumer("q", peekLock, 1)
		delivery := c.Expect(broker.Delivered)
		c.Detach(coordinator)
		completeIn(c, tx, delivery)
		sendIn(c, tx, out, "b")
		f.refused(c, broker.Sent, jms.NotAllowed, "has ended")
		f.equal("counts", f.counts("q"), []uint32{1})
	})
}
