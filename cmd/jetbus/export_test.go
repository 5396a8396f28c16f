package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/definition"
)

// awkwardNames are valid, and mean something else to YAML or to the reader if they stand bare.
var awkwardNames = []string{
	"orders", "007", "1.50", "1e3", "0x1F", "1_000", "12:30", "true", "False", "null", "~", "no", "off", "y", "<<", "=", "2026-01-31", ".inf", "- a", "? a", "a: b", "a #b",
	"#a", "*a", "&a", "!a", "|a", ">a", "%a", "@a", "`a", "[a]", "{a}", "'a'", `"a"`, `a\b`, " a", "a ", "---", "café 注文 🚌", "a\u202eb", "a\u2028b", "\ufeffa",
	"status", "stream", "rules", "subscriptions", "queues", "sql", "correlation", strings.Repeat("long ", 50),
}

type inventor struct{ *rand.Rand }

func oneOf[T any](r inventor, all ...T) T { return all[r.IntN(len(all))] }

func (r inventor) names() (names []string) {
	for _, i := range r.Perm(len(awkwardNames))[:r.IntN(4)] {
		names = append(names, awkwardNames[i])
	}
	return names
}

// settings are valid in their place, and forward only to the queue named off.
func (r inventor) settings(here definition.Places) jms.Settings {
	span := func() time.Duration { return oneOf(r, 0, 0, jms.Off, time.Hour+time.Duration(r.Int64N(1<<r.IntN(60)))) }
	s := definition.Only(jms.Settings{
		LockDuration: span(), TimeToLive: span(), RedeliveryDelay: span(), MaxRedeliveryDelay: oneOf[time.Duration](r, 0, jms.Off),
		DuplicateWindow: max(span(), 0), AutoDeleteOnIdle: max(span(), 0), MaxDeliveries: uint16(r.IntN(3) * 32767), Expired: jms.ExpiryPolicy(r.IntN(3)),
		RedeliveryMultiplier: oneOf(r, 0, 2, 1+r.Float64()), MaxSize: oneOf(r, 0, jms.Off, 5e9, 5<<30, r.Int64N(1<<50)), MaxMessageSize: r.Int64N(2) * 1025,
		ForwardDeadLettersTo: oneOf(r, "", "off", jms.OwnDeadLetterQueue), ForwardTo: oneOf(r, "", "", "off"), Status: jms.Status(r.IntN(4)),
		ExclusiveConsumer: r.IntN(2) == 0, Express: r.IntN(2) == 0, SkipFilterErrors: r.IntN(2) == 0, Notes: oneOf(r, "", hush),
	}, here)
	s.DetectDuplicates, s.RequiresSession = !s.Express && r.IntN(2) == 0, s.ForwardTo == "" && r.IntN(2) == 0
	return definition.Only(s, here)
}

func (r inventor) text() string {
	return oneOf(r, oneOf(r, awkwardNames...), "two\nlines\n", "\ttab", "\x1b[0m\x7f\u0085")
}

func (r inventor) values(prefix string) (all []jms.NamedValue) {
	for _, name := range r.names() {
		all = append(all, jms.NamedValue{Name: prefix + name, Value: oneOf[any](r, r.text(), "", true, r.Int32(), int64(-4), r.Int64(), 4.0, r.NormFloat64(),
			1e-9, math.NaN(), jms.Time(r.Int64N(jms.EndOfTime)), -time.Duration(r.Int64()), [16]byte{byte(r.Int())})})
	}
	return all
}

func (r inventor) rule(name string) jms.Rule {
	rule := jms.Rule{Name: name, Filter: jms.Filter{Kind: jms.FilterKind(r.IntN(4))}}
	switch rule.Filter.Kind {
	case jms.SQLFilter:
		rule.Filter.SQL = jms.Expression{Text: oneOf(r, "1=1", "[a b] = ': #'", " a = 1\n  AND b = 2\n"), Parameters: r.values("@")}
	case jms.CorrelationFilter:
		rule.Filter.Fields[r.IntN(jms.CorrelationFields)], rule.Filter.Properties = r.text(), r.values("")
	case jms.TrueFilter, jms.FalseFilter:
	}
	if r.IntN(2) == 0 {
		rule.Action = jms.Expression{Text: "SET a = 'b'", Parameters: r.values("@")}
	}
	return rule
}

func (r inventor) namespace() definition.Edit {
	edit := definition.Edit{Entities: []jms.Declaration{{Address: jms.Address{Kind: jms.Queue, Name: "off"}}}, Patterns: map[string]jms.Settings{}}
	add := func(a jms.Address, rules []jms.Rule) {
		edit.Entities = append(edit.Entities, jms.Declaration{Address: a, Settings: r.settings(definition.PlaceOf(a)), Rules: rules})
	}
	for _, name := range r.names() {
		if name != "off" {
			add(jms.Address{Kind: jms.Queue, Name: name}, nil)
		}
	}
	for _, name := range append(r.names(), "*.eu") {
		a := jms.Address{Kind: jms.Topic, Name: name}
		if !a.Wildcard() {
			add(a, nil)
		}
		for _, a.Subscription = range r.names() {
			rules := oneOf(r, nil, []jms.Rule{}, []jms.Rule{r.rule(jms.DefaultRule)})
			for _, name := range r.names() {
				rules = append(rules, r.rule(name))
			}
			add(a, rules)
		}
	}
	for range r.IntN(3) {
		edit.Patterns[oneOf(r, ">", "#", "*", "*.a", "a.>", "007")] = r.settings(definition.OnPattern)
	}
	return edit
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// throughJSON does to a value what the REST API does.
func throughJSON(t *testing.T, in, out any) {
	t.Helper()
	text, err := json.Marshal(in)
	noError(t, err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	noError(t, decoder.Decode(out))
}

func TestApplyingAnExportChangesNothingAndRebuildsItElsewhere(t *testing.T) {
	type caller = func(broker.Request) (*broker.Answer, error)
	start := func(t *testing.T) caller {
		b := brokertest.New(t, nil)
		return func(r broker.Request) (*broker.Answer, error) { return b.Call(t.Context(), broker.Self, r) }
	}
	export := func(t *testing.T, call caller) []byte {
		d, err := broker.ExportDocument(call)
		noError(t, err)
		var tree map[string]any
		throughJSON(t, d, &tree)
		text, err := formatYAML(tree)
		noError(t, err)
		return text
	}
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			first, second := start(t), start(t)
			_, err := first(broker.Apply{Edit: inventor{rand.New(rand.NewPCG(seed, 0))}.namespace()})
			noError(t, err)
			text := export(t, first)
			file, err := parseConfig(text, nil)
			if err != nil || bytes.Contains(text, []byte(hush)) {
				t.Fatalf("%v in:\n%s", err, text)
			}
			var d definition.Document
			throughJSON(t, file.top.Document, &d)
			if changes, err := broker.ApplyDocument(first, &d, broker.ApplyOptions{Prune: true}); err != nil || len(changes) > 0 {
				t.Fatalf("%+v, %v from:\n%s", changes, err, text)
			}
			_, err = broker.ApplyDocument(second, &d, broker.ApplyOptions{})
			if again := export(t, second); err != nil || !bytes.Equal(again, text) {
				t.Errorf("%v\n%s\nbecame:\n%s", err, text, again)
			}
		})
	}
}
