// Package topic fans messages out to subscriptions, each of which is a queue.
// Like package queue it is pure: the time comes in as an argument.
package topic

import (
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
	places     map[*queue.Queue]int // in nonDurable
	lagging    map[*queue.Queue]lag
}

// lag is what a non-durable subscription that is full must achieve, and by when.
type lag struct {
	weight int64
	giveUp jms.Time
}

// Subscribe adds a subscription, which gets the messages sent from now on.
func (t *Topic) Subscribe(q *queue.Queue) {
	if q.ID != 0 {
		t.durable = append(t.durable, q)
		return
	}
	if t.places == nil {
		t.places, t.lagging = map[*queue.Queue]int{}, map[*queue.Queue]lag{}
	}
	t.places[q] = len(t.nonDurable)
	t.nonDurable = append(t.nonDurable, q)
}

// Unsubscribe removes a non-durable subscription.
func (t *Topic) Unsubscribe(q *queue.Queue) {
	i, last := t.places[q], len(t.nonDurable)-1
	t.places[t.nonDurable[last]] = i
	t.nonDurable[i], t.nonDurable[last] = t.nonDurable[last], nil
	t.nonDurable = t.nonDurable[:last]
	delete(t.places, q)
	delete(t.lagging, q)
}

// Subscriptions returns the queues that a message goes to.
func (t *Topic) Subscriptions() (durable, nonDurable []*queue.Queue) { return t.durable, t.nonDurable }

// Congested reports whether publishers should wait for a subscriber.
func (t *Topic) Congested() bool { return len(t.lagging) > 0 }

// Review weighs a non-durable subscription, and returns when patience with it
// ends, or zero. It lags from when it outweighs limit until it is down to half of that.
func (t *Topic) Review(q *queue.Queue, limit int64, now jms.Time) (giveUp jms.Time) {
	l, lags := t.lagging[q]
	switch {
	case lags && q.Weight() <= l.weight:
		delete(t.lagging, q)
	case !lags && q.Weight() > limit:
		t.lagging[q] = lag{weight: limit / 2, giveUp: now.Add(Patience)}
	}
	return t.lagging[q].giveUp
}
