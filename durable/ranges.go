package durable

import (
	"fmt"
	"math"
	"slices"
	"sort"
)

// Onward is the end of a [Range] that has none.
const Onward = math.MaxUint64

// Range is the numbers from one to another, both included.
type Range struct {
	From, To uint64
}

// String returns 3, 3-7 or 3 onward.
func (r Range) String() string {
	switch r.To {
	case r.From:
		return fmt.Sprint(r.From)
	case Onward:
		return fmt.Sprint(r.From, " onward")
	}
	return fmt.Sprint(r.From, "-", r.To)
}

// MarshalJSON leaves out the end of a range that has none.
func (r Range) MarshalJSON() ([]byte, error) {
	if r.To == Onward {
		return fmt.Appendf(nil, `{"from":%d}`, r.From), nil
	}
	return fmt.Appendf(nil, `{"from":%d,"to":%d}`, r.From, r.To), nil
}

// Ranges is a set of numbers. Its ranges are in order, and do not touch.
type Ranges []Range

// reaching returns the place of the first range that has n, or lies beyond it.
func (r Ranges) reaching(n uint64) int {
	return sort.Search(len(r), func(i int) bool { return r[i].To >= n })
}

// Has reports whether n is in the set.
func (r Ranges) Has(n uint64) bool {
	i := r.reaching(n)
	return i < len(r) && r[i].From <= n
}

func (r *Ranges) add(from, to uint64) {
	if from > to {
		return
	}
	i := r.reaching(max(from, 1) - 1)
	j := i
	for ; j < len(*r) && max((*r)[j].From, 1)-1 <= to; j++ {
		from, to = min(from, (*r)[j].From), max(to, (*r)[j].To)
	}
	*r = slices.Replace(*r, i, j, Range{from, to})
}

func (r *Ranges) remove(from, to uint64) {
	var left []Range
	i := r.reaching(from)
	j := i
	for ; j < len(*r) && (*r)[j].From <= to; j++ {
		if old := (*r)[j]; old.From < from {
			left = append(left, Range{old.From, from - 1})
		}
		if old := (*r)[j]; old.To > to {
			left = append(left, Range{to + 1, old.To})
		}
	}
	*r = slices.Replace(*r, i, j, left...)
}
