package queue

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

// maxSteps bounds each kind of work in one Run, so that a deep queue cannot
// keep the owner from other commands.
const maxSteps = 4096

// Run does what the commands and the time have made due: it expires, delivers
// and answers drains. The caller has taken the queue off Output.Touched; with
// work left over, the queue puts itself back.
func (q *Queue) Run(now jms.Time) {
	q.barrier.advance(q.Output.Stored, q.lastSeq)
	finished := q.expireLocks(now) && q.expireMessages(now) && q.endDelays(now) && q.forward(now)
	if finished {
		q.runSessions(now)
		q.regroup()
		indexed := q.buildCorrelations()
		finished = q.dispatch(now) && indexed
		q.answerDrains()
	}
	q.pruneDeadlines()
	q.sum(q.depth())
	if q.Len() == 0 {
		q.scans.trimSpare(0)
	}
	q.touched = false
	if !finished {
		q.Touch()
	}
}

// dispatch deals ready entries to the waiting consumers in turn.
func (q *Queue) dispatch(now jms.Time) (finished bool) {
	steps := maxSteps
	for _, l := range q.lines {
		// Whoever is left in a line waits for a body, and must not be overtaken meanwhile.
		if finished = q.serve(l, &steps, now); !finished || l.waiting.Len() > 0 {
			return finished
		}
	}
	return true
}

func (q *Queue) serve(l *line, steps *int, now jms.Time) (finished bool) {
	for stalled := 0; q.ready.Len() > 0 && stalled < l.waiting.Len(); {
		c := l.waiting.Front().Value.(*Consumer)
		l.waiting.MoveToBack(c.turn)
		switch rank, encoded, ok := c.choose(steps); {
		case ok:
			q.deliver(c, rank, encoded, now)
			stalled = 0
		case !c.idle:
			stalled++
		}
		if *steps <= 0 {
			return false
		}
	}
	return true
}

// choose returns the best entry that the consumer will take. Without one the
// consumer is idle, unless it waits for a body or the index, or is out of steps.
func (c *Consumer) choose(steps *int) (rank uint64, encoded []byte, ok bool) {
	q := c.queue
	for *steps > 0 && !c.awaitsIndex() {
		if rank, ok = c.next(0); !ok {
			c.setIdle(true)
			break
		}
		*steps--
		seq := seqOf(rank)
		e := q.entries.Get(seq)
		if c.scan != nil && c.scan.selector != nil {
			if encoded, ok = c.body(rank, e); !ok {
				break
			}
			// Long selectors and large messages take more than a step.
			*steps -= (len(c.scan.selector.String()) + min(len(encoded), message.MaxMetadata)/16) / 256
			if view := message.ViewOf(encoded, q.changesOf(seq), uint32(e.State.Deliveries)); !c.scan.selector.Matches(&view) {
				c.scan.pass(rank)
				continue
			}
		}
		if c.options.Browse || c.claim != nil || (!c.refuses(seq) && !c.pinnedElsewhere(e)) {
			encoded, ok = c.body(rank, e)
			return rank, encoded, ok
		}
		c.passOver(rank)
	}
	return 0, nil, false
}

func (c *Consumer) awaitsIndex() bool {
	return c.scan != nil && c.scan.key != 0 && !c.queue.correlations.whole()
}

// next returns the first ready entry from a rank on that the consumer has not turned down.
func (c *Consumer) next(from uint64) (rank uint64, ok bool) {
	switch {
	case c.scan != nil:
		return c.scan.next(c.queue, from)
	case c.claim == nil:
		return c.queue.ready.Next(from)
	case c.claim.session != nil:
		return c.claim.session.ready.Next(from)
	}
	return 0, false
}

func (q *Queue) deliver(c *Consumer, rank uint64, encoded []byte, now jms.Time) {
	seq := seqOf(rank)
	e := q.entries.Get(seq)
	d := q.deliveryOf(seq, e, encoded)
	if c.options.Browse {
		c.scan.pass(rank)
	} else {
		c.pin(e)
		q.unready(seq, e)
		q.handOut(&d, c, c.options.ReceiveAndDelete, now)
	}
	q.deliveries++
	c.served = q.deliveries
	c.count++
	c.credit--
	c.unwritten += Weight(len(encoded))
	c.queueUp()
	c.Owner.Dealt(Weight(len(encoded)))
	q.Output.Effects = append(q.Output.Effects, Effect{Kind: Deliver, After: q.barrier.of(seq), Consumer: c, Delivery: d})
}

func (q *Queue) deliveryOf(seq uint64, e *op.Entry, encoded []byte) jms.Delivery {
	return jms.Delivery{
		Encoded: encoded, Changes: q.changesOf(seq),
		Sequence: seq, Enqueued: e.Enqueued, Expires: e.Expires, Count: uint32(e.State.Deliveries),
	}
}

// handOut locks or removes an entry that is neither ready nor locked.
func (q *Queue) handOut(d *jms.Delivery, c *Consumer, remove bool, now jms.Time) {
	if q.count(delivered); d.Count > 0 {
		q.count(redelivered)
	}
	if remove {
		q.count(completed)
		q.remove(d.Sequence)
		q.raiseBarrier()
	} else {
		d.Token, d.LockedUntil = q.lock(d.Sequence, c, now)
	}
}

// answerDrains answers only a consumer for which nothing is left. One that
// waits for a body, for its scan or for its window, waits on.
func (q *Queue) answerDrains() {
	q.draining = slices.DeleteFunc(q.draining, func(c *Consumer) bool {
		if !c.draining {
			return true
		}
		if c.credit > 0 && !c.standsBy() {
			if _, more := c.next(0); more || c.awaitsIndex() || c.awaitsSession() {
				return false
			}
		}
		c.count += c.credit
		c.credit, c.draining = 0, false
		c.queueUp()
		q.emit(Effect{Kind: Drained, Consumer: c, Count: c.count})
		return true
	})
}

func (q *Queue) emit(e Effect) {
	e.After = q.barrier.newest
	q.Output.Effects = append(q.Output.Effects, e)
}
