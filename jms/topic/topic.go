// Package topic fans messages out to subscriptions, each of which is a queue.
// Like package queue it is pure: the time comes in as an argument.
package topic

import (
	"slices"
	"time"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// Patience is how long a non-durable subscriber may slow a topic's publishers.
const Patience = 10 * time.Second

// Topic is a set of subscriptions.
type Topic struct {
	// TimeToLive is the ceiling for a message's own; zero is none.
	TimeToLive time.Duration

	durable    []*queue.Queue
	nonDurable []*queue.Queue
	// lagging has the non-durable subscriptions that are full, and since when.
	lagging map[*queue.Queue]jms.Time
}

// Subscribe adds a subscription, which gets the messages sent from now on.
func (t *Topic) Subscribe(q *queue.Queue) {
	if q.ID != 0 {
		t.durable = append(t.durable, q)
	} else {
		t.nonDurable = append(t.nonDurable, q)
	}
}

// Unsubscribe removes a non-durable subscription.
func (t *Topic) Unsubscribe(q *queue.Queue) {
	t.nonDurable = slices.DeleteFunc(t.nonDurable, func(other *queue.Queue) bool { return other == q })
	delete(t.lagging, q)
}

// Subscriptions returns the queues that a message goes to.
func (t *Topic) Subscriptions() (durable, nonDurable []*queue.Queue) { return t.durable, t.nonDurable }

// Congested reports whether publishers should wait for a subscriber.
func (t *Topic) Congested() bool { return len(t.lagging) > 0 }

// Review weighs a non-durable subscription, and returns when patience with it
// ends, or zero. It lags from when it outweighs limit until it is down to half.
func (t *Topic) Review(q *queue.Queue, limit int64, now jms.Time) (giveUp jms.Time) {
	weight := q.Bytes() + int64(q.Len()*queue.Weight(0))
	since, lags := t.lagging[q]
	switch {
	case weight <= limit/2:
		delete(t.lagging, q)
		return 0
	case lags:
		return since.Add(Patience)
	case weight > limit:
		if t.lagging == nil {
			t.lagging = map[*queue.Queue]jms.Time{}
		}
		t.lagging[q] = now
		return now.Add(Patience)
	}
	return 0
}
