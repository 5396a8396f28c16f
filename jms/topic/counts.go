package topic

import "jetbus/jms/queue"

// Durable counts the stored subscriptions: those that have only the default rule, and the others.
func (t *Topic) Durable() (unruled, ruled int) { return len(t.durable.queues), len(t.ruled.queues) }

// NonDurable returns the other subscriptions, in a slice that is good until the next change.
func (t *Topic) NonDurable() []*queue.Queue { return t.nonDurable.queues }

// FullSubscriptions returns how many are at their maximum size, and one of them.
func (t *Topic) FullSubscriptions() (count int, one *queue.Queue) {
	for q := range t.full {
		return len(t.full), q
	}
	return 0, nil
}
