package paged

import (
	"slices"
	"sort"
)

// vacant marks a slot whose value was deleted. Its place is kept, so that a
// deletion moves nothing.
const vacant = 1 << 15

// page stores only the slots that were used, so one straggler does not hold on
// to the memory of its thousand neighbours.
type page[T any] struct {
	number uint64
	slots  []uint16 // ascending, the vacant mark aside
	values []T      // beside slots
	head   int      // all slots before it are vacant
	live   int
}

func slotOf(key uint64) uint16 { return uint16(key % PageSize) }

// search returns where slot is, vacant or not, or where it belongs.
func (p *page[T]) search(slot uint16) (int, bool) {
	n := len(p.slots)
	if n == 0 || slot > p.slots[n-1]&^vacant {
		return n, false
	}
	// Without gaps, the place follows from the slot.
	i := max(int(slot)-int(p.slots[0]&^vacant), 0)
	if i > 0 && (i >= n || p.slots[i]&^vacant != slot) {
		i = sort.Search(n, func(i int) bool { return p.slots[i]&^vacant >= slot })
	}
	return i, p.slots[i]&^vacant == slot
}

func (p *page[T]) get(slot uint16) *T {
	if i, ok := p.search(slot); ok && p.slots[i] == slot {
		return &p.values[i]
	}
	return nil
}

func (p *page[T]) put(slot uint16, value T) (added bool) {
	i, ok := p.search(slot)
	added = !ok || p.slots[i] != slot
	if !ok && len(p.slots) == cap(p.slots) {
		p.resize(min(max(2*len(p.slots), 1), PageSize))
	}
	switch {
	case ok:
		p.slots[i], p.values[i] = slot, value
	case i == len(p.slots):
		p.slots, p.values = append(p.slots, slot), append(p.values, value)
	default:
		p.slots, p.values = slices.Insert(p.slots, i, slot), slices.Insert(p.values, i, value)
	}
	if added {
		p.live++
		p.head = min(p.head, i)
	}
	return added
}

// resize is in place of append's own growth, which would leave a full page a quarter unused.
func (p *page[T]) resize(size int) {
	p.slots, p.values = append(make([]uint16, 0, size), p.slots...), append(make([]T, 0, size), p.values...)
}

func (p *page[T]) delete(slot uint16) (deleted bool) {
	i, ok := p.search(slot)
	if !ok || p.slots[i] != slot {
		return false
	}
	var zero T
	p.slots[i], p.values[i] = slot|vacant, zero
	p.live--
	for p.head < len(p.slots) && p.slots[p.head]&vacant != 0 {
		p.head++
	}
	return true
}

// outsizes reports whether the page has far more room than so many values need.
func (p *page[T]) outsizes(values int) bool { return len(p.slots) > 32 && values*4 < len(p.slots) }

func (p *page[T]) compact() {
	slots, values := make([]uint16, 0, p.live), make([]T, 0, p.live)
	for i, slot := range p.slots {
		if slot&vacant == 0 {
			slots, values = append(slots, slot), append(values, p.values[i])
		}
	}
	p.slots, p.values, p.head = slots, values, 0
}
