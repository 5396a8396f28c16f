package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/topic"
)

// announce sends each topic its own name.
func (f *fixture) announce(topics ...string) {
	f.Helper()
	c := f.connect()
	for _, name := range topics {
		c.SendAll("/topic/"+name, name)
	}
}

// wantAnnounced checks that each delivery has its topic's name as its text, and as its destination.
func (f *fixture) wantAnnounced(deliveries []broker.Event, topics ...string) {
	f.Helper()
	f.equal("texts", textsOf(deliveries), topics)
	for i := range deliveries {
		f.equal("to", message.Read(&deliveries[i].Delivery).Properties.To, topics[i])
	}
}

func TestEachKindOfSubscriptionTakesAPattern(t *testing.T) {
	for name, options := range map[string]jms.ConsumerOptions{
		"plain": peekLock, "shared": shared(false, false), "durable": durably(), "shared and durable": shared(true, true),
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				f.announce("a.old")
				c := f.connectAs("id")
				l := c.Consumer("a.*", selecting(options, "skip IS NULL"), 0)
				f.announce("a.new", "a", "a.old", "b.new", "a.new.deeper", "a.new")
				c.Put(c.Producer("/topic/a.old"), "unselected", "skip", "yes")
				c.SendAll("/queue/a.queue", "queued")
				f.wantAnnounced(c.Drain(l, 0), "a.new", "a.old", "a.new")
			})
		})
	}
}

func TestEachSubscriptionGetsOneCopyOfOneBody(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		patterns, large := []string{"a.a", "#", ">", "#.a.#", "#.#", "*.*", "a.>", "a.a.#"}, strings.Repeat("x", 50_000)
		c := f.connect()
		var links []*broker.Link
		for _, pattern := range patterns {
			f.declare(pattern+"::s", jms.Settings{})
			links = append(links, c.Consumer("/topic/"+pattern, peekLock, 0))
		}
		f.connect().SendAll("a.a", large)
		f.equal("stored once", f.journal.Size() < 2*int64(len(large)), true)
		for i, pattern := range patterns {
			f.wantTexts(pattern+"::s", large)
			f.equal(pattern, textsOf(c.Drain(links[i], 0)), []string{large})
		}
	})
}

func TestNoLocalWithAPattern(t *testing.T) {
	for _, options := range []jms.ConsumerOptions{peekLock, durably()} {
		withBroker(t, nil, func(f *fixture) {
			c := f.connectAs("id")
			l := c.Consumer("#", noLocal(options), 0)
			c.SendAll("/topic/own", "own")
			f.announce("other")
			f.wantAnnounced(c.Drain(l, 0), "other")
		})
	}
}

func TestAPatternMatchesNoTemporaryTopic(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		l := c.Consumer("#", peekLock, 0)
		c.Put(temporary(c, jms.Topic), "private")
		f.announce("public")
		f.wantAnnounced(c.Drain(l, 0), "public")
	})
}

func TestTheDestinationIsChangedOnlyWhereAPatternNeedsIt(t *testing.T) {
	for _, test := range []struct {
		to      string
		kind    jms.Kind
		changed bool
	}{{"a.b", jms.Topic, false}, {"a.b", jms.AnyKind, false}, {"a.b", jms.Queue, true}, {"topic://a.b", jms.Topic, true}, {"", jms.AnyKind, true}} {
		withBroker(t, nil, func(f *fixture) {
			f.declare("a.b::s", jms.Settings{})
			f.declare("a.*::s", jms.Settings{})
			m, err := (&message.Draft{Properties: message.Properties{To: test.to, Subject: "kept"}, ToKind: test.kind}).Build()
			f.equal("building", err, nil)
			c := f.connect()
			c.Send(broker.Send{Link: c.Producer("a.b"), Message: m}, 0)
			c.Expect(broker.Sent)

			f.equal("changes on the topic itself", len(f.peek("a.b::s")[0].Changes), 0)
			d := &f.peek("a.*::s")[0]
			f.equal("changed", len(d.Changes) > 0, test.changed)
			got := message.Read(d).Properties
			f.equal("to, subject", []string{got.To, got.Subject}, []string{"a.b", "kept"})
		})
	}
}

