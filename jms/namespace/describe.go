package namespace

import (
	"jetbus/jms"
	"jetbus/jms/queue"
)

// Describe returns a queue, a topic or a subscription as it is now, without its notices. That is no use of it.
func (n *Namespace) Describe(a jms.Address) (jms.Description, error) {
	e, err := n.stored(a)
	if err != nil {
		return jms.Description{}, err
	}
	return n.describe(e), nil
}

func (n *Namespace) describe(e *entity) jms.Description {
	r := e.reading()
	d := jms.Description{
		Address: e.Address, Settings: e.Settings, Effective: n.settingsOf(e),
		Created: e.Created, Updated: e.Updated, Accessed: e.used, Bytes: r.Depth.Bytes,
		Active: r.Depth.Ready + r.Depth.Locked + r.Depth.Deferred, Locked: r.Depth.Locked, Deferred: r.Depth.Deferred,
		Scheduled: r.Depth.Scheduled, DeadLetters: r.Depth.DeadLetters,
		Consumers: r.Consumers, Oldest: r.Oldest, Counters: r.Counters,
	}
	if e.topic == nil {
		return d
	}
	unruled, ruled := e.topic.Durable()
	d.Subscriptions, d.Bytes = unruled+ruled, d.Bytes+e.topic.Bytes
	d.SQLFilters, d.CorrelationFilters = e.topic.Rules.Counts()
	d.SQLFilters += unruled // the default rules
	for _, q := range e.topic.NonDurable() {
		if !isExpendable(q) {
			d.Consumers += q.Consumers()
		}
	}
	return d
}

func (e *entity) reading() jms.Reading {
	r := jms.Reading{ID: uint32(e.id), Address: e.Address}
	if e.queue != nil {
		r.Figures, r.Oldest = e.queue.Figures(), e.queue.Oldest()
	}
	return r
}

// Grew keeps a topic's size, so that describing it visits none of its subscriptions.
func (n neighbours) Grew(q *queue.Queue, bytes int64) {
	if e := n.ownerOf(entityOf(q)); q.ID != 0 && e != nil && e.parent != nil {
		e.parent.topic.Bytes += bytes
	}
}

func (t *Target) countPublished(copies int) {
	if t.queue != nil {
		t.queue.CountPublished(copies)
	}
}

// Survey reads some of the stored entities whose ids are above after, and reports whether more follow.
func (n *Namespace) Survey(after uint32) (readings []jms.Reading, more bool) {
	readings = make([]jms.Reading, 0, min(n.byID.Len(), jms.MaxPage))
	for _, slot := range n.byID.From(uint64(after) + 1) {
		switch e := *slot; {
		case e.Deleted || e.Address.Kind == jms.AnyKind: // the latter is a dead-letter queue or a template
		case len(readings) == jms.MaxPage:
			return readings, true
		default:
			readings = append(readings, e.reading())
		}
	}
	return readings, false
}

// Overview returns what the namespace knows of its own. It visits no entity.
func (n *Namespace) Overview() jms.Overview {
	out := &n.Output
	return jms.Overview{
		Now: n.now, Queues: n.names.queues.count, Topics: n.names.topics.count, Subscriptions: n.names.subscriptions.count,
		Figures: out.Durable.Totals.Plus(out.Transient.Totals), Temporary: out.Transient.Totals,
	}
}

// Source returns what a consumer reads, and whether that is the broker's own, and so in no list.
// For a non-durable subscription it is the topic or pattern.
func (n *Namespace) Source(c *queue.Consumer) (a jms.Address, unlisted bool) {
	e := entityOf(c.Queue())
	if e == &n.transferred {
		return a, true
	}
	owner := n.ownerOf(e)
	a = owner.Address
	a.DeadLetter = owner != e
	return a, e.expendable
}
