package queue

import (
	"cmp"
	"container/list"
	"slices"
)

// line is the open consumers of one priority.
type line struct {
	priority int32
	members  int
	waiting  list.List // those that can take a message, the next one first
}

func (q *Queue) findLine(priority int32) (place int, found bool) {
	return slices.BinarySearchFunc(q.lines, priority, func(l *line, p int32) int { return cmp.Compare(p, l.priority) })
}

func (c *Consumer) joinLine() {
	q := c.queue
	place, found := q.findLine(c.options.Priority)
	if !found {
		q.lines = slices.Insert(q.lines, place, &line{priority: c.options.Priority})
	}
	c.line = q.lines[place]
	c.line.members++
	if c.options.Exclusive && !c.options.Browse {
		q.exclusive.Put(uint64(c.holder), struct{}{})
		q.regrouping = true
		q.Touch()
	}
}

// leaveLine is for a consumer that has just closed.
func (c *Consumer) leaveLine() {
	c.queueUp()
	if c.line.members--; c.line.members == 0 {
		place, _ := c.queue.findLine(c.line.priority)
		c.queue.lines = slices.Delete(c.queue.lines, place, place+1)
	}
}

func (q *Queue) hasExclusive() bool { return q.settings.ExclusiveConsumer || q.exclusive.Len() > 0 }

// standsBy reports whether another consumer has the queue to itself.
func (c *Consumer) standsBy() bool {
	q := c.queue
	switch {
	case !q.hasExclusive() || c.options.Browse || c.claim != nil:
		return false
	case q.settings.ExclusiveConsumer:
		oldest, _ := q.consumers.Next(0)
		return oldest != uint64(c.holder) || q.lingering.Len() > 0
	}
	oldest, _ := q.exclusive.Next(0)
	return oldest != uint64(c.holder)
}

// queueUp keeps the consumer among the waiting exactly while it can take a message.
func (c *Consumer) queueUp() {
	able := c.credit > 0 && c.unwritten < Window && !c.paused && !c.idle && !c.closed && !c.standsBy()
	switch {
	case able && c.turn == nil:
		// A poll that finds nothing drains the credit, which must not cost the turn.
		if first := c.line.waiting.Front(); first != nil && c.served < first.Value.(*Consumer).served {
			c.turn = c.line.waiting.PushFront(c)
		} else {
			c.turn = c.line.waiting.PushBack(c)
		}
	case !able && c.turn != nil:
		c.line.waiting.Remove(c.turn)
		c.turn = nil
	}
}
