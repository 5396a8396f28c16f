package rule

import (
	"strings"
	"testing"
	"time"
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
