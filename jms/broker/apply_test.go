package broker_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
	"jetbus/jms/namespace"
)

var pruning = broker.ApplyOptions{Prune: true}

func (f *fixture) callAsSelf(r broker.Request) (*broker.Answer, error) {
	return f.broker.Call(f.Context(), broker.Self, r)
}

func (f *fixture) document(text string) *definition.Document {
	f.Helper()
	d := new(definition.Document)
	f.equal("the document's mistake", json.Unmarshal([]byte(text), d), nil)
	return d
}

// apply checks the changes, each as its action, kind, name and messages.
func (f *fixture) apply(document string, how broker.ApplyOptions, want ...string) {
	f.Helper()
	changes, err := broker.ApplyDocument(f.callAsSelf, f.document(document), how)
	f.equal("the refusal", err, nil)
	var got []string
	for _, c := range changes {
		got = append(got, strings.TrimSuffix(fmt.Sprint(c.Action, " ", c.Kind, " ", c.Name, " ", c.Messages), " 0"))
	}
	f.equal("the changes", got, want)
}

func (f *fixture) wantExported(want string) {
	f.Helper()
	d, err := broker.ExportDocument(f.callAsSelf)
	f.equal("the refusal", err, nil)
	f.equal("the export", d.Tree(), f.document(want).Tree())
}

func TestApplyIsAllOrNothing(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.connect().SendAll("old", "kept")
		for mistake, says := range map[string]string{
			`"topics":{"t":{"subscriptions":{"s":{"forward-to":"gone"}}}}`:          `topic "t": subscription "s": forward-to names "gone", which is no queue`,
			`"topics":{"t":{"forward-dead-letters-to":"old"}}`:                      `topic "t": forward-dead-letters-to names "old", which pruning would delete`,
			`"topics":{"t":{"max-message-size":"1GiB"}}`:                            `topic "t": max-message-size must be at most the broker's 100MiB`,
			`"topics":{"t":{"stream":true}}`:                                        `topic "t": stream can be set only in the server's`,
			`"topics":{"a,b":{}}`:                                                   `topic "a,b": cannot use the address`,
			`"patterns":{"a.*":{},"b.*":{"express":true,"detect-duplicates":true}}`: `pattern "b.*": detect-duplicates cannot stand beside express`,
		} {
			for _, dryRun := range []bool{true, false} {
				_, err := broker.ApplyDocument(f.callAsSelf, f.document(`{"queues":{"new":{}},`+mistake+`}`), broker.ApplyOptions{DryRun: dryRun, Prune: true})
				if err == nil || !strings.HasPrefix(err.Error(), says) {
					f.Errorf("%s: got %v", mistake, err)
				}
			}
		}
		f.wantExported(`{"queues":{"old":{}}}`)
		f.wantTexts("old", "kept")
	})
}

func TestOnlyPruneDeletesAndItCountsTheMessages(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		const all = `{"queues":{"q":{}},"topics":{"t":{"subscriptions":{"s":{}}},"u.*":{"subscriptions":{"w":{}}}},"patterns":{"p.*":{}}}`
		f.apply(all, pruning, "create queue q", "create topic t", "create subscription s", "create subscription w", "create pattern p.*")
		f.connect().SendAll("q", "a", "b")
		f.connect().SendAll("/topic/t", "c")
		deletions := []string{"delete pattern p.*", "delete queue q 2", "delete topic t", "delete subscription s 1", "delete subscription w"}
		records := f.records()
		f.apply(all, pruning)
		f.apply(`{}`, broker.ApplyOptions{})
		f.apply(`{}`, broker.ApplyOptions{DryRun: true, Prune: true}, deletions...)
		f.equal("the records", f.records(), records)
		f.wantExported(all)

		f.apply(`{}`, pruning, deletions...)
		f.restart()
		f.wantExported(`{}`)
	})
}

func TestUnlistedRulesStayWithoutPruneButForTheDefault(t *testing.T) {
	with := func(keys string) string { return `{"topics":{"t":{"subscriptions":{"s":{` + keys + `}}}}}` }
	withBroker(t, nil, func(f *fixture) {
		f.apply(with(``), pruning, "create topic t", "create subscription s")
		f.apply(with(`"rules":{"a":{"sql":"a=1"}}`), broker.ApplyOptions{}, "create rule a", "delete rule $Default")
		f.apply(with(`"rules":{"b":{"sql":"b=1"}}`), broker.ApplyOptions{}, "create rule b", "keep rule a")
		f.apply(with(``), pruning)
		f.wantExported(with(`"rules":{"a":{"sql":"a=1"},"b":{"sql":"b=1"}}`))
		f.apply(with(`"rules":{"B":{"sql":"b=2"}}`), pruning, "update rule B", "delete rule a")
		f.wantExported(with(`"rules":{"B":{"sql":"b=2"}}`))
		f.apply(with(`"rules":{}`), pruning, "delete rule B")
		f.wantExported(with(`"rules":{}`))
	})
}

