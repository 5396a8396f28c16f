package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/queue"
	"jetbus/temp"
)

// wantNotices checks that there is one notice for each part of a text, in that order.
func (f *fixture) wantNotices(address string, parts ...string) {
	f.Helper()
	f.pass(0)
	got := f.describe(address).Notices
	ok := len(got) == len(parts)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.Contains(got[i], parts[i])
	}
	if !ok {
		f.Fatalf("%s has the notices %q, want %q", address, got, parts)
	}
}

func TestNoticesSayWhyConsumersGetNothing(t *testing.T) {
	for name, test := range map[string]func(*fixture, *brokertest.Client){
		"none, no credit, no match": func(f *fixture, c *brokertest.Client) {
			c.SendAll("q", "a", "b")
			f.wantNotices("q", "no consumer, for 2 ready messages")
			l := c.Consumer("q", receiveAndDelete, 0)
			c.Consumer("q", jms.ConsumerOptions{Selector: "a = 1"}, 1)
			f.wantNotices("q", "1 of 2 consumers has no credit", "1 of 2 consumers has a selector that matches no ready message.")
			c.Drain(l, 0)
			f.wantNotices("q")
		},
		"one holds all": func(f *fixture, c *brokertest.Client) {
			c.SendAll("q", "a", "b")
			c.Consumer("q", peekLock, 10)
			first, second := c.Next(), c.Next()
			f.wantNotices("q")
			f.pass(queue.LongHold)
			f.wantNotices("q", "Message 1 has been locked for 30s. One consumer holds all 2 messages")
			settle(c, first, jms.Complete)
			f.wantNotices("q", "Message 2 has been locked for 30s by a consumer that has not settled it")
			s := brokertest.Settlement(second, jms.Complete)
			s.Transaction = c.Transaction(c.Coordinator())
			c.SettleAndConfirm(s, 0)
			c.Expect(broker.Settled)
			f.wantNotices("q", "waits for a transaction")
		},
		"a lock outlives its link": func(f *fixture, c *brokertest.Client) {
			c.SendAll("q", "a")
			l := c.Consumer("q", serviceBus, 1)
			c.Next()
			c.Detach(l)
			f.pass(queue.LongHold)
			f.wantNotices("q", "comes back when that lock runs out")
		},
		"not reading": func(f *fixture, c *brokertest.Client) {
			c.SendAll("q", strings.Repeat("x", queue.Window), "b")
			c.Consumer("q", peekLock, 10)
			c.Next()
			f.wantNotices("q", "1 of 1 consumer is slow to read")
		},
		"groups": func(f *fixture, c *brokertest.Client) {
			l := c.Producer("q")
			c.Put(l, "a", "JMSXGroupID", "g")
			c.Put(l, "b", "JMSXGroupID", "g")
			c.Consumer("q", peekLock, 1)
			c.Next()
			c.Consumer("q", peekLock, 1)
			c.Consumer("q", jms.ConsumerOptions{Selector: "JMSXGroupID = 'g'"}, 1)
			f.wantNotices("q", "1 of 3 consumers has no credit", "2 of 3 consumers have passed over ready messages whose group")
		},
		"refused": func(f *fixture, c *brokertest.Client) {
			c.SendAll("q", "a")
			c.Consumer("q", peekLock, 10)
			s := brokertest.Settlement(c.Next(), jms.Release)
			s.Outcome.UndeliverableHere = true
			c.Settle(s)
			c.Flush()
			f.wantNotices("q", "as undeliverable")
		},
		"exclusive": func(f *fixture, c *brokertest.Client) {
			c.SendAll("q", "a")
			c.Consumer("q", jms.ConsumerOptions{Exclusive: true}, 0)
			c.Consumer("q", peekLock, 10)
			f.wantNotices("q", "no credit", "1 of 2 consumers is standing by")
		},
		"sessions": func(f *fixture, c *brokertest.Client) {
			f.declare("q", jms.Settings{RequiresSession: true})
			c.Put(c.Producer("q"), "a", "JMSXGroupID", "a")
			f.accept(c, jms.SessionRequest{ID: "a"}, "a", 0)
			f.accept(c, jms.SessionRequest{ID: "b"}, "b", 1)
			c.OpenConsumer(at("q"), sessionReceiver(nextSession), nil)
			c.Flush()
			f.wantNotices("q", "no credit", "holding a session that has no ready message", "waiting for a session")
			f.equal("session", *f.consumersOf(at("q"))[1].Session, "b")
		},
		"set aside": func(f *fixture, c *brokertest.Client) {
			f.declare("q", jms.Settings{RedeliveryDelay: time.Minute})
			c.SendAll("q", "a", "b", "c")
			c.Consumer("q", serviceBus, 3)
			got := []broker.Event{c.Next(), c.Next(), c.Next()}
			for i, action := range []jms.Action{jms.Abandon, jms.Defer, jms.DeadLetter} {
				settle(c, got[i], action)
			}
			f.pass(10 * time.Second)
			f.wantNotices("q", "1 message is waiting for a delivery time or the end of a redelivery delay. The next is due in 50s.",
				"1 message is deferred", "1 message is in the dead-letter queue")
		},
	} {
		t.Run(name, func(t *testing.T) { withBroker(t, nil, func(f *fixture) { test(f, f.connect()) }) })
	}
}

