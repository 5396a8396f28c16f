package namespace

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/queue"
	"jetbus/jms/topic"
)

// SqueezeInterval is how often [Namespace.Squeeze] has any effect.
const SqueezeInterval = time.Second

// Congested reports whether senders should wait a while for a non-durable subscriber.
func (n *Namespace) Congested(t *Target) bool {
	return t.topic != nil && n.reaches(t, (*topic.Topic).Congested)
}

// Transient reports whether what is sent to the target is kept in memory.
func (n *Namespace) Transient(t *Target) bool {
	if t.topic == nil {
		return t.id == 0 && !t.Deleted
	}
	return n.reaches(t, func(t *topic.Topic) bool { return t.HasNonDurable(n.weighs) })
}

// Full reports whether senders should stop until some messages are consumed.
func (n *Namespace) Full(t *Target) bool {
	switch {
	case t.Deleted:
		return false
	case t.topic != nil && n.reaches(t, (*topic.Topic).Full):
		return true
	case t.queue == nil:
		return false
	}
	_, full := t.queue.Excess()
	return full || (t.id == 0 && t.queue.Weight() >= temporaryBacklogs*n.cfg.SubscriberBacklog)
}

// CheckFull is [Namespace.Full] for a sender that does not wait. Its quota covers dead letters too.
func (n *Namespace) CheckFull(t *Target) error {
	if !n.Full(t) && !n.overQuota(t) {
		return nil
	}
	return jms.Errorf(jms.LimitExceeded, "%s %q has reached its maximum size: consume some messages or dead letters, or raise that quota",
		noun(t.Address), t.Address)
}

func (n *Namespace) overQuota(t *Target) bool {
	if t.topic != nil {
		return n.reaches(t, (*topic.Topic).OverQuota)
	}
	return t.queue.OverQuota()
}

func checkExcess(q *queue.Queue) error {
	if excess, _ := q.Excess(); excess >= queue.MaxExcess {
		a := AddressOf(q)
		return jms.Errorf(jms.LimitExceeded, "the %s %q is %d bytes past its max-size: consume some messages, or raise that setting",
			noun(a), a, excess)
	}
	return nil
}

// Squeeze answers a lack of memory. Many non-durable subscriptions can fill it
// with none of them full, so all that weigh over half the mean must catch up as
// if they were.
func (n *Namespace) Squeeze(now jms.Time) {
	if now.Sub(n.squeezed) < SqueezeInterval || n.nonDurable.Len() == 0 {
		return
	}
	n.squeezed = now
	var total int64
	for _, e := range n.nonDurable.From(0) {
		total += (*e).queue.Backlog()
	}
	if total < n.cfg.SubscriberBacklog {
		// The memory is in temporary queues or delayed messages, and no subscriber is to blame.
		for _, slot := range n.nonDurable.From(0) {
			if e := *slot; e.expendable && n.weighs(e.queue) {
				e.oust()
			}
		}
		return
	}
	limit := total / int64(n.nonDurable.Len()) / 2
	for _, slot := range n.nonDurable.From(0) {
		if e := *slot; e.parent.topic.Review(e.queue, limit, now) != 0 {
			e.queue.Touch()
		}
	}
}

// evict ends a subscription that has held up its topic for too long.
func (n *Namespace) evict(e *entity, now jms.Time) {
	n.delete(e, jms.Errorf(jms.LimitExceeded, "the subscriber to topic %q fell %d messages behind and was closed: "+
		"consume faster, or use a durable subscription such as %q",
		e.Address, e.queue.Len(), jms.Address{Name: e.Address.Name, Subscription: "NAME"}), now)
}
