package queue

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

var errLockLost = jms.Errorf(jms.LockLost,
	"the message's lock is lost: it ended with its consumer, was already settled, or ran out, which a smaller prefetch or a longer lock duration avoids (the entity's, or else --lock-duration or the consumer's)")

// CanSettle says why [Queue.Settle] must not be called, if it must not. The two
// are apart so that a group can check all of its parts before it does any.
func (q *Queue) CanSettle(token jms.LockToken, outcome *jms.Outcome, now jms.Time) error {
	l := q.lockOf(token, now)
	if l == nil {
		return errLockLost
	}
	if len(outcome.Changes) == 0 || outcome.Action == jms.Complete {
		return nil
	}
	if size := len(message.MergeChanges(q.changesOf(l.seq), outcome.Changes)); size > message.MaxChanges {
		return jms.Errorf(jms.LimitExceeded,
			"the changes to the message would take %d bytes, over the limit of %d", size, message.MaxChanges)
	}
	return nil
}

// Settle ends a lock with an outcome that [Queue.CanSettle] has allowed.
func (q *Queue) Settle(token jms.LockToken, outcome *jms.Outcome, now jms.Time) {
	l := q.unlock(token.Number)
	action, notHere := outcome.Action, outcome.UndeliverableHere
	if action == jms.DeadLetter && q.isDeadLetterQueue() {
		// A dead letter has nowhere further to go, and is never dropped.
		action, notHere = jms.Release, true
	}
	if action == jms.Complete {
		q.count(completed)
		q.remove(l.seq)
		return
	}
	if len(outcome.Changes) > 0 {
		q.do(op.Op{Kind: op.Change, Seq: l.seq, Data: message.MergeChanges(q.changesOf(l.seq), outcome.Changes)})
		q.raiseBarrier()
	}
	if action == jms.DeadLetter {
		cause := Cause{outcome.Reason, outcome.Description}
		if cause.Reason == "" && !outcome.Verbatim {
			cause.Reason = reasonRejected
		}
		q.deadLetter(l.seq, cause, now)
		return
	}
	v := unseen
	switch {
	case action == jms.Abandon:
		v = failed
	case action == jms.Defer:
		q.do(op.Op{Kind: op.Defer, Seq: l.seq})
	case !notHere:
		v = l.consumer.judgeRelease(l.seq)
	}
	if notHere {
		l.consumer.note(l.seq, refused)
	}
	q.giveBack(l.seq, v, now)
}

// Enlist notes that a transaction is to settle a lock, which then outlives a
// clean close of its consumer.
func (q *Queue) Enlist(token jms.LockToken, now jms.Time) {
	if l := q.lockOf(token, now); l != nil {
		l.enlisted, l.consumer.transacted = true, true
	}
}

// RollBack abandons an enlisted lock, if it is still in force. A consumer that
// keeps its locks has this one back instead, and may settle it again.
func (q *Queue) RollBack(token jms.LockToken, now jms.Time) {
	switch l := q.lockOf(token, now); {
	case l == nil:
	case l.consumer.keepsOnRollback(l):
		l.enlisted = false
	default:
		q.giveBack(q.unlock(token.Number).seq, failed, now)
	}
}

func (c *Consumer) keepsOnRollback(l *lock) bool {
	if c.closed {
		return c.options.KeepLocks && l.until != 0
	}
	return c.options.KeepLocks || c.options.KeepOnRollback
}