func TestAClientsOwnSubscriptionGoesOnlyWithItsTopic(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.connectAs("app")
		for name, selector := range map[string]string{"plain": "", "tuned": "", "picky": "a = 'b'"} {
			c.Detach(c.Consumer("/topic/t", jms.ConsumerOptions{Selector: selector, Subscription: jms.Subscription{Name: name, Durable: true}}, 0))
		}
		c.SendAll("/topic/t", "m")
		f.apply(`{"topics":{"t":{"subscriptions":{"app|tuned":{"max-deliveries":2},"app|picky":{"max-deliveries":2}}}}}`, pruning,
			"update subscription app|picky", "update subscription app|tuned")
		f.wantExported(`{"topics":{"t":{"subscriptions":{"app|tuned":{"max-deliveries":2}}}}}`)
		f.apply(`{"topics":{"t":{}}}`, pruning)
		f.apply(`{}`, pruning, "delete topic t", "delete subscription app|picky", "delete subscription app|plain 1", "delete subscription app|tuned 1")
	})
}

func TestNotesOutliveAnApplyAndAreNotExported(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.create("q", jms.Settings{Notes: "a key", LockDuration: time.Second})
		f.apply(`{"queues":{"q":{"max-deliveries":2}}}`, pruning, "update queue q")
		f.equal("the settings", f.describe("q").Settings, jms.Settings{Notes: "a key", MaxDeliveries: 2})
		d, _ := broker.ExportDocument(f.callAsSelf)
		f.equal("the exported settings", d.Entities[0].Settings, jms.Settings{MaxDeliveries: 2})
	})
}

func TestApplyDoesNotUndoARuleThatWasAddedMeanwhile(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.apply(`{"topics":{"t":{"subscriptions":{"s":{}}}}}`, pruning, "create topic t", "create subscription s")
		_, err := broker.ApplyDocument(func(r broker.Request) (*broker.Answer, error) {
			if _, last := r.(broker.Apply); last {
				f.connect().Answer(broker.PutRule{Address: at("t::s"), Rule: jms.Rule{Name: "late"}})
			}
			return f.callAsSelf(r)
		}, f.document(`{"queues":{"q":{}},"topics":{"t":{"subscriptions":{"s":{"rules":{"a":{}}}}}}}`), broker.ApplyOptions{})
		f.equal("the refusal", jms.CodeOf(err), jms.InUse)
		f.wantExported(`{"topics":{"t":{"subscriptions":{"s":{"rules":{"$Default":{},"late":{}}}}}}}`)
	})
}

func TestAnExportTakesManyShortTurns(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		var all broker.Declare
		for i := range 2500 {
			all.Entities = append(all.Entities, jms.Declaration{Address: jms.Address{Kind: jms.Queue, Name: fmt.Sprintf("q%04d", i)}})
		}
		f.connect().Answer(all)
		turns := 0
		d, _ := broker.ExportDocument(func(r broker.Request) (*broker.Answer, error) { turns++; return f.callAsSelf(r) })
		f.equal("the entities", d.Entities, all.Entities)
		f.equal("the turns", turns, 3)
	})
}

func TestWhatIsCreatedOnFirstUseStartsWithItsMostSpecificPattern(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.connect().SendAll("a.old", "m")
		f.apply(`{"queues":{"a.listed":{}},"patterns":{
			">":{"max-deliveries":1,"forward-dead-letters-to":"dead"}, "a.>":{"max-deliveries":2}, "a.*":{"max-deliveries":3,"requires-session":true},
			"*.b":{"max-deliveries":4}, "a.b.#":{"max-deliveries":5}, "*.c":{"max-deliveries":6}}}`, broker.ApplyOptions{}, "create queue a.listed",
			"create pattern *.b", "create pattern *.c", "create pattern >", "create pattern a.*", "create pattern a.>", "create pattern a.b.#")
		f.restart()
		for address, want := range map[string]jms.Settings{
			"a.old":      {},
			"a.listed":   {},
			"x":          {MaxDeliveries: 1, ForwardDeadLettersTo: "dead"},
			"dead":       {MaxDeliveries: 1, ForwardDeadLettersTo: jms.OwnDeadLetterQueue},
			"a.x.y":      {MaxDeliveries: 2},
			"a.c":        {MaxDeliveries: 3, RequiresSession: true},
			"/topic/a.t": {MaxDeliveries: 3},
			"x.b":        {MaxDeliveries: 4},
			"a.b":        {MaxDeliveries: 5},
		} {
			f.connect().Producer(address)
			f.equal(address, f.describe(address).Settings, want)
		}
		f.connect().Consumer("y.c::s", peekLock, 0)
		f.equal("a subscription's", f.describe("y.c::s").Effective.MaxDeliveries, uint16(6))

		f.apply(`{"patterns":{"*.b":{"max-deliveries":7}}}`, broker.ApplyOptions{}, "update pattern *.b")
		f.connect().Producer("z.b")
		f.equal("before and after a change", [2]uint16{f.describe("x.b").Settings.MaxDeliveries, f.describe("z.b").Settings.MaxDeliveries}, [2]uint16{4, 7})
	})
}

func TestPatternsHaveALimit(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		patterns := map[string]jms.Settings{}
		for i := range namespace.MaxTemplates {
			patterns[fmt.Sprint(i, ".*")] = jms.Settings{}
		}
		f.connect().Answer(broker.Apply{Edit: definition.Edit{Patterns: patterns}})
		more := definition.Edit{Patterns: map[string]jms.Settings{"more.*": {}}}
		f.connect().Refusal(broker.Apply{Edit: more}, jms.LimitExceeded)
		more.DropPatterns = []string{"0.*"}
		f.connect().Answer(broker.Apply{Edit: more})
	})
}
