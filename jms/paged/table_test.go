package paged

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		var table Table[int]
		model := map[uint64]int{}
		span := (1 + seed%3) * PageSize
		for step := range 6000 {
			key := random.Uint64N(span)
			if seed%2 == 0 {
				key = uint64(step/2) % span // the dense, ordered use of a queue
			}
			// Filling and emptying in turn makes pages compact, and come and go.
			if filling := step/1500%2 == 0; random.IntN(10) < 8 == filling {
				table.Put(key, step)
				model[key] = step
			} else {
				if next, ok := table.Next(key / 2); ok && step%3 > 0 {
					key = next
				}
				table.Delete(key)
				delete(model, key)
			}
			want, present := model[key]
			if got := table.Get(key); (got != nil) != present || (present && *got != want) || table.Len() != len(model) {
				t.Fatalf("seed %d, step %d: the table and the map differ at key %d", seed, step, key)
			}
			if step%200 == 0 {
				checkOrder(t, &table, model, random.Uint64N(span))
			}
		}
	}
}

func checkOrder(t *testing.T, table *Table[int], model map[uint64]int, from uint64) {
	t.Helper()
	var want, wantInPage, got, gotInPage []uint64
	for _, key := range slices.Sorted(maps.Keys(model)) {
		if key >= from {
			want = append(want, key)
		}
		if PageOf(key) == PageOf(from) {
			wantInPage = append(wantInPage, key)
		}
	}
	for key := range table.From(from) {
		got = append(got, key)
	}
	for key := range table.Page(PageOf(from)) {
		gotInPage = append(gotInPage, key)
	}
	if !slices.Equal(got, want) || !slices.Equal(gotInPage, wantInPage) {
		t.Fatalf("from %d: got %v and the page %v, want %v and %v", from, got, gotInPage, want, wantInPage)
	}
}

func TestAStragglerDoesNotKeepItsPageFull(t *testing.T) {
	var table Table[int]
	for key := range uint64(PageSize) {
		table.Put(key, 0)
	}
	for key := range uint64(PageSize - 1) {
		table.Delete(key)
	}
	if size := cap(table.pages[0].values); size > 32 {
		t.Errorf("one value takes room for %d", size)
	}
}

func TestAFullPageHasNoRoomToSpare(t *testing.T) {
	var table Table[[6]uint64]
	for key := range uint64(3 * PageSize) {
		table.Put(key, [6]uint64{})
	}
	for _, p := range table.pages {
		if cap(p.values) != PageSize || cap(p.slots) != PageSize {
			t.Errorf("page %d has room for %d values and %d slots", p.number, cap(p.values), cap(p.slots))
		}
	}
}

func TestPagesAreFoundAcrossGaps(t *testing.T) {
	numbers := []uint64{2, 3, 4, 7, 9, 10, 1 << 50, 1<<50 + 1}
	var table Table[uint64]
	for _, number := range numbers {
		table.Put(number*PageSize, number)
	}
	for _, number := range append([]uint64{0, 1, 5, 6, 8, 11, 1<<50 - 1, 1<<50 + 2}, numbers...) {
		place, want := slices.BinarySearch(numbers, number)
		if got, found := table.search(number); got != place || found != want {
			t.Errorf("page %d: got %d, %v; want %d, %v", number, got, found, place, want)
		}
	}
}
