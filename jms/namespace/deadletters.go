package namespace

import (
	"jetbus/jms"
	"jetbus/jms/queue"
)

// deadLettersOf returns an entity's dead-letter queue, or nil if it can have none.
// That is made when it is first needed, so that an idle queue takes half the memory.
func (n *Namespace) deadLettersOf(e *entity) *entity {
	if e == nil || e.queue == nil || !e.queue.KeepsDeadLetters {
		return nil
	}
	if e.queue.DeadLetters == nil {
		deadLetters := &entity{id: e.id + 1}
		n.byID.Put(uint64(deadLetters.id), deadLetters)
		n.addQueue(deadLetters)
		e.queue.DeadLetters = deadLetters.queue
		n.configureDeadLetters(e)
	}
	return entityOf(e.queue.DeadLetters)
}

func (n neighbours) DeadLetterQueue(of *queue.Queue) *queue.Queue {
	return n.deadLettersOf(entityOf(of)).queue
}

func (n *Namespace) configureDeadLetters(e *entity) {
	if deadLetters, s := e.queue.DeadLetters, e.queue.Settings(); deadLetters != nil {
		deadLetters.Configure(jms.Settings{LockDuration: s.LockDuration, Express: s.Express})
		n.routeDeadLetters(e)
	}
}

// ownerOf returns the queue or subscription of a dead-letter queue, or else e.
func (n *Namespace) ownerOf(e *entity) *entity {
	if e != nil && e.id&1 == 1 {
		return n.entity(e.id - 1)
	}
	return e
}
