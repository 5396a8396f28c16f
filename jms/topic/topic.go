// Package topic fans messages out to subscriptions, each of which is a queue.
// Like package queue it is pure: the time comes in as an argument.
//
// A topic holds no message. It says which subscriptions get one and whether its
// publishers must wait, and package namespace enqueues the copies as one group.
package topic

import (
	"slices"
	"time"

	"jetbus/jms"
	"jetbus/jms/queue"
	"jetbus/jms/rule"
)

// Patience is how long a non-durable subscriber may slow a topic's publishers.
const Patience = 10 * time.Second

// Topic is a set of subscriptions.
type Topic struct {
	durable, nonDurable subscriptions
	// ruled has the durable subscriptions whose rules are in Rules. They are never visited one by one.
	ruled subscriptions
	Rules rule.Index[*queue.Queue]
	// Bytes is the size of what the stored subscriptions hold. The namespace keeps it up to date.
	Bytes int64

	lagging map[*queue.Queue]lag
	// full has the subscriptions that are at their maximum size, and overQuota those that are with their dead letters.
	full, overQuota set
}

type set map[*queue.Queue]struct{}

func (s set) put(q *queue.Queue, member bool) {
	if member {
		s[q] = struct{}{}
	} else {
		delete(s, q)
	}
}

// New returns a topic with no subscription.
func New() *Topic {
	return &Topic{lagging: map[*queue.Queue]lag{}, full: set{}, overQuota: set{}}
}

// lag is what a non-durable subscription that is full must achieve, and by when.
type lag struct {
	weight int64
	giveUp jms.Time
}

func (t *Topic) listOf(q *queue.Queue) *subscriptions {
	switch {
	case q.ID == 0:
		return &t.nonDurable
	case t.ruled.has(q):
		return &t.ruled
	}
	return &t.durable
}

// Subscribe adds a subscription, which gets the messages that pass its filter from
// now on. If it is ruled, one of its rules has to match them too.
func (t *Topic) Subscribe(q *queue.Queue, f Filter, ruled bool) {
	if ruled {
		t.ruled.add(q, f)
	} else {
		t.listOf(q).add(q, f)
	}
}

// Refilter changes what a subscription was added with.
func (t *Topic) Refilter(q *queue.Queue, closed, ruled bool) {
	list := t.listOf(q)
	f := list.filters[list.places[q]]
	if f.Closed != closed || ruled != (list == &t.ruled) {
		list.remove(q)
		f.Closed = closed
		t.Subscribe(q, f, ruled)
	}
}

// Unsubscribe removes a subscription, which has no rule left.
func (t *Topic) Unsubscribe(q *queue.Queue) {
	t.listOf(q).remove(q)
	delete(t.lagging, q)
	delete(t.full, q)
	delete(t.overQuota, q)
}

// Subscriptions returns all of them.
func (t *Topic) Subscriptions() []*queue.Queue {
	return slices.Concat(t.durable.queues, t.ruled.queues, t.nonDurable.queues)
}

// Empty reports whether the topic has no subscription.
func (t *Topic) Empty() bool { return !t.HasDurable() && len(t.nonDurable.queues) == 0 }

// HasRules reports whether any subscription has a rule.
func (t *Topic) HasRules() bool { return t.Rules.Len() > 0 }

// HasDurable reports whether some subscription is stored.
func (t *Topic) HasDurable() bool { return len(t.durable.queues)+len(t.ruled.queues) > 0 }

// HasNonDurable reports whether some subscription that is kept in memory passes a test.
func (t *Topic) HasNonDurable(test func(*queue.Queue) bool) bool {
	return slices.ContainsFunc(t.nonDurable.queues, test)
}

// Selective reports whether [Topic.Match] looks at the message.
func (t *Topic) Selective() bool {
	return t.durable.filtered+t.nonDurable.filtered+t.Rules.Len() > 0
}

// Copy is what rules give to a subscription.
type Copy = rule.Copy[*queue.Queue]

// Match returns the subscriptions without rules that a message goes to, in slices
// that are good until the next change. It appends to copies what the others get.
func (t *Topic) Match(a *rule.Arrival, from *jms.Origin, copies []Copy) (durable, nonDurable []*queue.Queue, _ []Copy) {
	if earlier := len(copies); t.HasRules() {
		if copies = t.Rules.Route(a, copies); t.ruled.filtered > 0 {
			copies = copies[:earlier+len(slices.DeleteFunc(copies[earlier:], func(c Copy) bool {
				return !t.ruled.filters[t.ruled.places[c.To]].passes(a.View, from)
			}))]
		}
	}
	return t.durable.match(a.View, from), t.nonDurable.match(a.View, from), copies
}

// Full reports whether a subscription is at its maximum size.
func (t *Topic) Full() bool { return len(t.full) > 0 }

// OverQuota is [Topic.Full] with dead letters counted.
func (t *Topic) OverQuota() bool { return len(t.overQuota) > 0 }

// Measure notes whether a subscription that takes messages is at its maximum size.
func (t *Topic) Measure(q *queue.Queue) {
	_, full := q.Excess()
	open := q.Settings().Status&jms.SendDisabled == 0
	t.full.put(q, open && full)
	t.overQuota.put(q, open && q.OverQuota())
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
