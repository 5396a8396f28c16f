package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
	"jetbus/jms/message"
)

func (f *fixture) advance(by time.Duration) {
	f.Helper()
	f.connect().Answer(broker.Advance{By: by})
}

func TestAdvancingHasEachDeadlineFallDueAtItsTimeAndNoSooner(t *testing.T) {
	const wait = 10 * time.Minute
	active := func(address string, want int) func(*fixture) bool {
		return func(f *fixture) bool { return f.describe(address).Active == want }
	}
	for name, prepare := range map[string]func(*fixture, *brokertest.Client) (happened func(*fixture) bool){
		"a schedule": func(f *fixture, _ *brokertest.Client) func(*fixture) bool {
			f.publish("q", brokertest.Scheduled(in(wait), ""))
			return active("q", 1)
		},
		"a topic's schedule, on the disk": func(f *fixture, _ *brokertest.Client) func(*fixture) bool {
			f.declare("t/Subscriptions/s", jms.Settings{ForwardTo: "q"})
			for range 3 {
				f.publish("t", brokertest.Scheduled(in(wait), strings.Repeat("x", 1<<20)))
			}
			f.restart()
			return active("q", 3)
		},
		"an expiry": func(f *fixture, _ *brokertest.Client) func(*fixture) bool {
			f.publish("q", drafted("", func(d *message.Draft) { d.Properties.AbsoluteExpiry = in(wait) }))
			return active("q", 0)
		},
		"a lock": func(_ *fixture, c *brokertest.Client) func(*fixture) bool {
			c.SendAll("q", "")
			c.Consumer("q", jms.ConsumerOptions{LockDuration: wait}, 1)
			c.Expect(broker.Delivered)
			return func(f *fixture) bool { return !f.browse("q")[0].Locked }
		},
		"a redelivery delay": func(f *fixture, c *brokertest.Client) func(*fixture) bool {
			f.update("q", jms.Settings{RedeliveryDelay: wait})
			c.SendAll("q", "")
			c.Consumer("q", peekLock, 1)
			settle(c, c.Expect(broker.Delivered), jms.Abandon)
			return active("q", 1)
		},
		"a session's lock": func(f *fixture, c *brokertest.Client) func(*fixture) bool {
			f.update("q", jms.Settings{RequiresSession: true, LockDuration: wait})
			c.Consumer("q", sessionReceiver(jms.SessionRequest{ID: "g"}), 0)
			return func(*fixture) bool { return !c.Quiet() && c.ExpectError(broker.Closed, jms.SessionLockLost) != nil }
		},
		"the wait for a session": func(f *fixture, c *brokertest.Client) func(*fixture) bool {
			f.update("q", jms.Settings{RequiresSession: true})
			c.OpenConsumer(at("q"), sessionReceiver(jms.SessionRequest{Next: true, Wait: wait}), nil)
			c.Flush()
			return func(*fixture) bool { return !c.Quiet() && c.ExpectError(broker.Opened, jms.TimedOut) != nil }
		},
		"a duplicate window": func(f *fixture, c *brokertest.Client) func(*fixture) bool {
			f.update("q", jms.Settings{DuplicateWindow: wait})
			r := broker.Publish{Address: at("q"), Message: brokertest.Message("", message.DuplicateProperty, "1")}
			c.Answer(r)
			return func(*fixture) bool { return c.Answer(r).Count == 1 }
		},
		"idleness": func(f *fixture, c *brokertest.Client) func(*fixture) bool {
			f.update("q", jms.Settings{AutoDeleteOnIdle: wait})
			return func(*fixture) bool {
				c.Ask(broker.Describe{Address: at("q")}, 0)
				return jms.CodeOf(c.Next().Err) == jms.NotFound
			}
		},
		"a delay in a non-durable subscription": func(f *fixture, c *brokertest.Client) func(*fixture) bool {
			c.Consumer("/topic/t", peekLock, 1)
			f.publish("t", brokertest.Message("", "AMQ_SCHEDULED_DELAY", "600000"))
			return func(*fixture) bool { return !c.Quiet() }
		},
	} {
		for how, last := range map[string]func(*fixture, time.Duration){"advanced": (*fixture).advance, "waited for": (*fixture).pass} {
			t.Run(name+", "+how, func(t *testing.T) {
				withBroker(t, nil, func(f *fixture) {
					f.advance(time.Hour) // which must not count for what comes later
					f.create("q", jms.Settings{})
					happened := prepare(f, f.connect())
					f.advance(wait - time.Millisecond)
					f.equal("it happened early", happened(f), false)
					last(f, time.Millisecond)
					f.equal("it happened", happened(f), true)
				})
			})
		}
	}
}

func TestAdvanceAddsUpAndHasLimits(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "old")
		for range 5 {
			f.advance(jms.MaxAdvance)
		}
		f.wantTexts("q", "old")
		f.equal("the time", c.Answer(broker.Advance{By: time.Hour}).Times[0], in(5*jms.MaxAdvance+time.Hour))
		c.Answer(broker.Reset{})
		f.equal("after a reset", c.Answer(broker.Advance{By: time.Hour}).Times[0], in(time.Hour))
		for _, by := range []time.Duration{0, -time.Second, jms.MaxAdvance + 1} {
			c.Refusal(broker.Advance{By: by}, jms.Invalid)
		}
	})
}

