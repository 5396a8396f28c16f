package broker_test

import (
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func sqlRule(name, filter, action string) jms.Rule {
	r := jms.Rule{Name: name, Action: jms.Expression{Text: action}}
	if filter != "" {
		r.Filter = jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: filter}}
	}
	return r
}

// wantRules checks those of t/Subscriptions/s.
func (f *fixture) wantRules(want ...string) {
	f.Helper()
	var names []string
	for _, r := range f.connect().Answer(broker.ListRules{Address: at("t/Subscriptions/s"), Page: jms.Page{Top: 10}}).Rules {
		names = append(names, r.Name)
	}
	f.equal("rules", names, want)
}

func TestRulesDecideTheCopiesAndOutliveARestart(t *testing.T) {
	const s = "t/Subscriptions/s"
	withBroker(t, nil, func(f *fixture) {
		f.declare(s, jms.Settings{})
		f.declare("t/Subscriptions/all", jms.Settings{})
		f.wantRules("$Default")
		c := f.connect()
		c.Answer(broker.PutRule{Address: at(s), Rule: sqlRule("red", "colour = 'red'", "")})
		c.Answer(broker.PutRule{Address: at(s), Rule: sqlRule("Sale", "sys.Label = 'sale'", "SET price = 5")})
		c.Refusal(broker.PutRule{Address: at(s), Rule: sqlRule("RED", "1 = 1", "")}, jms.Exists)
		c.Refusal(broker.PutRule{Address: at(s), Rule: sqlRule("other", "1 = 1", ""), Replace: true}, jms.NotFound)
		c.Refusal(broker.PutRule{Address: at(s), Rule: sqlRule("bad", "colour = ", "")}, jms.Invalid)
		c.Refusal(broker.PutRule{Address: at("/topic/t"), Rule: sqlRule("red", "1 = 1", "")}, jms.NotAllowed)
		c.Put(c.Producer("t"), "once", "colour", "red")
		f.wantRules("$Default", "Sale", "red")
		c.Answer(broker.DeleteRule{Address: at(s), Name: "$default"})

		f.restart()
		f.wantRules("Sale", "red")
		c = f.connect()
		l := c.Producer("t")
		c.Put(l, "never", "colour", "blue")
		c.Put(l, "twice", "colour", "red", "JMSType", "sale")
		f.wantTexts(s, "once", "twice", "twice")
		var marks []string
		for _, e := range c.Browse(s) {
			marks = append(marks, propertyOf(e, "RuleName")+propertyOf(e, "price"))
		}
		f.equal("annotations", strings.Join(marks, ","), ",,Sale5")
		f.equal("the other copy", propertyOf(c.Browse("t/Subscriptions/all")[2], "price"), "")
		f.equal("filters", f.describe("t").SQLFilters, 3)

		c.Answer(broker.PutRule{Address: at(s), Rule: sqlRule("red", "colour = 'blue'", ""), Replace: true})
		c.Answer(broker.DeleteRule{Address: at(s), Name: "sale"})
		c.Put(l, "blue", "colour", "blue", "JMSType", "sale")
		c.Answer(broker.DeleteRule{Address: at(s), Name: "red"})
		c.Put(l, "no rule", "colour", "blue")
		f.wantTexts(s, "once", "twice", "twice", "blue")
	})
}

func TestARuleThatFailsDeadLettersUnlessThatIsOff(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/t", jms.Settings{})
		f.create("t/Subscriptions/kept", jms.Settings{}, sqlRule("r", "", "SET x = colour / 2"))
		f.create("t/Subscriptions/skipped", jms.Settings{SkipFilterErrors: true}, sqlRule("r", "colour / 2 = 1", ""))
		c := f.connect()
		c.Put(c.Producer("t"), "a", "colour", "red")
		f.wantPeeked("t/Subscriptions/kept")
		f.wantDeadLetter("t/Subscriptions/kept", "FilterException")
		f.wantPeeked("t/Subscriptions/skipped")
		f.wantPeeked("t/Subscriptions/skipped/$DeadLetterQueue")
	})
}

func TestTheQueueGoesByWhatAnActionSet(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/t", jms.Settings{})
		f.create("t/Subscriptions/s", jms.Settings{RequiresSession: true},
			sqlRule("r", "", "SET sys.SessionId = shop; SET sys.CorrelationId = 'c'; SET sys.TimeToLive = '00:10:00'"))
		c := f.connect()
		c.Put(c.Producer("t"), "a", "shop", "north")
		f.equal("sessions", c.Answer(broker.ListSessions{Address: at("t/Subscriptions/s"), Page: jms.Page{Top: 9}}).Sessions, []string{"north"})
		c.Consumer("t/Subscriptions/s", jms.ConsumerOptions{Selector: "JMSCorrelationID = 'c'"}, 1)
		f.equal("expires", f.delivered(c, "a").Delivery.Expires, in(10*time.Minute))
	})
}

func TestASelectorAndRulesBothApply(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connect()
		options := jms.ConsumerOptions{Selector: "size = 'big'", Subscription: jms.Subscription{Name: "s", Durable: true, Global: true}}
		c.Detach(c.Consumer("/topic/t", options, 0))
		c.Answer(broker.PutRule{Address: at("t/Subscriptions/s"), Rule: sqlRule(jms.DefaultRule, "colour = 'red'", ""), Replace: true})
		l := c.Producer("t")
		c.Put(l, "small", "colour", "red", "size", "small")
		c.Put(l, "blue", "colour", "blue", "size", "big")
		c.Put(l, "both", "colour", "red", "size", "big")
		f.wantTexts("t/Subscriptions/s", "both")
	})
}

func TestRulesCanShareOutMessagesByTheirNumber(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/t", jms.Settings{})
		f.create("t/Subscriptions/even", jms.Settings{}, sqlRule("r", "sys.SequenceNumber % 2 = 0", ""))
		f.create("t/Subscriptions/again", jms.Settings{}, sqlRule("r", "sys.SequenceNumber = 1", ""))
		c := f.connect()
		c.Send(broker.Send{Link: c.Producer("t"), Batch: []message.Message{brokertest.Message("1"), brokertest.Message("2")}}, 0)
		c.Expect(broker.Sent)
		c.SendAll("t", "3", "4")
		f.wantTexts("t/Subscriptions/even", "2", "4")
		f.restart()
		f.connect().SendAll("t", "5")
		f.wantTexts("t/Subscriptions/again", "1")
	})
}
