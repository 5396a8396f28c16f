// Package deadline orders things by when they fall due. It reads no clock. A
// deadline that was cancelled may still come up, so its owner checks each one.
package deadline

import (
	"time"

	"jetbus/jms"
)

// Heap yields the earliest deadline first. Nothing is cancelled in place, since
// most deadlines are never reached: the owner leaves them, and calls Prune. The
// zero Heap is empty.
type Heap[T any] struct{ items []item[T] }

type item[T any] struct {
	at    jms.Time
	value T
}

// Push adds a deadline.
func (h *Heap[T]) Push(at jms.Time, value T) {
	h.items = append(h.items, item[T]{at, value})
	for i := len(h.items) - 1; i > 0 && h.items[(i-1)/2].at > at; i = (i - 1) / 2 {
		h.items[i], h.items[(i-1)/2] = h.items[(i-1)/2], h.items[i]
	}
}

// Earliest returns the first deadline, or zero if there is none.
func (h *Heap[T]) Earliest() jms.Time {
	if len(h.items) == 0 {
		return 0
	}
	return h.items[0].at
}

// Pop removes the first deadline, which must exist, and returns its value.
func (h *Heap[T]) Pop() T {
	first, last := h.items[0].value, len(h.items)-1
	h.items[0], h.items[last] = h.items[last], item[T]{}
	h.items = h.items[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h.items[child+1].at < h.items[child].at {
			child++
		}
		if h.items[i].at <= h.items[child].at {
			break
		}
		h.items[i], h.items[child] = h.items[child], h.items[i]
	}
	return first
}

// Advance brings every deadline nearer.
func (h *Heap[T]) Advance(by time.Duration) {
	for i := range h.items {
		h.items[i].at.Advance(by)
	}
}

// Prune drops cancelled deadlines from the front. It sweeps the rest only once
// they outnumber the pending ones, of which there are at most limit.
func (h *Heap[T]) Prune(limit int, pending func(T) bool) {
	for len(h.items) > 0 && !pending(h.items[0].value) {
		h.Pop()
	}
	if len(h.items) == 0 {
		h.items = nil
	}
	if len(h.items) <= 2*limit+64 {
		return
	}
	all := h.items
	h.items = nil
	for _, it := range all {
		if pending(it.value) {
			h.Push(it.at, it.value)
		}
	}
}
