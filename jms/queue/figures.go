package queue

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

// event is one of [jms.Counters].
type event uint8

const (
	enqueued event = iota
	delivered
	completed
	redelivered
	deadLettered
	expired
)

func (e event) countIn(c *jms.Counters) {
	switch e {
	case enqueued:
		c.Enqueued++
	case delivered:
		c.Delivered++
	case completed:
		c.Completed++
	case redelivered:
		c.Redelivered++
	case deadLettered:
		c.DeadLettered++
	case expired:
		c.Expired++
	}
}

// counts is false for a dead-letter queue and a topic's schedule, which would count a message a second time.
func (q *Queue) counts() bool { return q.ID == 0 || q.KeepsDeadLetters }

func (q *Queue) count(e event) {
	if q.counts() {
		e.countIn(&q.counters)
		e.countIn(&q.Ledger().Totals.Counters)
	}
}

// CountPublished counts, in a topic's schedule, a message that the topic has fanned out. The totals have only the copies.
func (q *Queue) CountPublished(copies int) {
	q.counters.Enqueued++
	q.counters.Delivered += uint64(copies)
}

// Figures returns those of the queue and its dead-letter queue.
func (q *Queue) Figures() jms.Figures {
	f := jms.Figures{Depth: q.depth(), Counters: q.counters, Consumers: q.Consumers()}
	if q.DeadLetters != nil {
		f.Depth = f.Depth.Plus(q.DeadLetters.depth())
	}
	return f
}

func (q *Queue) depth() jms.Depth {
	if q.ID&1 == 1 { // a dead-letter queue's id follows that of its queue
		return jms.Depth{DeadLetters: q.Len(), Bytes: q.bytes}
	}
	d := jms.Depth{Ready: q.ready.Len(), Locked: q.locks.Len(), Scheduled: q.hidden.Len(), Bytes: q.bytes}
	d.Deferred = q.Len() - d.Ready - d.Locked - d.Scheduled
	return d
}

// sum brings the totals up to date, so that nobody has to visit every queue to know them.
func (q *Queue) sum(d jms.Depth) {
	if d == q.summed {
		return
	}
	if d.Bytes != q.summed.Bytes {
		q.Neighbours.Grew(q, d.Bytes-q.summed.Bytes)
	}
	totals := &q.Ledger().Totals
	totals.Depth, q.summed = totals.Depth.Plus(d.Minus(q.summed)), d
}

// maxPassed is how many delayed and deferred entries [Queue.Oldest] looks past.
const maxPassed = 64

// Oldest returns since when the oldest message has been due that is not deferred, or zero. Behind many that
// were delayed or are deferred, it knows only of the next ready ones and the one that has been locked for longest.
func (q *Queue) Oldest() (oldest jms.Time) {
	passed := 0
	for seq, e := range q.entries.From(0) {
		if oldest = jms.Earlier(oldest, q.dueSince(seq)); oldest != 0 && oldest <= e.Enqueued {
			return oldest // the rest came later
		}
		if passed++; passed == maxPassed {
			break
		}
	}
	for priority := range uint64(message.MaxPriority + 1) {
		if rank, ok := q.ready.Next(priority << rankShift); ok {
			oldest = jms.Earlier(oldest, q.dueSince(seqOf(rank)))
		}
	}
	if l := q.longestLock(); l != nil {
		oldest = jms.Earlier(oldest, q.dueSince(l.seq))
	}
	return oldest
}

// dueSince returns a message's arrival or the end of its delivery delay, and zero if it is deferred or still to come.
func (q *Queue) dueSince(seq uint64) jms.Time {
	switch e, until := q.entries.Get(seq), q.delayed.Get(seq); {
	case e.Is(op.Deferred):
		return 0
	case until == nil || (e.State.Failures > 0 && q.settings.RedeliveryDelay > 0):
		return e.Enqueued // a message that keeps failing grows old
	case q.hidden.Get(seq) == nil:
		return *until
	}
	return 0
}

func (q *Queue) longestLock() *lock {
	for _, l := range q.locks.From(0) {
		return l
	}
	return nil
}

func (c *Consumer) list() {
	out := c.queue.Output
	out.lastConsumer++
	c.number = out.lastConsumer
	out.Consumers.Put(c.number, c)
	c.countOpen(1)
}

func (c *Consumer) unlist() {
	c.queue.Output.Consumers.Delete(c.number)
	c.countOpen(-1)
}

func (c *Consumer) countOpen(change int) {
	if q := c.queue; q.counts() && !c.options.Browse && !c.options.Subscription.Expendable {
		q.Ledger().Totals.Consumers += change
	}
}

// Held counts the consumer's locks.
func (c *Consumer) Held() int { return c.holding }

// Describe returns what the queue knows of the consumer.
func (c *Consumer) Describe() jms.Consumer {
	q := c.queue
	d := jms.Consumer{
		Temporary: q.ID == 0, Ready: q.ready.Len(), Browse: c.options.Browse, ReceiveAndDelete: c.options.ReceiveAndDelete,
		Selector: c.options.Selector, Credit: c.credit, Held: c.holding,
	}
	if c.claim != nil && c.claim.session != nil {
		d.Session = new(c.claim.session.id)
	}
	for _, number := range c.held {
		if len(d.Locks) == min(c.holding, jms.MaxLocksShown) {
			break
		}
		if l := q.locks.Get(number); l != nil {
			d.Locks = append(d.Locks, jms.Lock{Sequence: l.seq, Since: l.since, Until: jms.Earlier(l.until, c.sessionLockedUntil())})
		}
	}
	return d
}
