package amqp

import "slices"

// fifo is a queue that reuses its room.
type fifo[T any] struct {
	items []T
	head  int
}

func (q *fifo[T]) len() int { return len(q.items) - q.head }

func (q *fifo[T]) push(item T) { q.items = append(q.items, item) }

func (q *fifo[T]) front() *T { return &q.items[q.head] }

func (q *fifo[T]) back() *T { return &q.items[len(q.items)-1] }

func (q *fifo[T]) pop() T {
	var zero T
	item := q.items[q.head]
	q.items[q.head] = zero
	if q.head++; q.head >= q.len() {
		q.items, q.head = slices.Delete(q.items, 0, q.head), 0
	}
	return item
}

// remove takes out the items that match, and keeps the order of the others.
func (q *fifo[T]) remove(match func(T) bool) {
	q.items = q.items[:q.head+len(slices.DeleteFunc(q.items[q.head:], match))]
}
