// Package paged has the ordered table that every index is made of.
//
// Its keys are sequence numbers, which arrive in order and mostly leave in
// order. Neighbours share a page, so a value costs two bytes beyond its own
// size, values without pointers cost the collector nothing, and a page is the
// unit that a checkpoint writes.
package paged

import (
	"cmp"
	"iter"
	"slices"
)

// PageSize is the number of keys that a page covers. It is part of the journal format.
const PageSize = 1024

const maxSpareSlots = 4

// PageOf returns the number of the page that covers key.
func PageOf(key uint64) uint64 { return key / PageSize }

// Table maps keys to values, in the order of the keys. The zero Table is empty.
// A pointer to a value is good until the next Put or Delete.
type Table[T any] struct {
	// It is nil until the first Put: a queue has many tables, and uses few.
	*contents[T]
}

type contents[T any] struct {
	pages []*page[T] // by number; none is empty
	count int
	// spare is a small page that fell empty. A queue that is kept drained would
	// otherwise make a new one for each message.
	spare *page[T]
}

// Set is a Table of keys alone.
type Set = Table[struct{}]

// Len returns the number of keys.
func (t *Table[T]) Len() int {
	if t.contents == nil {
		return 0
	}
	return t.count
}

// Get returns the value at key, or nil.
func (t *Table[T]) Get(key uint64) *T {
	if i, ok := t.search(PageOf(key)); ok {
		return t.pages[i].get(slotOf(key))
	}
	return nil
}

// Put sets the value at key.
func (t *Table[T]) Put(key uint64, value T) {
	if t.contents == nil {
		t.contents = new(contents[T])
	}
	i, ok := t.search(PageOf(key))
	if !ok {
		t.pages = slices.Insert(t.pages, i, t.newPage(i, PageOf(key)))
	}
	if t.pages[i].put(slotOf(key), value) {
		t.count++
	}
}

// Delete removes key, if it is there.
func (t *Table[T]) Delete(key uint64) {
	i, ok := t.search(PageOf(key))
	if !ok || !t.pages[i].delete(slotOf(key)) {
		return
	}
	t.count--
	switch p := t.pages[i]; {
	case p.live == 0:
		t.dropPage(i)
	case i == 0 && !p.outsizes(t.count):
		// The first page is about to fall empty, and its room is in proportion to the table.
	case p.outsizes(p.live):
		p.compact()
	}
}

// newPage returns a page for the place i. It is likely to fill as far as the one before it.
func (t *Table[T]) newPage(i int, number uint64) *page[T] {
	p := t.spare
	if t.spare = nil; p == nil {
		p = new(page[T])
	}
	*p = page[T]{number: number, slots: p.slots[:0], values: p.values[:0]}
	if i > 0 && t.pages[i-1].number == number-1 && len(t.pages[i-1].slots) > cap(p.slots) {
		p.resize(len(t.pages[i-1].slots))
	}
	return p
}

func (t *Table[T]) dropPage(i int) {
	if cap(t.pages[i].slots) <= maxSpareSlots {
		t.spare = t.pages[i]
	}
	if i == 0 && len(t.pages) > 1 {
		t.pages[0], t.pages = nil, t.pages[1:]
	} else {
		t.pages = slices.Delete(t.pages, i, i+1)
	}
}

// Next returns the least key that is from or greater.
func (t *Table[T]) Next(from uint64) (key uint64, ok bool) {
	for key := range t.From(from) {
		return key, true
	}
	return 0, false
}

// From yields the keys from the given one upward, with their values. The table
// must not gain or lose keys meanwhile.
func (t *Table[T]) From(from uint64) iter.Seq2[uint64, *T] {
	return func(yield func(uint64, *T) bool) {
		if t.Len() == 0 {
			return
		}
		i, _ := t.search(PageOf(from))
		for _, p := range t.pages[i:] {
			j := p.head
			if p.number == PageOf(from) {
				j, _ = p.search(slotOf(from))
			}
			for j = max(j, p.head); j < len(p.slots); j++ {
				if p.slots[j]&vacant == 0 && !yield(p.number*PageSize+uint64(p.slots[j]), &p.values[j]) {
					return
				}
			}
		}
	}
}

// Page yields the keys of one page, with their values.
func (t *Table[T]) Page(number uint64) iter.Seq2[uint64, *T] {
	return func(yield func(uint64, *T) bool) {
		for key, value := range t.From(number * PageSize) {
			if PageOf(key) != number || !yield(key, value) {
				return
			}
		}
	}
}

func (t *Table[T]) search(number uint64) (int, bool) {
	if t.Len() == 0 || number < t.pages[0].number {
		return 0, false
	}
	last := len(t.pages) - 1
	if number > t.pages[last].number {
		return last + 1, false
	}
	// With no gap toward one of the ends, the place follows from the number.
	if i := number - t.pages[0].number; i <= uint64(last) && t.pages[i].number == number {
		return int(i), true
	}
	if i := uint64(last) - (t.pages[last].number - number); i <= uint64(last) && t.pages[i].number == number {
		return int(i), true
	}
	return slices.BinarySearchFunc(t.pages, number, func(p *page[T], n uint64) int { return cmp.Compare(p.number, n) })
}
