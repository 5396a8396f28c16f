package queue

import (
	"math"

	"jetbus/jms/paged"
)

// correlations indexes the ready entries by the key of their correlation id, so
// that a requestor finds its reply in a deep queue without reading the others.
// A queue has none until it is asked, and then builds it in steps. A nil index
// ignores what it is told.
type correlations struct {
	// Most keys have one entry, and cost the collector nothing.
	one  map[uint32]uint64
	many map[uint32]*paged.Set
	// built is the rank below which the index is whole.
	built uint64
	// added counts the entries since the maps were made.
	added int
}

func (x *correlations) whole() bool { return x == nil || x.built == math.MaxUint64 }

// buildCorrelations takes one more step, and reports whether the index is whole.
func (q *Queue) buildCorrelations() bool {
	x, steps := q.correlations, 0
	if x.whole() {
		return true
	}
	for rank := range q.ready.From(x.built) {
		x.built = rank + 1
		x.add(q.entries.Get(seqOf(rank)).Correlation, rank)
		if steps++; steps == maxSteps {
			return false
		}
	}
	x.built = math.MaxUint64
	return true
}

func (x *correlations) add(key uint32, rank uint64) {
	if x == nil || key == 0 || rank >= x.built {
		return
	}
	if x.one == nil {
		x.one, x.many = map[uint32]uint64{}, map[uint32]*paged.Set{}
	}
	x.added++
	if other, ok := x.one[key]; ok {
		delete(x.one, key)
		x.many[key] = new(paged.Set)
		x.many[key].Put(other, struct{}{})
	}
	if ranks := x.many[key]; ranks != nil {
		ranks.Put(rank, struct{}{})
	} else {
		x.one[key] = rank
	}
}

func (x *correlations) remove(key uint32, rank uint64) {
	if x == nil || key == 0 {
		return
	}
	if ranks := x.many[key]; ranks != nil {
		if ranks.Delete(rank); ranks.Len() == 0 {
			delete(x.many, key)
		}
	} else if x.one[key] == rank {
		delete(x.one, key)
	}
	if len(x.one)+len(x.many) == 0 && x.added > maxSteps {
		*x = correlations{built: x.built} // a map never shrinks
	}
}

// next returns the least rank with the key that is from or greater.
func (x *correlations) next(key uint32, from uint64) (rank uint64, ok bool) {
	if ranks := x.many[key]; ranks != nil {
		return ranks.Next(from)
	}
	rank, ok = x.one[key]
	return rank, ok && rank >= from
}
