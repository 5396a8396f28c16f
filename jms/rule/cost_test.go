package rule

import (
	"strings"
	"testing"

	"jetbus/jms/message"
)

func TestALongStringIsNotCopiedToBeCompared(t *testing.T) {
	long, number := stringValue([]byte("2024-01-01T00:00:00"+strings.Repeat("x", 1<<20))), integerValue(5)
	if n := testing.AllocsPerRun(1, func() { compare(opGreater, long, number) }); n != 0 {
		t.Errorf("a comparison allocates %v times", n)
	}
}

// BenchmarkManySpellings has every rule read a property that the message has in 32,768 cases.
func BenchmarkManySpellings(b *testing.B) {
	const name, rules = "abcdefghijklmno", 20_000
	spellings := props{}
	for upper := range 1 << len(name) {
		spelling := []byte(name)
		for i := range spelling {
			spelling[i] -= byte(upper>>i&1) * ('a' - 'A')
		}
		spellings[string(spelling)] = int64(upper)
	}
	var x Index[int]
	r, a := compile(b, sql(name+" < 1")), sections{props: spellings}.arrival()
	for s := range rules {
		x.Add(s, r)
	}
	for b.Loop() {
		if copies := len(x.Route(a, nil)); copies != rules {
			b.Fatalf("got %d copies", copies)
		}
	}
}

func TestASystemPropertyIsReadOnceForAllRules(t *testing.T) {
	const rules = 100
	var x Index[int]
	r, a := compile(t, sql("sys.CorrelationId < ''")), sections{fields: fields{message.CorrelationIDPlace: make([]byte, 1000)}}.arrival()
	for s := range rules {
		x.Add(s, r)
	}
	if n := testing.AllocsPerRun(1, func() { x.Route(a, nil) }); n >= rules {
		t.Errorf("a message allocates %v times", n)
	}
}
