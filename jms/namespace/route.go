package namespace

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/dedup"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
	"jetbus/jms/rule"
	"jetbus/jms/topic"
)

// MaxCopies limits the entries that one group makes, over all its subscriptions.
const MaxCopies = 2_000_000

// reasonFilter is how Azure Service Bus explains a rule that failed.
const reasonFilter = "FilterException"

// route is a message and the queues that it goes to. It is worked out before
// anything is changed, so that a group can still be refused whole.
type route struct {
	parcel             queue.Parcel
	durable, transient []*queue.Queue
	// ruled has the copies for subscriptions with rules, which are all durable.
	ruled []topic.Copy
	// addressed, unless nil, is the parcel's changes for a subscription to a pattern, whose consumer needs the topic's name.
	addressed jms.Changes
	// sequence is the message's number in a topic with rules, which can read it.
	sequence uint64
	// window is nil unless the message has a duplicate id.
	window *dedup.Window
	digest dedup.Digest
}

// viewOf returns a view that is good until the next call.
func (n *Namespace) viewOf(m *message.Message, changes jms.Changes) *message.View {
	if len(changes) == 0 {
		n.view = m.View()
	} else {
		n.view = message.ViewOf(m.Encoded(), changes, 0)
	}
	return &n.view
}

// match sets the route's queues. So many messages of its group come before it.
func (n *Namespace) match(t *Target, m *message.Message, from *jms.Origin, before int, r *route) {
	switch {
	case t.topic != nil && !r.parcel.Entry.Is(op.Scheduled):
		n.matchTopic(t, m, from, before, r)
		n.spare(r)
		r.ruled = slices.DeleteFunc(r.ruled, isSkipped)
	case t.id != 0:
		r.durable = t.alone[:]
	default:
		r.transient = t.alone[:]
	}
}

// matchTopic is the part of that which only reads the subscriptions.
func (n *Namespace) matchTopic(t *Target, m *message.Message, from *jms.Origin, before int, r *route) {
	patterns := n.patternsOf(t)
	if t.topic.HasRules() || slices.ContainsFunc(patterns, (*topic.Topic).HasRules) {
		r.sequence = t.queue.Newest() + 1 + uint64(before)
	}
	if t.topic.Selective() || len(patterns) > 0 {
		n.setArrival(m, r)
	}
	earlier := len(n.copies)
	r.durable, r.transient, n.copies = t.topic.Match(&n.arrival, from, n.copies)
	if len(patterns) > 0 {
		n.matchPatterns(t, patterns, from, r)
	}
	r.ruled = n.copies[earlier:]
}

func (n *Namespace) setArrival(m *message.Message, r *route) {
	p := &r.parcel
	n.arrival = rule.Arrival{
		View: n.viewOf(m, p.Changes), Enqueued: p.Entry.Enqueued, Due: p.Due, Expires: p.Entry.Expires,
		Sequence: r.sequence, Size: len(p.Encoded),
	}
}

// isSkipped reports whether a copy stands for a failed rule that its subscription does not want to hear of.
func isSkipped(c topic.Copy) bool { return c.Err != nil && c.To.Settings().SkipFilterErrors }

// releaseRoutes lets go of the messages, and of the room that a large group took.
func (n *Namespace) releaseRoutes(routes []route) {
	clear(routes)
	clear(n.copies)
	if n.routes[0], n.copies = (route{}), n.copies[:0]; cap(n.copies) > 1<<12 {
		n.copies = nil
	}
	n.view = message.View{}
}

func (r *route) copies() int { return len(r.durable) + len(r.transient) + len(r.ruled) }

func (r *route) each(visit func(*queue.Queue)) {
	for _, queues := range [...][]*queue.Queue{r.durable, r.transient} {
		for _, q := range queues {
			visit(q)
		}
	}
	for i := range r.ruled {
		visit(r.ruled[i].To)
	}
}

func (r *route) checkExcess() (err error) {
	r.each(func(q *queue.Queue) {
		if err == nil {
			err = checkExcess(q)
		}
	})
	return err
}

// add counts what a route takes, if so many bytes of its body are new to the durable store.
func (needs *room) add(r *route, body int) {
	if copies := len(r.durable) + len(r.ruled); copies > 0 {
		needs.durable += body + copies*(queue.EntryWeight+max(len(r.parcel.Changes), len(r.addressed)))
	}
	for i := range r.ruled {
		needs.durable += len(r.ruled[i].Changes)
	}
	if len(r.transient) > 0 {
		needs.transient += len(r.parcel.Encoded) + len(r.transient)*queue.EntryWeight
	}
}

// deliver enqueues a message whose body the durable store has, if it needs it.
// The transient one is given it here, under an id that it does not have yet.
func (n *Namespace) deliver(t *Target, r *route, transient op.BodyID) {
	p := &r.parcel
	if t.used = n.now; r.window != nil {
		r.window.Remember(r.digest, p.Entry.Enqueued.Add(n.duplicateWindow(t)))
	}
	if r.sequence != 0 {
		t.queue.UseUpTo(r.sequence)
	}
	var room queue.Parcel
	for _, q := range r.durable {
		q.Enqueue(r.parcelFor(t, q, &room))
	}
	for i := range r.ruled {
		enqueueCopy(t, *r.parcelFor(t, r.ruled[i].To, &room), &r.ruled[i])
	}
	if p.Entry.Body = transient; len(r.transient) > 0 {
		n.Output.Record(&n.Output.Transient, op.Op{Kind: op.Body, Entry: p.Entry, Data: p.Encoded})
	}
	for _, q := range r.transient {
		q.Enqueue(r.parcelFor(t, q, &room))
	}
	if t.topic != nil && !p.Entry.Is(op.Scheduled) {
		t.countPublished(r.copies())
		r.each(func(q *queue.Queue) { entityOf(q).parent.topic.Measure(q) })
	}
}

func enqueueCopy(t *Target, p queue.Parcel, c *topic.Copy) {
	if c.Err != nil {
		c.To.Reject(&p, queue.Cause{Reason: reasonFilter, Description: c.Err.Error()})
		return
	}
	applyAction(t, &p, c)
	c.To.Enqueue(&p)
}

func applyAction(t *Target, p *queue.Parcel, c *topic.Copy) {
	if len(c.Changes) > 0 {
		p.Changes, p.Due, p.Entry.Expires = message.MergeChanges(p.Changes, c.Changes), max(c.Due, p.Entry.Enqueued), c.Expires
		view := message.ViewOf(p.Encoded, p.Changes, 0)
		p.Entry.SetKeys(view.Keys())
		t.limitLife(p)
	}
}
