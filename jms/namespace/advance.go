package namespace

import (
	"time"

	"jetbus/jms/queue"
)

// Advance has time pass without moving the clock: every time that the namespace
// keeps moves back. Clients and bridges thus share one clock with it as before, and
// no time is converted on its way in or out. Nothing is recorded, so a restart would undo it.
func (n *Namespace) Advance(by time.Duration) {
	for _, e := range n.all() {
		e.used.Advance(by)
		for _, q := range e.queues() {
			q.Advance(by)
		}
	}
	n.duplicates.Advance(by)
	n.temporaryDuplicates.Advance(by)
}

// AwaitForwards asks for the bodies that forwarding waits for, when the namespace is not [Namespace.Busy].
func (n *Namespace) AwaitForwards(f *queue.Fetch) {
	for _, e := range n.all() {
		for _, q := range e.queues() {
			q.AwaitForward(f)
		}
	}
}

// all returns the entities that are in service, stored or not.
func (n *Namespace) all() (all []*entity) {
	for _, e := range n.byAddress {
		all = append(all, e)
	}
	for _, e := range n.nonDurable.From(0) {
		all = append(all, *e)
	}
	return all
}
