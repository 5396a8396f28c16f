package queue

import (
	"fmt"
	"math"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
)

var errLockLost = jms.Errorf(jms.LockLost,
	"the message's lock is lost: it ended with its link, was already settled, or ran out, which a smaller prefetch or a longer --lock-duration avoids")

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
	return q.Ledger().Store.Admit(len(outcome.Changes))
}

// Settle ends a lock with an outcome that [Queue.CanSettle] has allowed.
func (q *Queue) Settle(token jms.LockToken, outcome *jms.Outcome, now jms.Time) {
	l := q.unlock(token.Number)
	action, notHere := outcome.Action, outcome.UndeliverableHere
	if action == jms.DeadLetter && q.DeadLetters == nil {
		// A transient queue has its one consumer, who does not want the message.
		// A dead letter has nowhere further to go, and is never dropped.
		action, notHere = jms.Complete, true
		if q.ID != 0 {
			action = jms.Release
		}
	}
	if action == jms.Complete {
		q.remove(l.seq)
		return
	}
	if len(outcome.Changes) > 0 {
		q.do(op.Op{Kind: op.Change, Seq: l.seq, Data: message.MergeChanges(q.changesOf(l.seq), outcome.Changes)})
		q.raiseBarrier()
	}
	if action == jms.DeadLetter {
		q.deadLetter(l.seq, outcome.Reason, outcome.Description, now)
		return
	}
	if notHere {
		l.consumer.refuse(rankOf(l.seq, q.entries.Get(l.seq)))
	}
	v := unseen
	if action == jms.Abandon {
		v = failed
	}
	q.giveBack(l.seq, v, now)
}

// verdict is what a delivery that came back counts as.
type verdict uint8

const (
	unseen verdict = iota // as if it had not happened
	seen                  // marks the message redelivered
	failed                // also counts toward the limit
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

// giveBack returns an unlocked entry to its place, or dead-letters it at the limit.
func (q *Queue) giveBack(seq uint64, v verdict, now jms.Time) {
	e := *q.entries.Get(seq)
	e.State.Holder = 0
	if v >= seen {
		e.State.Deliveries = increment(e.State.Deliveries)
	}
	if v == failed {
		e.State.Failures = increment(e.State.Failures)
	}
	q.do(op.Op{Kind: op.Mark, Seq: seq, Entry: e})
	if v != unseen {
		q.raiseBarrier()
	}
	switch {
	case v == failed && e.State.Failures >= q.settings.MaxDeliveries && q.DeadLetters != nil:
		q.deadLetter(seq, reasonMaxDeliveries, fmt.Sprintf("%d deliveries failed", e.State.Failures), now)
	case e.Expires.Due(now):
		q.expire(seq, now)
	default:
		q.makeReady(seq, &e)
	}
}

func increment(n uint16) uint16 { return min(n, math.MaxUint16-1) + 1 }
