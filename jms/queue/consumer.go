package queue

import (
	"container/list"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/selector"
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
	number  uint64 // in Output.Consumers

	count     uint32 // deliveries and drained credit; wraps
	credit    uint32
	unwritten int
	line      *line
	turn      *list.Element // in line.waiting
	served    uint64        // the queue's count of deliveries at its last one
	draining  bool
	paused    bool
	closed    bool

	// held lists lock numbers, oldest first. Only holding of them are still in force.
	held    []uint64
	holding int

	// scan is nil until the consumer passes an entry over. It is idle from when
	// the scan has nothing left to look at until it is offered more.
	scan *scan
	idle bool
	// returned has what the consumer did with entries that it gave back, by sequence number.
	returned paged.Table[history]
	// claim is nil unless the consumer asked for a session.
	claim *claim
	// pins says that some group was pinned to the consumer.
	pins bool
	// transacted says that it has settled in a transaction.
	transacted bool
}

// Consume adds a consumer, with no credit. The selector may be nil.
func (q *Queue) Consume(options jms.ConsumerOptions, s *selector.Selector, owner Taker, now jms.Time) (*Consumer, error) {
	if err := q.checkSessionRequest(&options, s != nil); err != nil {
		return nil, err
	}
	c := q.newConsumer(options)
	c.Owner = owner
	c.peers().Put(uint64(c.holder), c)
	c.list()
	c.joinLine()
	switch {
	case options.Session != nil:
		c.seekSession(now)
	case s != nil || options.Browse:
		c.beginScan(s)
	}
	return c, nil
}

func (q *Queue) newConsumer(options jms.ConsumerOptions) *Consumer {
	q.lastHolder = q.lastHolder%(op.PatientHolder-1) + 1
	return &Consumer{queue: q, options: options, holder: q.lastHolder}
}

func (c *Consumer) peers() *paged.Table[*Consumer] {
	if c.options.Browse {
		return &c.queue.browsers
	}
	return &c.queue.consumers
}

// Consumers counts the open consumers, browsers aside.
func (q *Queue) Consumers() int { return q.consumers.Len() }

// InUse reports whether the queue has a consumer, or a message that is still being settled.
func (q *Queue) InUse() bool { return q.consumers.Len() > 0 || q.locks.Len() > 0 }

// Evict closes every consumer and browser, and tells each why.
func (q *Queue) Evict(why error, now jms.Time) {
	for _, peers := range []*paged.Table[*Consumer]{&q.consumers, &q.browsers} {
		for holder, ok := peers.Next(0); ok; holder, ok = peers.Next(holder) {
			(*peers.Get(holder)).evict(why, now)
		}
	}
}

func (c *Consumer) evict(why error, now jms.Time) {
	c.Close(jms.Interrupted, now)
	c.queue.emit(Effect{Kind: Evicted, Consumer: c, Err: why})
}

// Queue returns the queue that the consumer reads.
func (c *Consumer) Queue() *Queue { return c.queue }

// Browses reports whether the consumer's deliveries are copies, with nothing to settle.
func (c *Consumer) Browses() bool { return c.options.Browse }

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

// Close removes the consumer, and returns the messages that it holds. After a
// clean close, those in a transaction wait for its outcome.
func (c *Consumer) Close(how jms.Ending, now jms.Time) {
	if c.closed {
		return
	}
	q := c.queue
	c.closed, c.draining, c.returned = true, false, paged.Table[history]{}
	c.peers().Delete(uint64(c.holder))
	c.unlist()
	c.leaveLine()
	c.endScan()
	q.lingering.Put(uint64(c.holder), struct{}{})
	c.letGo()
	held := c.held
	c.held = nil
	var kept []uint64
	oldest := true
	for _, number := range held {
		switch l := q.locks.Get(number); {
		case l == nil:
		case (c.options.KeepLocks && l.until != 0) || (l.enlisted && how == jms.Clean):
			kept = append(kept, number)
		default:
			q.giveBack(q.unlock(number).seq, verdictAfter(how, oldest), now)
			oldest = false
		}
	}
	c.held = kept
}

// letGo ends a closed consumer's claim to its groups, its session or the whole queue, once
// it holds nothing. Until then a rollback could return a message that is to come first.
func (c *Consumer) letGo() {
	if q := c.queue; c.closed && c.holding == 0 {
		q.lingering.Delete(uint64(c.holder))
		q.regrouping = q.regrouping || c.pins || q.hasExclusive()
		q.exclusive.Delete(uint64(c.holder))
		q.sessions.unpinned = q.sessions.unpinned || (c.pins && q.settings.RequiresSession)
		c.endClaim()
		q.Touch()
	}
}

func (c *Consumer) setIdle(idle bool) {
	c.idle = idle
	c.queueUp()
}
