package queue

import (
	"cmp"
	"slices"
	"time"

	"jetbus/jms"
	"jetbus/jms/op"
)

// lock is one consumer's hold on an entry. Whoever has its token can settle it.
type lock struct {
	seq      uint64
	consumer *Consumer
	since    jms.Time
	until    jms.Time // zero: until the consumer closes, or loses its session
	// after is the last operation that the delivery may wait for, behind its connection's other events.
	after op.Position
	// enlisted says that a transaction is to settle it.
	enlisted bool
}

// lock hands an entry out. The operation raises no barrier: it only lets a
// restart mark the message redelivered, and a crash may forget it.
func (q *Queue) lock(seq uint64, c *Consumer, now jms.Time) (token jms.LockToken, until jms.Time) {
	q.lastLock++
	until = q.timeLock(q.lastLock, c, now)
	q.locks.Put(q.lastLock, lock{seq: seq, consumer: c, since: now, until: until, after: q.Output.Position})
	c.held = append(c.held, q.lastLock)
	c.holding++

	state := q.entries.Get(seq).State
	if state.Holder = c.holder; c.options.Patient {
		state.Holder = op.PatientHolder
	}
	q.do(op.Op{Kind: op.Mark, Seq: seq, Entry: op.Entry{State: state}})
	return jms.LockToken{Issuer: q.Issuer, Number: q.lastLock}, cmp.Or(until, c.sessionLockedUntil())
}

// timeLock returns when a lock that starts now runs out, and watches for that.
func (q *Queue) timeLock(number uint64, c *Consumer, now jms.Time) (until jms.Time) {
	if d := c.lockDuration(); d > 0 && c.claim == nil && !c.options.Patient {
		until = now.Add(d)
		q.lockExpiries.Push(until, number)
	}
	return until
}

// lockDuration is not positive if the consumer's locks last until it closes.
// The entity cannot turn off the duration of a lock that is meant to run out.
func (c *Consumer) lockDuration() time.Duration {
	if d := c.queue.settings.LockDuration; d > 0 || (d < 0 && !c.options.KeepLocks && c.options.Session == nil) {
		return d
	}
	return c.options.LockDuration
}

// Renew extends locks from now, all of them or none. The lock of a session's
// message is that of the session.
func (q *Queue) Renew(tokens []jms.LockToken, now jms.Time) ([]jms.Time, error) {
	for _, token := range tokens {
		if q.lockOf(token, now) == nil {
			return nil, errLockLost
		}
	}
	times := make([]jms.Time, len(tokens))
	for i, token := range tokens {
		switch l := q.locks.Get(token.Number); {
		case l.consumer.claim != nil:
			times[i] = l.consumer.RenewSession(now)
		case l.until != 0:
			// Its deadline stays in the heap, and is put back when it comes up.
			l.until = max(l.until, now.Add(l.consumer.lockDuration()))
			times[i] = l.until
		}
	}
	return times, nil
}

// unlock ends a lock, and leaves its entry for the caller to place.
func (q *Queue) unlock(number uint64) lock {
	l := *q.locks.Get(number)
	q.locks.Delete(number)
	c := l.consumer
	if c.holding--; len(c.held) > 2*c.holding+64 {
		c.held = slices.DeleteFunc(c.held, func(n uint64) bool { return !q.isLocked(n) })
	}
	if c.holding == 0 && c.pins && c.standsBy() {
		q.regrouping = true
		q.Touch()
	}
	c.letGo()
	return l
}

func (q *Queue) isLocked(number uint64) bool { return q.locks.Get(number) != nil }

// lockOf returns the lock that a token stands for, if it is still in force.
func (q *Queue) lockOf(token jms.LockToken, now jms.Time) *lock {
	l := q.locks.Get(token.Number)
	if token.Issuer != q.Issuer || l == nil || l.until.Due(now) || l.consumer.sessionLockedUntil().Due(now) {
		return nil
	}
	return l
}
