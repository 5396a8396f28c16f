package selector_test

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/selector"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type props map[string]any

// The places of fields in the properties section.
const (
	messageID     = 0
	userID        = 1
	subject       = 3
	correlationID = 5
	expiryTime    = 8
	creationTime  = 9
	groupID       = 10
	groupSequence = 11
)

type fields map[int]any

// sections is a message to encode.
type sections struct {
	header      []any
	annotations codec.Map
	fields      fields
	props       props
}

func (s sections) encode() []byte {
	var b []byte
	add := func(descriptor uint64, v any) { b = codec.AppendValue(codec.AppendDescriptor(b, descriptor), v) }
	if s.header != nil {
		add(0x70, s.header)
	}
	if s.annotations != nil {
		add(0x72, s.annotations)
	}
	if s.fields != nil {
		list := make([]any, 13)
		for place, v := range s.fields {
			list[place] = v
		}
		add(0x73, list)
	}
	if s.props != nil {
		var entries codec.Map
		for _, name := range slices.Sorted(maps.Keys(s.props)) {
			entries = append(entries, codec.Pair{Key: name, Value: s.props[name]})
		}
		add(0x74, entries)
	}
	add(0x77, "body")
	return b
}

// failer is what testing.TB and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func (s sections) view(t failer) *message.View {
	t.Helper()
	m, err := message.Parse(s.encode())
	if err != nil {
		t.Fatalf("%v", err)
	}
	v := m.View()
	return &v
}

func compile(t failer, text string) *selector.Selector {
	t.Helper()
	s, err := selector.Compile(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return s
}

type truth string

const (
	T truth = "TRUE"
	F truth = "FALSE"
	U truth = "unknown"
)

// evaluate tells FALSE from unknown by trying the negation too.
func evaluate(t failer, text string, v *message.View) truth {
	t.Helper()
	holds, fails := compile(t, text).Matches(v), compile(t, "NOT ("+text+")").Matches(v)
	switch {
	case holds && fails:
		t.Fatalf("%s matches, and so does its negation", text)
	case holds:
		return T
	case fails:
		return F
	}
	return U
}

type cases map[truth][]string

func (c cases) check(t *testing.T, v *message.View) {
	t.Helper()
	for want, texts := range c {
		for _, text := range texts {
			if got := evaluate(t, text, v); got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
		}
	}
}
