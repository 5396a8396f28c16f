package broker_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/namespace"
)

// withValues gives a message properties of any type.
func withValues(m message.Message, properties codec.Map) message.Message {
	head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: m.Encoded(), Changes: message.NewChanges(nil, properties)}, 0)
	m, err := message.Parse(append(head, tail...))
	if err != nil {
		panic(err)
	}
	return m
}

// verdicts returns all pages of them, and how many those were.
func (f *fixture) verdicts(r broker.TestRules) (all []jms.Verdict, pages int) {
	f.Helper()
	c := f.connect()
	r.Top = jms.MaxPage
	for more := true; more; pages++ {
		answer := c.Answer(r)
		all, more = append(all, answer.Verdicts...), answer.More
		r.Skip = len(all)
	}
	return all, pages
}

func (f *fixture) wantVerdicts(r broker.TestRules, want ...string) {
	f.Helper()
	all, _ := f.verdicts(r)
	var got []string
	for _, v := range all {
		words := []string{v.Name}
		for _, c := range v.Copies {
			words = append(words, fmt.Sprint("<", c.Rule, "> ", shownProperties(c.Delivery)))
		}
		got = append(got, strings.Join(append(words, v.Reasons...), " | "))
	}
	f.equal("verdicts", "\n"+strings.Join(got, "\n"), "\n"+strings.Join(want, "\n"))
}

func TestARuleTestSaysWhoGetsAMessageAndWhyTheOthersDoNot(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/a.t", jms.Settings{})
		f.create("audit", jms.Settings{})
		f.create("closed", jms.Settings{Status: jms.SendDisabled})
		sub := func(name string, s jms.Settings, rules ...jms.Rule) { f.create("a.t/Subscriptions/"+name, s, rules...) }
		failing := sqlRule("r", "1 / 0 = 1", "")
		sub("all", jms.Settings{})
		sub("action", jms.Settings{}, sqlRule("plain", "n = '7'", ""), sqlRule("sale", "", "SET price = 5; REMOVE n"))
		sub("forward", jms.Settings{ForwardTo: "audit"})
		sub("forward-fails", jms.Settings{ForwardTo: "closed"})
		sub("sessions", jms.Settings{RequiresSession: true})
		sub("fails", jms.Settings{}, failing)
		sub("skips", jms.Settings{SkipFilterErrors: true}, failing)
		sub("disabled", jms.Settings{Status: jms.SendDisabled})
		sub("misses", jms.Settings{}, sqlRule("type", "n > 5", ""), sqlRule("absent", "n = '7' AND size > 1", ""),
			sqlRule("value", "n = '8' OR sys.Label = 'x'", ""), sqlRule("not", "NOT n LIKE '7%'", ""),
			jms.Rule{Name: "correlation", Filter: jms.Filter{Kind: jms.CorrelationFilter, Properties: []jms.NamedValue{{Name: "n", Value: int64(7)}}}},
			jms.Rule{Name: "false", Filter: jms.Filter{Kind: jms.FalseFilter}})
		sub("none", jms.Settings{})
		c := f.connectAs("me")
		c.Answer(broker.DeleteRule{Address: at("a.t/Subscriptions/none"), Name: jms.DefaultRule})
		c.Consumer("/topic/a.t", noLocal(durably()), 0)
		c.Consumer("/topic/a.t", selecting(peekLock, "n > 5 OR JMSType = 'x'"), 0)
		c.Consumer("/topic/a.*", selecting(peekLock, "n = '7'"), 0)
		c.Consumer("/topic/b.*", peekLock, 0)

		before := f.records()
		f.wantVerdicts(broker.TestRules{Address: at("a.t"), Message: brokertest.Message("", "n", "7"), ClientID: "me"},
			`n = '7' (non-durable) (of a.*) | <> map[n:7]`,
			`action | <plain> map[n:7] | <sale> map[RuleName:sale price:5]`,
			`all | <$Default> map[n:7]`,
			`fails | it gets a dead letter, since the filter of rule "r" failed: division by zero`,
			`forward | <$Default> map[n:7] | it forwards what it gets to "audit"`,
			`forward-fails | it gets a dead letter, since it cannot forward the message: queue "closed" is disabled for sending`,
			`sessions | it gets a dead letter, since the entity requires sessions, and the message has no session id, which is JMSXGroupID in JMS and STOMP`,
			`n > 5 OR JMSType = 'x' (non-durable) | the selector (n > 5 OR JMSType = 'x') is unknown: "n" is the string '7', which cannot be compared with `+
				`the number 5 unless the selector begins with "convert_string_expressions:"; the message has no property JMSType`,
			`disabled | the subscription is disabled for sending`,
			`me|s | the subscription is no-local, and the message comes from its own client`,
			`misses | rule "type" (n > 5) is unknown: "n" is the string '7', which cannot be compared with the number 5`+
				` | rule "absent" (n = '7' AND size > 1) is unknown: the message has no property "size"`+
				` | rule "value" (n = '8' OR sys.Label = 'x') is unknown: "n" is the string '7', not the string '8'; the message has no property sys.Label`+
				` | rule "not" (NOT n LIKE '7%') is false: "n" is the string '7'`+
				` | rule "correlation" is unknown: "n" is the string '7', which cannot be compared with the number 7`+
				` | rule "false" has the false filter, which matches nothing`,
			`none | it has no rule, so it gets no message`,
			`skips | the filter of rule "r" failed: division by zero, and skip-filter-errors drops the message`,
		)
		f.equal("records", f.records(), before)
		c.Refusal(broker.TestRules{Address: at("audit"), Message: brokertest.Message("")}, jms.NotAllowed)
		c.Refusal(broker.TestRules{Address: at("/topic/missing"), Message: brokertest.Message("")}, jms.NotFound)
	})
}

