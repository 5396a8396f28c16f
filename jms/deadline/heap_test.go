package deadline

import (
	"math/rand/v2"
	"slices"
	"testing"

	"jetbus/jms"
)

func TestPruneKeepsThePendingInOrder(t *testing.T) {
	var h Heap[int]
	for _, n := range rand.New(rand.NewPCG(1, 0)).Perm(1000) {
		h.Push(jms.Time(n+1), n)
	}
	h.Prune(10, func(n int) bool { return n%100 == 5 })

	var got []int
	for h.Earliest() != 0 {
		got = append(got, h.Pop())
	}
	if want := []int{5, 105, 205, 305, 405, 505, 605, 705, 805, 905}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
