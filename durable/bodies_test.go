package durable

import (
	"maps"
	"testing"
)

func TestABodyIsWhereItWasLastPlaced(t *testing.T) {
	var bodies bodyTable
	for _, at := range []extent{
		{record: 1<<44 - 1, offset: 1<<offsetBits - 1, size: 1<<32 - 1},
		{record: 7, offset: 9, size: 3 << 20, spills: 3},
		{record: 8, size: 100},
		{record: 9, size: 2 << 20, spills: 2},
	} {
		bodies.place(5, at)
		if got, paged := bodies.location(5), maps.Collect(bodies.page(0))[5]; got != at || paged != at {
			t.Errorf("placed at %+v, found at %+v, and in its page at %+v", at, got, paged)
		}
	}
	if bodies.remove(5); bodies.bytes != 0 || bodies.spills.Len() != 0 {
		t.Errorf("%d bytes and %d spills are left", bodies.bytes, bodies.spills.Len())
	}
}