func TestResetLeavesTheConfiguredEntitiesAsTheyStarted(t *testing.T) {
	const s = "t/Subscriptions/s"
	configured := []jms.Declaration{
		{Address: at("/queue/q"), Settings: jms.Settings{DetectDuplicates: true}},
		{Address: at("/queue/deleted")},
		{Address: at("/queue/sessions"), Settings: jms.Settings{RequiresSession: true}},
		{Address: at("/topic/t")},
		{Address: at(s)},
	}
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Answer(broker.Declare{Entities: configured})
		once := brokertest.Message("once", "JMSMessageID", "1")
		f.publish("q", once)
		f.wantWork(settingAside("q"), allMessages, jms.Progress{Count: 1})
		f.inEachState()
		f.update("q", jms.Settings{DetectDuplicates: true, MaxDeliveries: 1})
		c.Answer(broker.Delete{Address: at("deleted")})
		c.Answer(broker.PutRule{Address: at(s), Rule: sqlRule("$Default", "1 = 0", ""), Replace: true})
		c.Answer(broker.PutRule{Address: at(s), Rule: sqlRule("more", "1 = 0", "")})
		f.declare("t/Subscriptions/new", jms.Settings{})
		c.SendAll("new", "a")
		f.publish("t", brokertest.Scheduled(in(time.Hour), "scheduled"))
		for _, id := range []string{"left", "held"} {
			l := c.Consumer("sessions", sessionReceiver(jms.SessionRequest{ID: id}), 0)
			if c.Answer(broker.SetSessionState{Address: at("sessions"), Session: id, State: []byte("state")}); id == "left" {
				c.Detach(l)
			}
		}

		c.Answer(broker.Reset{Entities: configured})
		f.equal("the held session's state", c.Answer(broker.GetSessionState{Address: at("sessions"), Session: "held"}).State, []byte(nil))
		for range 2 {
			for _, d := range configured {
				got := f.describe(d.Address.String())
				f.equal(d.Address.String(), []any{got.Settings, got.Bytes, got.Active + got.Scheduled + got.DeadLetters}, []any{d.Settings, int64(0), 0})
			}
			f.wantRules("$Default")
			f.connect().Refusal(broker.Describe{Address: at("new")}, jms.NotFound)
			f.connect().Refusal(broker.Describe{Address: at("t/Subscriptions/new")}, jms.NotFound)
			f.restart()
		}
		f.publish("q", once)
		f.publish("t", once)
		f.wantTexts(s, "once")
	})
}

func TestListenersOutliveAResetUnlessTheirEntityWouldNotComeBack(t *testing.T) {
	configured := []jms.Declaration{{Address: at("/queue/configured")}}
	withBroker(t, nil, func(f *fixture) {
		sender, strict := f.connect(), brokertest.ConnectAs(f, f.broker, broker.Client{Lookup: jms.Lookup{NoCreate: true}})
		sender.Answer(broker.Declare{Entities: configured})
		f.create("made", jms.Settings{})
		strict.Consumer("made", serviceBus, 1)

		type listener struct {
			*brokertest.Client
			producer *broker.Link
			old      broker.Event
		}
		var listeners []listener
		for address, options := range map[string]jms.ConsumerOptions{
			"configured": serviceBus, "first-use": peekLock, "/topic/plain": peekLock, "/topic/durable": selecting(durably(), "n IS NULL"),
		} {
			c := brokertest.ConnectAs(f, f.broker, broker.Client{ID: address, Lookup: jms.Lookup{NoCreate: address == "configured"}})
			c.Consumer(address, options, 2)
			producer := sender.Producer(address)
			sender.Put(producer, "old")
			listeners = append(listeners, listener{c, producer, f.delivered(c, "old")})
		}
		unheard := sender.Producer("unheard")
		transaction := sender.Transaction(sender.Coordinator())
		sendIn(sender, transaction, listeners[0].producer, "uncommitted")
		sender.Expect(broker.Sent)

		sender.Answer(broker.Reset{Entities: configured})
		f.refused(strict, broker.Closed, jms.NotFound, "deleted by a reset")
		sender.Commit(transaction, 0)
		f.refused(sender, broker.Discharged, jms.NotAllowed, "was reset")
		for _, l := range listeners {
			l.SettleAndConfirm(brokertest.Settlement(l.old, jms.Abandon), 0)
			_ = l.ExpectError(broker.Settled, jms.LockLost)
			sender.Put(l.producer, "new")
			f.delivered(l.Client, "new")
		}
		sender.Put(unheard, "new")
		f.wantTexts("unheard", "new")
	})
}

func TestResetPutsThePatternsBackAndAListenersQueueHasTheirSettings(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Answer(broker.Apply{Edit: definition.Edit{Patterns: map[string]jms.Settings{"a.*": {MaxDeliveries: 1}, "b.*": {MaxDeliveries: 2}}}})
		c.Consumer("a.listened", peekLock, 0)
		c.Answer(broker.Reset{Patterns: map[string]jms.Settings{"a.*": {MaxDeliveries: 3}}})
		for name, want := range map[string]uint16{"a.listened": 3, "a.new": 3, "b.new": 0} {
			c.Producer(name)
			f.equal(name, f.describe(name).Settings.MaxDeliveries, want)
		}
	})
}
