package queue

import (
	"slices"

	"jetbus/jms"
)

// maxSteps bounds each kind of work in one Run, so that a deep queue cannot
// keep the owner from other commands.
const maxSteps = 4096

// Run does what the commands and the time have made due: it expires, delivers
// and answers drains. The caller has taken the queue off Output.Touched; with
// work left over, the queue puts itself back.
func (q *Queue) Run(now jms.Time) {
	finished := q.expireLocks(now) && q.expireMessages(now) && q.dispatch(now)
	if finished {
		q.answerDrains()
	}
	q.pruneDeadlines()
	q.touched = false
	if !finished {
		q.Touch()
	}
}

// dispatch deals ready entries to the waiting consumers in turn.
func (q *Queue) dispatch(now jms.Time) (finished bool) {
	passed := 0
	for steps := 0; q.ready.Len() > 0 && passed < q.waiting.Len(); {
		if steps == maxSteps {
			return false
		}
		c := q.waiting.Front().Value.(*Consumer)
		rank, ok := c.next()
		if !ok {
			q.waiting.MoveToBack(c.turn)
			passed++
			continue
		}
		encoded, ok := q.body(rank)
		if !ok {
			break
		}
		q.waiting.MoveToBack(c.turn)
		q.deliver(c, rank, encoded, now)
		steps, passed = steps+1, 0
	}
	return true
}

func (q *Queue) deliver(c *Consumer, rank uint64, encoded []byte, now jms.Time) {
	seq := seqOf(rank)
	e := q.entries.Get(seq)
	d := jms.Delivery{
		Encoded: encoded, Changes: q.changesOf(seq),
		Sequence: seq, Enqueued: e.Enqueued, Expires: e.Expires, Count: uint32(e.State.Deliveries),
	}
	q.unready(rank)
	if c.options.ReceiveAndDelete {
		q.remove(seq)
		q.raiseBarrier()
	} else {
		d.Token, d.LockedUntil = q.lock(seq, c, now)
	}
	c.count++
	c.credit--
	c.unwritten += Weight(len(encoded))
	c.queueUp()
	c.Owner.Dealt(Weight(len(encoded)))
	q.emit(Effect{Kind: Deliver, Consumer: c, Delivery: d})
}

// answerDrains answers only a consumer for which nothing is left. One that
// waits for a body, or for its window, waits on.
func (q *Queue) answerDrains() {
	q.draining = slices.DeleteFunc(q.draining, func(c *Consumer) bool {
		if !c.draining {
			return true
		}
		if _, more := c.next(); more && c.credit > 0 {
			return false
		}
		c.count += c.credit
		c.credit, c.draining = 0, false
		c.queueUp()
		q.emit(Effect{Kind: Drained, Consumer: c, Count: c.count})
		return true
	})
}

func (q *Queue) emit(e Effect) {
	e.After = q.barrier
	q.Output.Effects = append(q.Output.Effects, e)
}
