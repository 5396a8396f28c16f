package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func (f *fixture) wantList(a jms.Address, page jms.Page, more bool, want ...string) {
	f.Helper()
	answer := f.connect().Answer(broker.List{Address: a, Page: page})
	var names []string
	for _, d := range answer.Entities {
		names = append(names, d.Address.String())
	}
	f.equal("list", []any{names, answer.More}, []any{want, more})
}

var (
	queues, topics = jms.Address{Kind: jms.Queue}, jms.Address{Kind: jms.Topic}
	everything     = jms.Page{Top: 100}
)

func TestEntitiesAreListedByName(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for _, address := range []string{"c", "a", "b", "u/Subscriptions/x", "t/Subscriptions/z", "t/Subscriptions/y"} {
			f.declare(address, jms.Settings{})
		}
		f.wantList(queues, jms.Page{Skip: 1, Top: 1}, true, "b")
		f.wantList(queues, jms.Page{Skip: 9, Top: 1}, false)
		f.wantList(topics, everything, false, "t", "u")
		f.wantList(at("/topic/t"), everything, false, "t/Subscriptions/y", "t/Subscriptions/z")
		f.connect().Answer(broker.Delete{Address: at("b")})
		f.wantList(queues, everything, false, "a", "c")
		f.connect().Refusal(broker.List{Address: at("/topic/none"), Page: everything}, jms.NotFound)
	})
}

func TestADeclarationWithAMistakeAppliesNothing(t *testing.T) {
	rules := []jms.Rule{sqlRule("r", "", ""), sqlRule("R", "", "")}
	for hint, bad := range map[string]jms.Declaration{
		`forward-to names "none"`:         {Address: at("q"), Settings: jms.Settings{ForwardTo: "none"}},
		"leads back":                      {Address: at("q"), Settings: jms.Settings{ForwardTo: "q"}},
		"cannot stand beside forward-to":  {Address: at("q"), Settings: jms.Settings{ForwardTo: "good", RequiresSession: true}},
		"cannot stand beside express":     {Address: at("q"), Settings: jms.Settings{Express: true, DetectDuplicates: true}},
		"means nothing on a subscription": {Address: at("t/Subscriptions/q"), Settings: express},
		"two rules":                       {Address: at("t/Subscriptions/q"), Rules: rules},
		"at character 4":                  {Address: at("t/Subscriptions/q"), Rules: []jms.Rule{sqlRule("r", "a ==", "")}},
		"not a plain name":                {Address: jms.Address{Kind: jms.Queue, Name: "t/Subscriptions/q"}},
	} {
		withBroker(t, nil, func(f *fixture) {
			text := f.connect().Refusal(broker.Declare{Entities: []jms.Declaration{{Address: at("good")}, bad}}, jms.Invalid)
			if !strings.Contains(text, hint) || !strings.Contains(text, `q"`) {
				f.Errorf("%q does not say %q, or of which entity", text, hint)
			}
			f.wantList(queues, everything, false)
			f.wantList(topics, everything, false)
		})
	}
}

func TestDeclaringTheSameAgainStoresNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		declare := broker.Declare{Entities: []jms.Declaration{{Address: at("t/Subscriptions/s"), Rules: []jms.Rule{sqlRule("r", "a = 1", "")}}}}
		f.connect().Answer(declare)
		f.restart()
		f.pass(time.Hour)
		before := f.records()
		f.connect().Answer(declare)
		f.equal("records", f.records(), before)
		f.wantRules("r")
	})
}

func TestDeletingATopicEndsAllOfIt(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		const s = "t/Subscriptions/s"
		f.create("/topic/t", jms.Settings{})
		f.create(s, jms.Settings{RequiresSession: true}, sqlRule("r", "", ""))
		c := f.connect()
		c.Put(c.Producer("t"), "a", "JMSXGroupID", "g")
		c.Answer(broker.Schedule{Address: at("t"), Messages: []message.Message{brokertest.Scheduled(in(time.Hour), "later")}})
		c.Consumer(s, sessionReceiver(nextSession), 0)
		c.Answer(broker.SetSessionState{Address: at(s), Session: "g", State: []byte("state")})
		f.connect().Answer(broker.Delete{Address: at("t")})
		f.refused(c, broker.Closed, jms.NotFound, "deleted")

		f.restart()
		f.wantList(topics, everything, false)
		f.connect().Refusal(broker.Create{Declaration: jms.Declaration{Address: at(s)}}, jms.NotFound)
		f.declare(s, jms.Settings{})
		f.wantRules("$Default")
		f.equal("bytes", f.describe("t").Bytes, int64(0))
	})
}