func TestNoticesSayWhyMessagesDoNotArrive(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		f.declare("/topic/t", jms.Settings{})
		f.wantNotices("/topic/t", "no subscription")
		f.declare("*::all", jms.Settings{MaxSize: 1})
		f.wantNotices("/topic/t")
		c.SendText(withCredit(c, at("/topic/t")), "fills it", 0)
		c.Flush()
		f.wantNotices("/topic/t", "with a wildcard", "holding back 1 producer.")
		f.wantNotices("/topic/*", `1 subscription at max-size, such as "all"`)
		f.wantNotices("*::all", "reached its max-size", "no consumer")

		f.create("t::none", jms.Settings{}, []jms.Rule{}...)
		f.wantNotices("t::none", "no rule")
		f.update("/topic/t", jms.Settings{Status: jms.SendDisabled})
		f.wantNotices("t::none", "topic is disabled", "no rule")

		f.declare("target", jms.Settings{})
		f.declare("q", jms.Settings{ForwardTo: "target"})
		f.wantNotices("q")
		f.update("target", jms.Settings{Status: jms.SendDisabled | jms.ReceiveDisabled})
		f.wantNotices("target", "disabled for sending", "disabled for receiving")
		f.wantNotices("q", `dead-lettered instead: queue "target" is disabled`)
		f.update("target", jms.Settings{MaxSize: 1})
		f.connect().SendAll("q", "fills it")
		f.wantNotices("q", "has reached its maximum size")

		f.update("target", jms.Settings{Status: jms.SendDisabled})
		f.update("q", jms.Settings{ForwardTo: "target", ForwardDeadLettersTo: "target"})
		f.connect().SendAll("q", "has nowhere to go")
		f.wantNotices("q", "dead-lettered instead", "Dead letters cannot be forwarded", "dead-letter queue")
		f.update("target", jms.Settings{MaxSize: 1})
		f.wantNotices("q", "dead-lettered instead", "dead-letter queue")
	})
}

func TestNoticesSayThatSubscribersHoldUpATopic(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.Transient, cfg.SubscriberBacklog = temp.NewStore(4000), 1000 }, func(f *fixture) {
		f.connect().Consumer("/topic/t", peekLock, 0)
		c := f.connect()
		c.SendText(withCredit(c, at("/topic/t")), strings.Repeat("x", 3000), 0)
		c.Flush()
		f.wantNotices("/topic/t", "has fallen behind", "holding back 1 producer", "--memory")
	})
}

func TestANoticeSaysThatTheStoreIsFull(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.capacity = 4 << 20
		f.restart()
		c := f.connect()
		for l, text := c.Producer("filler"), strings.Repeat("x", 32<<10); ; {
			if c.SendText(l, text, 0); c.Next().Err != nil {
				break
			}
		}
		f.wantNotices("filler", "no consumer", "store is full")
	})
}
