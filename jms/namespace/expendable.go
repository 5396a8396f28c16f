package namespace

import (
	"jetbus/jms"
	"jetbus/jms/queue"
)

// An expendable subscription is one that no user has asked for, and that may take
// every topic's messages. So a topic must work as it would without it.

var errOusted = jms.Errorf(jms.LimitExceeded, "temporary queues or delayed messages have filled the memory that subscribers use: raise --memory")

func isExpendable(q *queue.Queue) bool { return entityOf(q).expendable }

// weighs reports whether a non-durable subscription is a reason for senders to wait when memory is short.
func (n *Namespace) weighs(q *queue.Queue) bool {
	return !isExpendable(q) || q.Weight() >= n.cfg.SubscriberBacklog
}

// spare takes the expendable subscriptions off a route, if there is no memory left for its message.
func (n *Namespace) spare(r *route) {
	if len(r.transient) == 0 || n.Output.Transient.Store.Admit(len(r.parcel.Encoded)) == nil {
		return
	}
	var kept []*queue.Queue
	for _, q := range r.transient {
		if isExpendable(q) {
			entityOf(q).oust()
		} else {
			kept = append(kept, q)
		}
	}
	r.transient = kept
}

// oust ends a subscription at its next run.
func (e *entity) oust() {
	e.ousted = true
	e.queue.Touch()
}

// unlisted reports whether an entity is a pattern that only expendable subscriptions keep.
func (e *entity) unlisted() bool {
	return e.id == 0 && e.topic != nil && !e.topic.HasDurable() && !e.topic.HasNonDurable(func(q *queue.Queue) bool { return !isExpendable(q) })
}