func TestAServiceBusClientIgnoresCaseAndCreatesNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for _, address := range []string{"Orders", "orders", "Bills", "News/Subscriptions/All"} {
			f.declare(address, jms.Settings{})
		}
		c := f.connect()
		c.SetLookup(jms.Lookup{FoldCase: true, NoCreate: true})
		for written, meant := range map[string]string{"Orders": "Orders", "ORDERS": "orders", "bills": "Bills", "news": "news/subscriptions/all"} {
			c.SendAll(written, written)
			f.equal(written, c.Texts(meant), []string{written})
		}
		c.OpenProducer(at("none"), jms.ProducerOptions{}, nil)
		f.refused(c, broker.Opened, jms.NotFound, "--service-bus-auto-create")
		c.Refusal(broker.Create{Declaration: jms.Declaration{Address: at("/topic/BILLS")}}, jms.Exists)
		c.Refusal(broker.Create{Declaration: jms.Declaration{Address: at("q"), Settings: jms.Settings{ForwardDeadLettersTo: "none"}}}, jms.Invalid)
		created := c.Answer(broker.Create{Declaration: jms.Declaration{Address: at("q"), Settings: jms.Settings{ForwardTo: "NEWS"}}})
		f.equal("forward", created.Entities[0].Settings.ForwardTo, "News")
		f.equal("the transfer dead-letter queue", c.Texts("bills/$Transfer/$DeadLetterQueue"), []string(nil))
	})
}

func TestStatusClosesAnEntity(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		l := c.Producer("q")
		c.Consumer("q", peekLock, 0)
		f.update("q", jms.Settings{Status: jms.ReceiveDisabled})
		f.refused(c, broker.Closed, jms.Disabled, "receiving")
		c.Put(l, "a")
		f.update("q", jms.Settings{Status: jms.SendDisabled})
		c.SendText(l, "b", 0)
		f.refused(c, broker.Sent, jms.Disabled, "sending")
		f.wantTexts("q", "a")

		f.declare("t/Subscriptions/s", jms.Settings{Status: jms.SendDisabled})
		c.SendAll("t", "missed")
		f.update("t/Subscriptions/s", jms.Settings{})
		c.SendAll("t", "got")
		f.wantTexts("t/Subscriptions/s", "got")
	})
}

func TestAFullEntityRefusesAnImpatientProducer(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{MaxSize: 1})
		c := f.connect()
		l := c.OpenProducer(at("q"), jms.ProducerOptions{Credit: true, Impatient: true}, nil)
		c.Expect(broker.Opened)
		c.Put(l, "a")
		c.SendText(l, "b", 0)
		f.refused(c, broker.Sent, jms.LimitExceeded, "maximum size")
		c.Consumer("q", receiveAndDelete, 1)
		f.delivered(c, "a")
		c.Put(l, "c")
	})
}

func TestAnIdleEntityIsDeleted(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		idle := jms.Settings{AutoDeleteOnIdle: time.Minute}
		for _, address := range []string{"unused", "sent", "consumed", "scheduled", "target", "/topic/t", "t/Subscriptions/unread"} {
			f.declare(address, idle)
		}
		f.declare("source", jms.Settings{AutoDeleteOnIdle: time.Minute, ForwardTo: "target"})
		f.declare("t/Subscriptions/read", jms.Settings{})
		f.restart()
		c := f.connect()
		c.Answer(broker.Schedule{Address: at("scheduled"), Messages: []message.Message{brokertest.Scheduled(in(time.Hour), "a")}})
		consumers := []*broker.Link{c.Consumer("consumed", peekLock, 0), c.Consumer("t/Subscriptions/read", peekLock, 0)}
		f.pass(59 * time.Second)
		c.SendAll("sent", "a")
		f.describe("unused")
		f.pass(time.Second)
		f.wantList(queues, everything, false, "consumed", "scheduled", "sent", "source", "target")
		f.wantList(at("/topic/t"), everything, false, "t/Subscriptions/read")

		f.pass(30 * time.Second)
		for _, l := range consumers {
			c.Detach(l)
		}
		f.pass(59 * time.Second)
		f.wantList(queues, everything, false, "consumed", "scheduled", "source", "target")
		f.wantList(topics, everything, false, "t")
		f.pass(time.Second)
		f.wantList(queues, everything, false, "scheduled", "source", "target")
		f.wantList(topics, everything, false)
	})
}

