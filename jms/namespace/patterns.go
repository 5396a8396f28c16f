package namespace

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
	"jetbus/jms/topic"
)

// A pattern is the parent of its subscriptions, as a topic is, and lasts as long
// as it has one. It is never stored or sent to, and has no settings, but it is listed
// among the topics, so that what its subscriptions hold can be found. No topic keeps
// track of its patterns, so either can come and go without the other.

func isPattern(a jms.Address) bool { return a.Subscription == "" && a.Wildcard() }

func errPattern(a jms.Address) error {
	return jms.Errorf(jms.NotAllowed, "%.100q has a wildcard, so it can only be subscribed to: name one topic", a)
}

var errPatternDeclared = jms.Errorf(jms.Invalid,
	"a name with a wildcard is no queue or topic, and has no settings: make a subscription to it, and give them to that")

// parentOf returns a subscription's topic, or its pattern, which it may have to make.
func (n *Namespace) parentOf(subscription jms.Address) *entity {
	a := topicAddress(subscription)
	if n.byAddress[a] == nil {
		pattern := n.add(0, op.Definition{Address: a, Created: n.now, Updated: n.now})
		n.register(pattern, nil)
		n.patterns.Add(a.Name, pattern.topic)
	}
	return n.byAddress[a]
}

// leave follows the end of a subscription to a topic or pattern.
func (n *Namespace) leave(parent *entity) {
	switch {
	case !isPattern(parent.Address):
	case parent.topic.Empty():
		n.unregister(parent)
		parent.retire()
		n.patterns.Remove(parent.Address.Name, parent.topic)
	default:
		n.names.relist(parent)
	}
}

// patternsOf returns the patterns that match a topic, in a slice that is good until the next call.
func (n *Namespace) patternsOf(t *Target) []*topic.Topic {
	if t.id == 0 {
		return nil
	}
	return n.patterns.Match(t.Address.Name)
}

// reaches reports whether a test holds for a topic, or for a pattern that matches it.
func (n *Namespace) reaches(t *Target, test func(*topic.Topic) bool) bool {
	return test(t.topic) || slices.ContainsFunc(n.patternsOf(t), test)
}

// matchPatterns adds the patterns' subscriptions to a route that has the topic's own.
func (n *Namespace) matchPatterns(t *Target, patterns []*topic.Topic, from *jms.Origin, r *route) {
	own := r.copies() + len(n.copies)
	r.durable, r.transient = slices.Clip(r.durable), slices.Clip(r.transient)
	for _, pattern := range patterns {
		durable, transient, copies := pattern.Match(&n.arrival, from, n.copies)
		r.durable, r.transient, n.copies = join(r.durable, durable), join(r.transient, transient), copies
	}
	if r.copies()+len(n.copies) == own {
		return
	}
	if to := n.arrival.View.ToTopic(t.Address.Name); to != nil {
		r.addressed = message.MergeChanges(r.parcel.Changes, to)
	}
}

// join copies only if both have something, and never writes to a topic's own slice.
func join(all, more []*queue.Queue) []*queue.Queue {
	if len(all) == 0 {
		return slices.Clip(more)
	}
	return append(all, more...)
}

// parcelFor returns the message as one of the route's queues gets it. It may use room for that.
func (r *route) parcelFor(t *Target, q *queue.Queue, room *queue.Parcel) *queue.Parcel {
	if r.addressed == nil || entityOf(q).parent == (*entity)(t) {
		return &r.parcel
	}
	*room = r.parcel
	room.Changes = r.addressed
	return room
}
