package dedup_test

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"jetbus/jms"
	"jetbus/jms/dedup"
	"jetbus/jms/op"
	"jetbus/jms/paged"
)

func digest(n int) (d dedup.Digest) {
	binary.BigEndian.PutUint64(d[:], uint64(n))
	return d
}

func TestADigestIsOfTheDestinationAndTheID(t *testing.T) {
	digest := func(entity op.EntityID, created jms.Time, name, id string) dedup.Digest {
		return dedup.DigestOf(entity, &op.Definition{Address: jms.Address{Name: name}, Created: created}, []byte(id))
	}
	d := digest(2, 100, "a", "bc")
	// The first half of the SHA-256 of 00000002 0000000000000064 0001 61 6263.
	if got, want := hex.EncodeToString(d[:]), "8b939d1efd664078591d546154ff6049"; got != want {
		t.Errorf("the stored form is %s, want %s", got, want)
	}
	if d == digest(4, 100, "a", "bc") || d == digest(2, 101, "a", "bc") || d == digest(2, 100, "ab", "c") {
		t.Error("another destination has the same digest")
	}
}

func TestTheOldestIDMakesRoom(t *testing.T) {
	var w dedup.Window
	for n := range dedup.MaxIDs + 1 {
		w.Remember(digest(n), 10)
	}
	if w.Has(digest(0), 1) || !w.Has(digest(1), 1) || !w.Has(digest(dedup.MaxIDs), 1) {
		t.Error("it is not just the oldest id that is forgotten")
	}
}

// TestAReplayOverAnyImageKnowsTheSameIDs also holds the window against a map.
func TestAReplayOverAnyImageKnowsTheSameIDs(t *testing.T) {
	const ids = 20
	for seed := range uint64(200) {
		var journal []op.Op
		random, now, until := rand.New(rand.NewPCG(seed, 0)), jms.Time(1), map[int]jms.Time{}
		w := dedup.Window{Record: func(o op.Op) { journal = append(journal, o) }}
		check := func(w *dedup.Window) {
			for n := range ids {
				if got, want := w.Has(digest(n), now), until[n] > now; got != want {
					t.Fatalf("seed %d: Has(%d) = %v, want %v", seed, n, got, want)
				}
			}
		}
		for range 200 {
			if n := random.IntN(ids); !w.Has(digest(n), now) {
				until[n] = now + jms.Time(1+random.IntN(30))
				w.Remember(digest(n), until[n])
			}
			if now++; random.IntN(10) == 0 {
				w.Expire(now)
			}
			check(&w)
		}

		var imaged, replayed dedup.Window
		at := random.IntN(len(journal))
		for i := range at {
			imaged.Apply(&journal[i])
		}
		for page := range paged.PageOf(uint64(at)) + 1 {
			imaged.Image(page, replayed.Apply)
		}
		for _, o := range journal[random.IntN(at+1):] {
			replayed.Apply(&o)
		}
		check(&replayed)
		if replayed.Expire(now + 30); replayed.Deadline() != 0 {
			t.Fatalf("seed %d: an id never expires", seed)
		}
	}
}