func TestIdlenessCountsFromWhenALastingUseEnds(t *testing.T) {
	for name, begin := range map[string]func(*fixture, *brokertest.Client) (end func()){
		"a scheduled message": func(f *fixture, c *brokertest.Client) func() {
			c.Answer(broker.Schedule{Address: at("t"), Messages: []message.Message{brokertest.Scheduled(in(119*time.Second), "a")}})
			return func() { f.equal("scheduled", f.describe("t").Scheduled, 0) }
		},
		"a subscriber": func(_ *fixture, c *brokertest.Client) func() {
			l := c.Consumer("t", peekLock, 0)
			return func() { c.Detach(l) }
		},
		"a forward": func(f *fixture, _ *brokertest.Client) func() {
			f.declare("q", jms.Settings{ForwardTo: "t"})
			return func() { f.update("q", jms.Settings{}) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				f.declare("/topic/t", jms.Settings{AutoDeleteOnIdle: time.Minute})
				end := begin(f, f.connect())
				f.pass(119 * time.Second)
				end()
				f.pass(59 * time.Second)
				f.wantList(topics, everything, false, "t")
				f.pass(time.Second)
				f.wantList(topics, everything, false)
			})
		})
	}
}

func TestARefusedSubscriberChangesNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("t/Subscriptions/disabled", jms.Settings{Status: jms.ReceiveDisabled})
		f.create("t/Subscriptions/ruled", jms.Settings{}, sqlRule("r", "", ""))
		c := f.connect()
		c.SendAll("t", "a")
		for name, code := range map[string]jms.Code{"disabled": jms.Disabled, "ruled": jms.InUse} {
			c.OpenConsumer(at("t"), jms.ConsumerOptions{Selector: "x = 1", Subscription: jms.Subscription{Name: name, Durable: true, Global: true}}, nil)
			f.refused(c, broker.Opened, code, name)
			f.wantPeeked("t/Subscriptions/"+name, "a")
		}
	})
}

func TestAFullSubscriptionThatTakesNothingHoldsNobodyUp(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("t/Subscriptions/s", jms.Settings{MaxSize: 1})
		c := f.connect()
		c.OpenProducer(at("t"), jms.ProducerOptions{Impatient: true}, nil)
		l := c.Expect(broker.Opened).Link
		c.Put(l, "fills it")
		f.update("t/Subscriptions/s", jms.Settings{MaxSize: 1, Status: jms.SendDisabled})
		c.Put(l, "passes")
	})
}

func TestATemporaryDestinationCannotBeDeclared(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		c.OpenProducer(topics, jms.ProducerOptions{Temporary: true}, nil)
		c.Refusal(broker.Declare{Entities: []jms.Declaration{{Address: c.Expect(broker.Opened).Link.Address()}}}, jms.NotAllowed)
	})
}

func TestAListFollowsSmallChangesAmongMany(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for i := 100; i < 200; i += 2 {
			f.declare(fmt.Sprint("q", i), jms.Settings{})
		}
		page := jms.Page{Top: 4}
		f.wantList(queues, page, true, "q100", "q102", "q104", "q106")
		for _, name := range []string{"q103", "q101"} {
			f.declare(name, jms.Settings{})
		}
		for _, name := range []string{"q103", "q102"} {
			f.connect().Answer(broker.Delete{Address: at(name)})
		}
		f.declare("q102", jms.Settings{})
		f.wantList(queues, page, true, "q100", "q101", "q102", "q104")
	})
}

func TestAConnectionCanHaveWhatItCreatesDeletedWhenIdle(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("old", jms.Settings{})
		c := brokertest.ConnectAs(f, f.broker, broker.Client{AutoDelete: jms.AutoDelete{Queues: time.Second, Topics: time.Hour, Subscriptions: time.Minute}})
		c.Producer("old")
		c.Producer("q")
		c.Consumer("t/Subscriptions/s", peekLock, 0)
		for address, want := range map[string]time.Duration{"old": 0, "q": time.Second, "t": time.Hour, "t/Subscriptions/s": time.Minute} {
			f.equal(address, f.describe(address).Settings.AutoDeleteOnIdle, want)
		}
	})
}

func TestDeadLettersCountTowardAQuota(t *testing.T) {
	for target, source := range map[string]string{"q": "q", "t": "t/Subscriptions/s"} {
		withBroker(t, nil, func(f *fixture) {
			f.declare(source, jms.Settings{MaxSize: 1})
			c := f.connect()
			c.OpenProducer(at(target), jms.ProducerOptions{Impatient: true}, nil)
			l := c.Expect(broker.Opened).Link
			c.Put(l, "a")
			c.Consumer(source, peekLock, 1)
			settle(c, f.delivered(c, "a"), jms.DeadLetter)
			c.SendText(l, "b", 0)
			f.refused(c, broker.Sent, jms.LimitExceeded, "dead letters")
			c.Consumer(source+"/$DeadLetterQueue", peekLock, 1)
			settle(c, f.delivered(c, "a"), jms.Complete)
			c.Put(l, "c")
		})
	}
}
