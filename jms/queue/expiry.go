package queue

import (
	"jetbus/jms"
	"jetbus/jms/op"
)

// Deadline returns when the queue next needs to be run, or zero.
func (q *Queue) Deadline() jms.Time {
	locks := jms.Earlier(q.lockExpiries.Earliest(), q.sessions.deadlines.Earliest())
	return jms.Earlier(jms.Earlier(locks, q.forwardAt), jms.Earlier(q.expiries.Earliest(), q.delays.Earliest()))
}

func (q *Queue) expireLocks(now jms.Time) (finished bool) {
	for range maxSteps {
		if !q.lockExpiries.Earliest().Due(now) {
			return true
		}
		number := q.lockExpiries.Pop()
		switch l := q.locks.Get(number); {
		case l == nil:
		case !l.until.Due(now):
			q.lockExpiries.Push(l.until, number) // it was renewed
		case l.after > q.Output.Stored:
			// The consumer has not got the message yet: a slow disk is not its failure.
			l.until = q.timeLock(number, l.consumer, now)
		default:
			q.giveBack(q.unlock(number).seq, failed, now)
		}
	}
	return false
}

// watchExpiry leaves what is scheduled on a topic to the subscriptions, which may want it as a dead letter.
func (q *Queue) watchExpiry(seq uint64, e *op.Entry) {
	if e.Expires != 0 && (q.ID == 0 || q.KeepsDeadLetters) {
		q.expiries.Push(e.Expires, seq)
	}
}

// expireMessages spares locked ones: they can still be completed, and are
// checked again if they come back. Deferred ones are checked when they are asked for.
func (q *Queue) expireMessages(now jms.Time) (finished bool) {
	for range maxSteps {
		if !q.expiries.Earliest().Due(now) {
			return true
		}
		seq := q.expiries.Pop()
		switch e := q.entries.Get(seq); {
		case e == nil:
		case e.State.Holder != 0 || e.Is(op.Deferred):
			q.spared = max(q.spared, e.Expires)
		default:
			q.unready(seq, e)
			q.expire(seq, now)
		}
	}
	return false
}

func (q *Queue) expire(seq uint64, now jms.Time) {
	q.count(expired)
	if q.settings.Expired == jms.DeadLetterExpired && (q.KeepsDeadLetters || q.forwards()) {
		q.deadLetter(seq, Cause{reasonExpired, "the message's time to live ran out"}, now)
	} else {
		q.remove(seq)
	}
}

func (q *Queue) pruneDeadlines() {
	q.lockExpiries.Prune(q.locks.Len(), q.isLocked)
	q.expiries.Prune(q.entries.Len(), q.has)
	q.sessions.deadlines.Prune(2*q.sessions.claims, func(c *Consumer) bool { return c.claim.until != 0 })
	q.delays.Prune(q.hidden.Len(), q.has)
}

func (q *Queue) has(seq uint64) bool { return q.entries.Get(seq) != nil }
