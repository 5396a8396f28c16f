package namespace

import (
	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// delete takes an entity out of service at once, and closes its consumers for
// the given reason. Its messages go in steps, so that a backlog holds up nobody;
// a restart goes on from where that had got.
func (n *Namespace) delete(e *entity, why error, now jms.Time) {
	if e.topic != nil {
		for _, sub := range e.subscriptions() {
			n.delete(sub, why, now)
		}
	}
	if e.parent != nil {
		if n.busy(e) {
			n.use(e.parent)
		}
		n.detach(e)
	}
	n.unregister(e)
	for _, q := range e.queues() {
		q.Evict(why, now)
	}
	e.retire()
	if e.id != 0 {
		n.define(e)
	}
}

// unregister frees an entity's address, if it has that.
func (n *Namespace) unregister(e *entity) {
	if n.byAddress[e.Address] == e {
		delete(n.byAddress, e.Address)
		n.names.remove(e)
		n.countForwards(e, -1)
	}
}

// queues returns the entity's queue and dead-letter queue, as far as it has them.
func (e *entity) queues() []*queue.Queue {
	switch {
	case e.queue == nil:
		return nil
	case e.queue.DeadLetters == nil:
		return []*queue.Queue{e.queue}
	}
	return []*queue.Queue{e.queue, e.queue.DeadLetters}
}

// retire has an entity's queues purged, and no longer run.
func (e *entity) retire() {
	e.Deleted = true
	for _, q := range e.queues() {
		owner := entityOf(q)
		owner.Deleted, owner.generation = true, owner.generation+1
		q.Touch()
	}
}

// purge takes a step in emptying a deleted queue. With the last, the entity goes.
func (n *Namespace) purge(q *queue.Queue) {
	if !q.Purge() || q.ID == 0 {
		return
	}
	if e := n.entity(q.ID &^ 1); e != nil && e.queue.Empty() && (e.queue.DeadLetters == nil || e.queue.DeadLetters.Empty()) {
		o := op.Op{Kind: op.Delete, Entity: e.id}
		n.Apply(&o)
		n.Output.Record(&n.Output.Durable, o)
	}
}
