package amqp

import (
	"maps"
	"math"
	"testing"

	"pgregory.net/rapid"

	"jetbus/jms"
)

func TestUnsettledAgainstAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]int64{0, math.MaxUint32 - 20, 3<<32 - 5}).Draw(t, "start")
		u, model := unsettled{nextID: start}, map[uint32]*consumer{}
		consumers := []*consumer{{link: new(link)}, {link: new(link)}, {link: new(link), presettled: true}}
		anyID := rapid.OneOf(rapid.Uint32(), rapid.Map(rapid.Int64Range(start-5, start+60), func(id int64) uint32 { return uint32(id) }))
		t.Repeat(map[string]func(*rapid.T){
			"issue": func(t *rapid.T) {
				for _, c := range rapid.SliceOfN(rapid.SampledFrom(consumers), 1, 10).Draw(t, "consumers") {
					if id := u.issue(c, jms.LockToken{Number: uint64(u.nextID)}); !c.presettled {
						model[id] = c
					}
				}
			},
			"take": func(t *rapid.T) {
				first, last := anyID.Draw(t, "first"), anyID.Draw(t, "last")
				want, got := maps.Clone(model), map[uint32]*consumer{}
				maps.DeleteFunc(want, func(id uint32, _ *consumer) bool { return id-first > last-first })
				u.take(first, last, func(l lock) {
					got[uint32(l.token.Number)] = l.consumer
					delete(model, uint32(l.id))
				})
				if !maps.Equal(got, want) {
					t.Fatalf("took %v, want %v", got, want)
				}
			},
			"forget": func(t *rapid.T) {
				i := rapid.IntRange(0, 1).Draw(t, "consumer")
				u.forget(consumers[i])
				maps.DeleteFunc(model, func(_ uint32, c *consumer) bool { return c == consumers[i] })
				consumers[i] = &consumer{link: new(link)}
			},
			"trim": func(*rapid.T) { u.trim() },
			"": func(t *rapid.T) {
				if u.len() != len(model) || len(u.entries) > 2*len(model) {
					t.Fatalf("%d live of %d entries, want %d", u.len(), len(u.entries), len(model))
				}
			},
		})
	})
}
