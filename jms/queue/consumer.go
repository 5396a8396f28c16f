package queue

import (
	"container/list"
	"slices"

	"jetbus/jms"
	"jetbus/jms/paged"
)

// Window bounds, by [Weight], what a consumer has been sent and its bridge has
// not yet written. Credit alone would let one slow reader pull a whole backlog
// into memory.
const Window = 4 << 20

// Weight is the memory that a message of the given size takes while it waits.
func Weight(size int) int { return size + 256 }

// EntryWeight is about what each queue that has a message adds to its size.
const EntryWeight = 64

// Taker is whoever a consumer's deliveries go to.
type Taker interface {
	// Dealt hears of each delivery's [Weight] before the next is dealt, and may
	// pause consumers.
	Dealt(weight int)
}

// Consumer pulls messages by credit.
type Consumer struct {
	Owner   Taker
	queue   *Queue
	options jms.ConsumerOptions
	holder  uint32

	count     uint32 // deliveries and drained credit; wraps
	credit    uint32
	unwritten int
	turn      *list.Element // in queue.waiting
	draining  bool
	paused    bool
	closed    bool

	// held lists lock numbers, oldest first. Only holding of them are still in force.
	held    []uint64
	holding int

	// Each ready entry that ranks below cursor is in refused or in behind, so
	// that no refused entry is looked at twice.
	refused paged.Set
	behind  paged.Set
	cursor  uint64
	choosy  bool
}

// Consume adds a consumer, with no credit.
func (q *Queue) Consume(options jms.ConsumerOptions, owner Taker) *Consumer {
	q.lastHolder = max(q.lastHolder+1, 1)
	return &Consumer{Owner: owner, queue: q, options: options, holder: q.lastHolder}
}

// Queue returns the queue that the consumer reads.
func (c *Consumer) Queue() *Queue { return c.queue }

// Flow sets the credit, counted from the first seen deliveries: those still on
// their way have used some of it already.
func (c *Consumer) Flow(seen, credit uint32, drain bool) {
	if c.closed {
		return
	}
	onTheirWay := uint32(max(int32(c.count-seen), 0))
	c.credit = credit - min(credit, onTheirWay)
	if drain && !c.draining {
		c.queue.draining = append(c.queue.draining, c)
	}
	c.draining = drain
	c.queueUp()
	c.queue.Touch()
}

// Written gives back part of the consumer's [Window].
func (c *Consumer) Written(weight int) {
	c.unwritten -= weight
	c.queueUp()
	c.queue.Touch()
}

// Pause stops or resumes deliveries, and leaves the credit as it is.
func (c *Consumer) Pause(paused bool) {
	c.paused = paused
	c.queueUp()
	c.queue.Touch()
}

// Close removes the consumer, and returns the messages that it holds.
func (c *Consumer) Close(how jms.Ending, now jms.Time) {
	q := c.queue
	c.closed, c.draining = true, false
	c.queueUp()
	if c.choosy {
		q.choosy = slices.DeleteFunc(q.choosy, func(other *Consumer) bool { return other == c })
	}
	held := c.held
	c.held = nil
	oldest := true
	for _, number := range held {
		l := q.locks.Get(number)
		if l == nil || (c.options.KeepLocks && l.until != 0) {
			continue
		}
		q.giveBack(q.unlock(number).seq, verdictAfter(how, oldest), now)
		oldest = false
	}
}

// queueUp keeps the consumer among the waiting exactly while it can take a message.
func (c *Consumer) queueUp() {
	able := c.credit > 0 && c.unwritten < Window && !c.paused && !c.closed
	switch {
	case able && c.turn == nil:
		c.turn = c.queue.waiting.PushBack(c)
	case !able && c.turn != nil:
		c.queue.waiting.Remove(c.turn)
		c.turn = nil
	}
}

// next returns the rank of the best ready entry that the consumer will take.
func (c *Consumer) next() (rank uint64, ok bool) {
	if rank, ok = c.behind.Next(0); ok {
		return rank, true
	}
	for {
		rank, ok = c.queue.ready.Next(c.cursor)
		if !ok || c.refused.Get(rank) == nil {
			return rank, ok
		}
		c.cursor = rank + 1
	}
}

// refuse keeps an entry, which is not ready now, from coming to this consumer again.
func (c *Consumer) refuse(rank uint64) {
	if c.closed {
		return
	}
	if !c.choosy {
		c.choosy = true
		c.queue.choosy = append(c.queue.choosy, c)
	}
	c.refused.Put(rank, struct{}{})
}

// offer tells the consumer of an entry that became ready.
func (c *Consumer) offer(rank uint64) {
	if rank < c.cursor && c.refused.Get(rank) == nil {
		c.behind.Put(rank, struct{}{})
	}
}
