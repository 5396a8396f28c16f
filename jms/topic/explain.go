package topic

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/queue"
)

// Miss says why a subscription's [Filter] keeps a message out, or returns "".
func (t *Topic) Miss(q *queue.Queue, view *message.View, from *jms.Origin) string {
	list := t.listOf(q)
	switch f := &list.filters[list.places[q]]; {
	case f.Closed:
		return "the subscription is disabled for sending"
	case f.isLocal(from):
		return "the subscription is no-local, and the message comes from its own client"
	default:
		return f.Selector.Miss(view)
	}
}
