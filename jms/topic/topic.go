// Package topic fans messages out to subscriptions, each of which is a queue.
// Like package queue it is pure: the time comes in as an argument.
package topic

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/queue"
)

// Patience is how long a non-durable subscriber may slow a topic's publishers.
const Patience = 10 * time.Second

// Topic is a set of subscriptions.
type Topic struct {
	durable, nonDurable subscriptions
	lagging             map[*queue.Queue]lag
	full                map[*queue.Queue]struct{}
}

// New returns a topic with no subscription.
func New() *Topic {
	return &Topic{lagging: map[*queue.Queue]lag{}, full: map[*queue.Queue]struct{}{}}
}

// lag is what a non-durable subscription that is full must achieve, and by when.
type lag struct {
	weight int64
	giveUp jms.Time
}

func (t *Topic) listOf(q *queue.Queue) *subscriptions {
	if q.ID != 0 {
		return &t.durable
	}
	return &t.nonDurable
}

// Subscribe adds a subscription, which gets the messages that pass its filter from now on.
func (t *Topic) Subscribe(q *queue.Queue, f Filter) { t.listOf(q).add(q, f) }

// Unsubscribe removes a subscription.
func (t *Topic) Unsubscribe(q *queue.Queue) {
	t.listOf(q).remove(q)
	delete(t.lagging, q)
	delete(t.full, q)
}

// Subscriptions returns all of them, in slices that are good until the next change.
func (t *Topic) Subscriptions() (durable, nonDurable []*queue.Queue) {
	return t.durable.queues, t.nonDurable.queues
}

// Match is [Topic.Subscriptions] for those that a message goes to.
func (t *Topic) Match(m *message.Message, from *jms.Origin) (durable, nonDurable []*queue.Queue) {
	if t.durable.filtered+t.nonDurable.filtered == 0 {
		return t.Subscriptions()
	}
	view := m.View()
	return t.durable.match(&view, from), t.nonDurable.match(&view, from)
}

// Full reports whether a subscription is at its maximum size.
func (t *Topic) Full() bool { return len(t.full) > 0 }

// Measure notes whether a subscription is at its maximum size.
func (t *Topic) Measure(q *queue.Queue) {
	if _, full := q.Excess(); full {
		t.full[q] = struct{}{}
	} else if t.Full() {
		delete(t.full, q)
	}
}

// Congested reports whether publishers should wait for a subscriber.
func (t *Topic) Congested() bool { return len(t.lagging) > 0 }

// Review weighs a non-durable subscription, and returns when patience with it
// ends, or zero. It lags from when it outweighs limit until it is down to half of that.
func (t *Topic) Review(q *queue.Queue, limit int64, now jms.Time) (giveUp jms.Time) {
	l, lags := t.lagging[q]
	switch {
	case lags && q.Backlog() <= l.weight:
		delete(t.lagging, q)
	case !lags && q.Backlog() > limit:
		t.lagging[q] = lag{weight: limit / 2, giveUp: now.Add(Patience)}
	}
	return t.lagging[q].giveUp
}
