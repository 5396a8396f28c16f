package rule

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// now is 2024-01-01T00:00:00Z.
const now jms.Time = 1704067200000

const guidText = "0a000000-0000-0000-0000-0000000000ff"

var guid = codec.UUID{0x0a, 15: 0xff}

type (
	props  map[string]any
	fields map[message.Place]any
)

// sections is a message to encode.
type sections struct {
	annotations codec.Map
	fields      fields
	props       props
}

func (s sections) encode() []byte {
	list := make([]any, 13)
	for place, v := range s.fields {
		list[place] = v
	}
	var entries codec.Map
	for _, name := range slices.Sorted(maps.Keys(s.props)) {
		entries = append(entries, codec.Pair{Key: name, Value: s.props[name]})
	}
	var b []byte
	for i, section := range []any{s.annotations, list, entries, []byte("body")} {
		b = codec.AppendValue(codec.AppendDescriptor(b, 0x72+uint64(i)), section)
	}
	return b
}

func (s sections) arrival() *Arrival {
	v := message.ViewOf(s.encode(), nil, 0)
	return &Arrival{View: &v, Enqueued: now, Due: now, Expires: now + 60_000, Sequence: 7, Size: 100}
}

func described(descriptor codec.Symbol, v any) codec.Described {
	return codec.Described{Descriptor: descriptor, Value: v}
}

// failer is what testing.TB and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func sql(text string, parameters ...jms.NamedValue) jms.Rule {
	return jms.Rule{Name: "r", Filter: jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: text, Parameters: parameters}}}
}

func action(text string, parameters ...jms.NamedValue) jms.Rule {
	return jms.Rule{Name: "r", Action: jms.Expression{Text: text, Parameters: parameters}}
}

func correlation(label string, properties ...jms.NamedValue) jms.Rule {
	f := jms.Filter{Kind: jms.CorrelationFilter, Properties: properties}
	f.Fields[jms.LabelField] = label
	return jms.Rule{Name: "r", Filter: f}
}

func named(name string, v any) jms.NamedValue { return jms.NamedValue{Name: name, Value: v} }

func compile(t failer, d jms.Rule) *Rule {
	t.Helper()
	r, err := Compile(d)
	if err != nil {
		t.Fatalf("%.200s %.200s: %v", d.Filter.SQL.Text, d.Action.Text, err)
	}
	return r
}

// route sends a message past the rules of one subscription.
func route(t failer, a *Arrival, rules ...jms.Rule) []Copy[int] {
	t.Helper()
	var x Index[int]
	for _, d := range rules {
		x.Add(0, compile(t, d))
	}
	return x.Route(a, nil)
}
