package namespace

import (
	"jetbus/jms"
	"jetbus/jms/queue"
)

const (
	// IndexWeight is about the memory of a stored message that waits.
	IndexWeight = 70
	// ShortQueue is how many messages a queue may hold out of the reserve.
	ShortQueue = 1000
)

// checkBacklog bounds the index. Past the limit an eighth more is reserved for queues whose consumers keep up, so
// that one flood does not stop all work. A group that completes as many messages as it adds always passes.
func (n *Namespace) checkBacklog(routes []route, settlements []Settlement) error {
	limit, waiting := n.cfg.MaxBacklog, n.Output.Durable.Entries
	if limit == 0 || waiting < limit {
		return nil
	}
	growth, deep := 0, false
	for i := range routes {
		routes[i].each(func(q *queue.Queue) {
			if q.ID != 0 {
				growth, deep = growth+1, deep || q.Len() >= ShortQueue
			}
		})
	}
	for _, s := range settlements {
		if s.Outcome.Action == jms.Complete && s.Queue.ID != 0 && !s.moot() {
			growth--
		}
	}
	if growth <= 0 || !deep && waiting+growth <= limit+limit/8 {
		return nil
	}
	return jms.Errorf(jms.LimitExceeded, "%d messages are waiting, and the memory for their index is for %d: consume or purge some, "+
		"or raise the broker's --memory, or its memory cap if it has one", waiting, limit)
}
