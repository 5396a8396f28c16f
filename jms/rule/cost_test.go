package rule

import (
	"strings"
	"testing"
)

func TestALongStringIsNotCopiedToBeCompared(t *testing.T) {
	long, number := stringValue([]byte("2024-01-01T00:00:00"+strings.Repeat("x", 1<<20))), integerValue(5)
	if n := testing.AllocsPerRun(1, func() { compare(opGreater, long, number) }); n != 0 {
		t.Errorf("a comparison allocates %v times", n)
	}
}