func TestADurableSubscriptionToAPatternOutlivesACrashUntilItIsUnsubscribed(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Consumer("a.>", selecting(shared(true, true), "skip IS NULL"), 1)
		f.announce("a.dead", "a.before")
		settle(c, f.delivered(c, "a.dead"), jms.DeadLetter)

		f.restart()
		c = f.connect()
		c.Put(c.Producer("a.before"), "unselected", "skip", "yes")
		f.announce("a.after", "b")
		f.wantAnnounced(c.Browse("a.>::s"), "a.before", "a.after")
		f.wantAnnounced(c.Browse("a.>/Subscriptions/s/$DeadLetterQueue"), "a.dead")

		f.equal("unsubscribing", unsubscribe(c, shared(true, true)), nil)
		for range 2 {
			f.announce("a.unheard")
			f.wantList(at("a.>"), everything, false)
			f.restart()
		}
	})
}

func TestTheOnlySubscriptionToAPatternCanBeReplaced(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.Detach(c.Consumer("a.*", shared(true, true), 0))
		f.announce("a.lost")
		l := c.Consumer("a.*", selecting(shared(true, true), "x IS NULL"), 0)
		f.announce("a.kept")
		f.wantAnnounced(c.Drain(l, 0), "a.kept")
		c.OpenConsumer(at("b.*"), shared(true, true), nil)
		f.refused(c, broker.Opened, jms.InUse, "another topic")
	})
}

func TestForwardedAndScheduledMessagesReachAPattern(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/a.forwarded", jms.Settings{})
		f.declare("/topic/a.scheduled", jms.Settings{})
		f.declare("b.*::s", jms.Settings{ForwardTo: "a.forwarded"})
		c := f.connect()
		c.Answer(broker.Schedule{Address: at("a.scheduled"), Messages: []message.Message{brokertest.Scheduled(in(time.Hour), "a.scheduled")}})
		f.declare("a.*::s", jms.Settings{})
		l := c.Consumer("a.*", peekLock, 0)
		c.SendAll("/topic/b.first", "a.forwarded")
		f.pass(time.Hour)
		f.wantAnnounced(c.Drain(l, 0), "a.forwarded", "a.scheduled")
		f.wantAnnounced(c.Browse("a.*::s"), "a.forwarded", "a.scheduled")
	})
}

func TestASubscriptionToAPatternHasRules(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("a.*::s", jms.Settings{}, sqlRule("red", "colour = 'red' AND sys.SequenceNumber > 0", "SET price = 5"))
		f.restart()
		c := f.connect()
		for _, colour := range []string{"red", "blue"} {
			c.Put(c.Producer("/topic/a."+colour), "a."+colour, "colour", colour)
		}
		got := c.Browse("a.*::s")
		f.wantAnnounced(got, "a.red")
		f.equal("price", propertyOf(got[0], "price"), "5")
	})
}

func TestAPatternIsOnlySubscribedTo(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/a.b", jms.Settings{})
		f.declare("a.*::s", jms.Settings{})
		c := f.connect()
		for _, pattern := range []jms.Address{at("a.*"), at("unused.>")} {
			c.OpenProducer(pattern, jms.ProducerOptions{}, nil)
			f.refused(c, broker.Opened, jms.NotAllowed, "can only be subscribed to")
			c.Send(broker.Send{Link: c.OpenProducer(jms.Address{}, jms.ProducerOptions{}, nil), Message: brokertest.Message("m"), To: &pattern}, 0)
			c.Expect(broker.Opened)
			f.refused(c, broker.Sent, jms.NotAllowed, "can only be subscribed to")
			c.Refusal(broker.Peek{Address: pattern, Count: 1}, jms.NotAllowed)
			c.Refusal(broker.Create{Declaration: jms.Declaration{Address: pattern}}, jms.Invalid)
			for _, d := range []jms.Declaration{
				{Address: pattern, Settings: express},
				{Address: jms.Address{Kind: jms.Queue, Name: pattern.Name}},
				{Address: at("q"), Settings: jms.Settings{ForwardTo: pattern.Name}},
				{Address: at("q"), Settings: jms.Settings{ForwardDeadLettersTo: pattern.Name}},
				{Address: at("a.*::ring"), Settings: jms.Settings{ForwardTo: "a.b"}},
			} {
				c.Refusal(broker.Declare{Entities: []jms.Declaration{d}}, jms.Invalid)
			}
		}
		f.wantList(topics, everything, false, "a.*", "a.b")
		f.wantList(queues, everything, false)
	})
}

