package queue

import (
	"fmt"
	"math"

	"jetbus/jms"
	"jetbus/jms/op"
)

// verdict is what a delivery that came back counts as.
type verdict struct {
	// deliveries mark the message redelivered; failures also count toward the limit.
	deliveries, failures uint16
}

var (
	unseen      = verdict{}
	seen        = verdict{deliveries: 1}
	failed      = verdict{deliveries: 1, failures: 1}
	failedTwice = verdict{deliveries: 2, failures: 2}
)

func verdictAfter(how jms.Ending, oldest bool) verdict {
	switch {
	case how == jms.Clean:
		return unseen
	case how == jms.Lost && oldest:
		return failed
	}
	return seen
}

// history is what a consumer did with an entry before.
type history uint8

const (
	releasedOnce history = iota
	releasedAgain
	// refused keeps the entry from the consumer.
	refused
)

func (c *Consumer) note(seq uint64, h history) {
	if !c.closed {
		c.returned.Put(seq, h)
		prune(&c.returned, c.queue.Len(), c.queue.has)
	}
}

func (c *Consumer) refuses(seq uint64) bool {
	h := c.returned.Get(seq)
	return h != nil && *h == refused
}

// judgeRelease tells a listener that throws from a client that hands back its
// prefetch, since Qpid JMS releases for both. A prefetch goes back once, as its
// consumer closes, or at each rollback, and a transacted listener that throws
// releases nothing. So a release is free until the same consumer repeats it,
// which shows that the first was a failure too.
func (c *Consumer) judgeRelease(seq uint64) verdict {
	switch h := c.returned.Get(seq); {
	case !c.options.ReleasesOnFailure || c.transacted || c.closed:
		return unseen
	case h == nil:
		c.note(seq, releasedOnce)
		return unseen
	case *h == releasedOnce:
		*h = releasedAgain
		return failedTwice
	}
	return failed
}

// giveBack returns an unlocked entry to its place, or dead-letters it at the limit.
func (q *Queue) giveBack(seq uint64, v verdict, now jms.Time) {
	e := *q.entries.Get(seq)
	e.State = op.State{Deliveries: sum(e.State.Deliveries, v.deliveries), Failures: sum(e.State.Failures, v.failures)}
	q.do(op.Op{Kind: op.Mark, Seq: seq, Entry: e})
	if v != unseen {
		q.raiseBarrier()
	}
	if now < e.Expires && e.Expires <= q.spared {
		q.watchExpiry(seq, &e) // its time had come while it was locked, and then the clock was set back
	}
	switch failure := v.failures > 0; {
	case failure && e.State.Failures >= q.settings.MaxDeliveries && !q.isDeadLetterQueue():
		q.deadLetter(seq, Cause{reasonMaxDeliveries, fmt.Sprintf("delivery %d failed, and was the last allowed", e.State.Failures)}, now)
	case e.Is(op.Deferred):
		q.Touch()
	case e.Expires.Due(now):
		q.expire(seq, now)
	case failure && q.settings.RedeliveryDelay > 0:
		q.delay(seq, now.Add(q.backOff(e.State.Failures)))
	default:
		q.makeReady(seq, &e)
	}
}

func sum(a, b uint16) uint16 { return min(a, math.MaxUint16-b) + b }