func TestARuleTestKnowsWhatTheTopicItselfWouldDo(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("/topic/t", jms.Settings{DetectDuplicates: true})
		f.create("t/Subscriptions/s", jms.Settings{})
		r := broker.TestRules{Address: at("t"), Message: brokertest.Scheduled(in(time.Hour), "", "JMSMessageID", "1")}
		f.wantVerdicts(r, "s | <$Default> map[]")
		f.publish("t", r.Message)
		f.wantVerdicts(r, "s | the topic would drop the message as a duplicate of one that it has had")
		f.update("/topic/t", jms.Settings{Status: jms.SendDisabled})
		f.wantVerdicts(r, `s | the topic would not take the message: topic "t" is disabled for sending`)
	})
}

func TestARuleTestOfVeryManyRulesComesInPages(t *testing.T) {
	const subscriptions, rulesEach = 2500, namespace.MaxExplained + 2
	withBroker(t, nil, func(f *fixture) {
		all := make([]jms.Declaration, subscriptions)
		for i := range all {
			all[i].Address = at(fmt.Sprintf("t/Subscriptions/%04d", i*7%subscriptions))
			for j := range 1 + (rulesEach-1)*min(i*7%subscriptions/2000, 1) {
				filter := jms.Filter{Kind: jms.CorrelationFilter, Properties: []jms.NamedValue{{Name: "to", Value: all[i].Address.Subscription}}}
				all[i].Rules = append(all[i].Rules, jms.Rule{Name: fmt.Sprint(j), Filter: filter})
			}
		}
		f.connect().Answer(broker.Declare{Entities: all})
		got, pages := f.verdicts(broker.TestRules{Address: at("t"), Message: brokertest.Message("", "to", "1234")})
		f.equal("the first", []any{got[0].Name, len(got[0].Copies)}, []any{"1234", 1})
		f.equal("verdicts", len(got), subscriptions)
		f.equal("in order", slices.IsSortedFunc(got[1:], func(a, b jms.Verdict) int { return strings.Compare(a.Name, b.Name) }), true)
		f.equal("a page ended early", pages > subscriptions/jms.MaxPage+1, true)
		f.equal("the last reasons", got[subscriptions-1].Reasons[namespace.MaxExplained:], []string{"none of its 2 other rules matches"})
	})
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomCondition is in the part that rules and selectors have in common.
func randomCondition(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(3) > 0 {
		return pick(r, "", "", "NOT ") + "(" + randomCondition(r, depth-1) + pick(r, " AND ", " OR ") + randomCondition(r, depth-1) + ")"
	}
	return pick(r, "a", "b", "c") + pick(r, " = 1", " = '1'", " > 0", " <> 'x'", " IS NULL", " IN ('1', 'x')", " LIKE '1%'", " = b", " + 1 = 2", " / a = 1")
}

func TestARuleTestAgreesWithASend(t *testing.T) {
	for seed := range uint64(40) {
		withBroker(t, nil, func(f *fixture) {
			r := rand.New(rand.NewPCG(seed, 0))
			f.create("/topic/a.t", jms.Settings{})
			for i := range 8 {
				rules := []jms.Rule{}
				for j := range r.IntN(4) {
					rules = append(rules, sqlRule(fmt.Sprint(j), randomCondition(r, 2), pick(r, "", "", "SET a = b + 1", "REMOVE c; SET sys.SessionId = 'g'")))
				}
				f.create(fmt.Sprintf("%s/Subscriptions/%d", pick(r, "a.t", "a.t", "a.*"), i), pick(r,
					jms.Settings{}, jms.Settings{}, jms.Settings{SkipFilterErrors: true}, jms.Settings{RequiresSession: true}, jms.Settings{Status: jms.SendDisabled},
				), rules...)
			}
			for i := range 3 {
				options := selecting(durably(), randomCondition(r, 2))
				options.Subscription.NoLocal = r.IntN(2) == 0
				f.connectAs(fmt.Sprint(i)).Consumer(pick(r, "/topic/a.t", "/topic/a.>"), options, 0)
			}
			for range 8 {
				var properties codec.Map
				for _, name := range []string{"a", "b", "c"} {
					properties = append(properties, codec.Pair{Key: name, Value: pick[any](r, nil, int64(0), int64(1), "1", "x", true)})
				}
				f.compareWithSend(seed, withValues(brokertest.Message("", "JMSXGroupID", pick(r, "", "g")), properties), pick(r, "", "0"))
			}
		})
	}
}

func (f *fixture) compareWithSend(seed uint64, m message.Message, clientID string) {
	verdicts, _ := f.verdicts(broker.TestRules{Address: at("a.t"), Message: m, ClientID: clientID})
	f.equal("verdicts", len(verdicts), 11)
	c := f.connectAs(clientID)
	c.Answer(broker.Publish{Address: at("a.t"), Message: m})
	synctest.Wait()
	for _, v := range verdicts {
		dead := v.Address
		dead.DeadLetter = true
		got := c.Answer(broker.Browse{Address: v.Address, Count: 10}).Shown
		same := slices.EqualFunc(got, v.Copies, func(m jms.Shown, c jms.Copy) bool {
			return maps.Equal(shownProperties(m.Delivery), shownProperties(c.Delivery))
		})
		died := c.Answer(broker.Purge{Address: dead}).Progress.Count
		if !same || died != strings.Count(strings.Join(v.Reasons, "\n"), "it gets a dead letter") || len(v.Copies)+len(v.Reasons) == 0 {
			f.Fatalf("seed %d: %s got %d messages and %d dead letters, but the verdict has %d copies, and says %q", seed, v.Name, len(got), died, len(v.Copies), v.Reasons)
		}
		c.Answer(broker.Purge{Address: v.Address})
	}
}