func TestAPatternIsListedWhileItHasASubscription(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("a.*::s", jms.Settings{})
		f.restart()
		c := f.connect()
		passing := c.Consumer("b.*", peekLock, 0)
		c.OpenConsumer(at("refused.*"), noLocal(shared(true, true)), nil)
		f.refused(c, broker.Opened, jms.Invalid, "no-local")
		f.announce("a.b")
		f.wantList(topics, everything, false, "a.*", "a.b", "b.*")
		f.wantList(at("a.*"), everything, false, "a.*/Subscriptions/s")
		f.equal("bytes", f.describe("a.*").Bytes, f.describe("a.*::s").Bytes)

		c.Detach(passing)
		c.Refusal(broker.Describe{Address: at("b.*")}, jms.NotFound)
		c.Consumer("a.*", peekLock, 0)
		f.connect().Answer(broker.Delete{Address: at("a.*")})
		f.refused(c, broker.Closed, jms.NotFound, "was deleted")
		for range 2 {
			f.wantList(topics, everything, false, "a.b")
			f.restart()
		}
	})
}

func TestAPatternNeedsNoCreationAndIsNeverStored(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.NoAutoCreate = true }, func(f *fixture) {
		f.declare("/topic/a.b", jms.Settings{})
		c, before := f.connect(), f.records()
		l := c.Consumer("a.*", peekLock, 0)
		f.announce("a.b")
		f.wantAnnounced(c.Drain(l, 0), "a.b")
		c.OpenProducer(at("/topic/a.c"), jms.ProducerOptions{}, nil)
		f.refused(c, broker.Opened, jms.NotFound, "--no-auto-create")
		c.OpenConsumer(at("a.*::s"), peekLock, nil)
		f.refused(c, broker.Opened, jms.NotFound, "--no-auto-create")
		f.pass(time.Second)
		f.equal("records", f.records(), before)
	})
}

func TestASubscriptionToAPatternOutlastsItsTopics(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/a.idle", jms.Settings{AutoDeleteOnIdle: time.Minute})
		c := brokertest.ConnectAs(f, f.broker, broker.Client{AutoDelete: jms.AutoDelete{Subscriptions: time.Hour}})
		l := c.Consumer("a.*", shared(true, true), 0)
		f.announce("a.idle", "a.deleted")
		c.Answer(broker.Delete{Address: at("a.deleted")})
		f.pass(time.Minute)
		f.wantList(topics, everything, false, "a.*")
		f.announce("a.deleted")
		f.wantAnnounced(c.Drain(l, 0), "a.idle", "a.deleted", "a.deleted")

		c.Detach(l)
		f.pass(time.Hour)
		f.wantList(topics, everything, false, "a.deleted")
	})
}

func TestATopicsOwnSettingsComeBeforeAPattern(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/a.once", jms.Settings{DetectDuplicates: true})
		f.declare("/topic/a.brief", jms.Settings{TimeToLive: time.Minute})
		f.declare("a.*::s", jms.Settings{})
		c := f.connect()
		for _, name := range []string{"a.once", "a.brief", "a.once", "a.plain"} {
			c.Put(c.Producer("/topic/"+name), name, "JMSMessageID", "ID:1")
		}
		f.pass(time.Minute)
		f.wantAnnounced(c.Browse("a.*::s"), "a.once", "a.plain")
	})
}

