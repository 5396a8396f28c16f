package topic

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

// Filter decides what enters a subscription. The zero Filter lets in everything.
type Filter struct {
	Selector *selector.Selector
	// Except keeps out what is sent on its connection, or under its client id,
	// whichever of the two is set.
	Except jms.Origin
	// Closed keeps out everything.
	Closed bool
}

func (f *Filter) passes(view *message.View, from *jms.Origin) bool {
	return !f.Closed && !f.isLocal(from) && f.Selector.Matches(view)
}

func (f *Filter) isLocal(from *jms.Origin) bool {
	return (f.Except.Connection != 0 && f.Except.Connection == from.Connection) ||
		(f.Except.ClientID != "" && f.Except.ClientID == from.ClientID)
}

// subscriptions is those of a topic that are matched alike, in no order.
type subscriptions struct {
	queues   []*queue.Queue
	filters  []Filter // beside queues
	filtered int      // how many of them are not zero
	places   map[*queue.Queue]int
}

func (s *subscriptions) add(q *queue.Queue, f Filter) {
	if s.places == nil {
		s.places = map[*queue.Queue]int{}
	}
	s.places[q] = len(s.queues)
	s.queues, s.filters = append(s.queues, q), append(s.filters, f)
	if f != (Filter{}) {
		s.filtered++
	}
}

func (s *subscriptions) has(q *queue.Queue) bool {
	_, ok := s.places[q]
	return ok
}

func (s *subscriptions) remove(q *queue.Queue) {
	i, last := s.places[q], len(s.queues)-1
	if s.filters[i] != (Filter{}) {
		s.filtered--
	}
	s.places[s.queues[last]] = i
	delete(s.places, q)
	s.queues[i], s.queues[last] = s.queues[last], nil
	s.filters[i], s.filters[last] = s.filters[last], Filter{}
	s.queues, s.filters = s.queues[:last], s.filters[:last]
}

func (s *subscriptions) match(view *message.View, from *jms.Origin) (matched []*queue.Queue) {
	if s.filtered == 0 {
		return s.queues
	}
	for i := range s.filters {
		if s.filters[i].passes(view, from) {
			matched = append(matched, s.queues[i])
		}
	}
	return matched
}
