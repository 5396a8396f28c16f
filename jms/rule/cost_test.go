package rule

import (
	"strings"
	"testing"
	"time"

	"jetbus/jms/message"
)

func TestALongStringIsNotCopiedToBeCompared(t *testing.T) {
	long, number := stringValue([]byte("2024-01-01T00:00:00"+strings.Repeat("x", 1<<20))), integerValue(5)
	if n := testing.AllocsPerRun(1, func() { compare(opGreater, long, number) }); n != 0 {
		t.Errorf("a comparison allocates %v times", n)
	}
}

func TestManySpellingsOfANameDoNotSlowEachRule(t *testing.T) {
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
	r, a := compile(t, sql(name+" < 1")), sections{props: spellings}.arrival()
	for s := range rules {
		x.Add(s, r)
	}
	started := time.Now()
	if copies, took := len(x.Route(a, nil)), time.Since(started); copies != rules || took > 5*time.Second {
		t.Errorf("got %d copies in %v", copies, took)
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