func TestAnExpressMessageIsStoredFirstForADurableSubscriptionToAPattern(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("/topic/a.b", express)
		f.declare("a.b::s", jms.Settings{})
		c, subscriber := f.connect(), f.connect()
		l := c.Producer("a.b")
		subscriber.Consumer("a.*", receiveAndDelete, 10)
		c.Put(l, "reserves numbers")
		f.delivered(subscriber, "reserves numbers")
		resume := f.stall()
		c.Put(l, "express")
		f.delivered(subscriber, "express")
		resume()

		f.declare("a.*::s", jms.Settings{})
		resume = f.stall()
		c.SendText(l, "regular", 0)
		f.equal("both wait", c.Quiet() && subscriber.Quiet(), true)
		resume()
		c.Expect(broker.Sent)
		f.restart()
		f.wantTexts("a.*::s", "regular")
		f.wantTexts("a.b::s", "regular")
	})
}

func TestAFullSubscriptionStopsTheProducersOfTheTopicsThatItMatches(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("a.*::s", jms.Settings{MaxSize: 1})
		c, late, impatient := f.connect(), f.connect(), f.connect()
		c.SendText(withCredit(c, at("/topic/a.b")), "fills it", 0)
		c.Expect(broker.Opened)
		c.Expect(broker.Stopped)
		c.Expect(broker.Sent)
		withCredit(late, at("/topic/a.c"))
		late.Expect(broker.Stopped)
		late.Expect(broker.Opened)
		impatient.SendText(impatient.OpenProducer(at("a.c"), jms.ProducerOptions{Impatient: true}, nil), "refused", 0)
		impatient.Expect(broker.Opened)
		f.refused(impatient, broker.Sent, jms.LimitExceeded, "maximum size")
		began := time.Now()
		f.announce("b.unmatched")
		f.equal("the wait of others", time.Since(began), time.Duration(0))

		f.connect().Consumer("a.*::s", receiveAndDelete, 1)
		c.Expect(broker.Resumed)
		late.Expect(broker.Resumed)
	})
}

func TestASlowSubscriberToAPatternIsClosed(t *testing.T) {
	withBroker(t, func(cfg *broker.Config) { cfg.SubscriberBacklog = 1000 }, func(f *fixture) {
		c, frozen, began := f.connect(), f.connect(), time.Now()
		frozen.Consumer("a.*", peekLock, 0)
		c.SendText(c.Producer("/topic/a.b"), strings.Repeat("x", 2000), 0)
		c.Expect(broker.Sent)
		f.announce("b.unmatched")
		f.equal("the wait of others", time.Since(began), time.Duration(0))
		f.announce("a.c")
		f.equal("the wait", time.Since(began), topic.Patience)
		f.refused(frozen, broker.Closed, jms.LimitExceeded, `"a.*/Subscriptions/NAME"`)
	})
}

func TestEachSendOfATransactionHasItsOwnPatterns(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		for range 3 { // which leaves room in the topic's list
			c.Consumer("/topic/a.b", peekLock, 0)
		}
		producer, tx := c.Producer("/topic/a.b"), c.Transaction(c.Coordinator())
		links := map[string]*broker.Link{}
		for _, colour := range []string{"red", "blue"} {
			links[colour] = c.Consumer("a.*", selecting(peekLock, "colour = '"+colour+"'"), 0)
			c.Send(broker.Send{Link: producer, Message: brokertest.Message(colour, "colour", colour), Transaction: tx}, 0)
			c.Expect(broker.Sent)
		}
		c.Commit(tx, 0)
		c.Expect(broker.Discharged)
		for colour, l := range links {
			f.equal(colour, textsOf(c.Drain(l, 0)), []string{colour})
		}
	})
}
