package namespace

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// timer wakes an entity, unless it was set again since.
type timer struct {
	entity     *entity
	generation uint64
}

func (t timer) pending() bool { return t.entity.generation == t.generation }

// Tick begins one of the owner's turns, before its commands. It stores the express messages that are due.
func (n *Namespace) Tick(now jms.Time) {
	n.now = now
	n.Output.Age(now, n.cfg.MaxHeld)
}

// StoreExpress stores all express messages, as a clean stop must.
func (n *Namespace) StoreExpress() { n.Output.Age(n.now, 0) }

// Run does a bounded share of the work that commands and the time have made
// due. While [Namespace.Busy], there is more.
func (n *Namespace) Run(now jms.Time) {
	for n.timers.Earliest().Due(now) {
		if t := n.timers.Pop(); t.pending() {
			t.entity.wake = 0
			t.entity.queue.Touch()
		}
	}
	n.duplicates.Expire(now)
	n.temporaryDuplicates.Expire(now)
	// Queues that are touched from here on are run the next time, by when the
	// stores have the operations that touched them.
	count := len(n.Output.Touched)
	for i := range count {
		n.run(n.Output.Touched[i], now)
	}
	n.Output.Touched = slices.Delete(n.Output.Touched, 0, count)
	n.timers.Prune(2*len(n.byAddress)+n.nonDurable.Len(), timer.pending)
}

func (n *Namespace) run(q *queue.Queue, now jms.Time) {
	e := entityOf(q)
	if e.Deleted {
		n.purge(q)
		return
	}
	if inUse(q) {
		n.use(e) // the run may end that, and idleness counts from then
	}
	q.Run(now)
	if owner := n.ownerOf(e); owner.parent != nil {
		owner.parent.topic.Measure(owner.queue)
	}
	wake := q.Deadline()
	if e.ousted {
		n.delete(e, errOusted, now)
		return
	}
	if e.isNonDurableSubscription() {
		giveUp := e.parent.topic.Review(q, n.cfg.SubscriberBacklog, now)
		if giveUp.Due(now) {
			n.evict(e, now)
			return
		}
		wake = jms.Earlier(wake, giveUp)
	}
	if e.Settings.AutoDeleteOnIdle > 0 {
		idle := n.idleDeadline(e, now)
		if idle.Due(now) {
			n.delete(e, jms.Errorf(jms.NotFound, "%s %q was deleted for being idle", noun(e.Address), e.Address), now)
			return
		}
		wake = jms.Earlier(wake, idle)
	}
	n.setTimer(e, wake)
}

// setTimer leaves a timer that is too early: that costs one idle run, where
// moving it would cost a push for each message.
func (n *Namespace) setTimer(e *entity, wake jms.Time) {
	if jms.Earlier(e.wake, wake) != e.wake {
		e.wake, e.generation = wake, e.generation+1
		n.timers.Push(wake, timer{e, e.generation})
	}
}

// Busy reports whether [Namespace.Run] has work to do now.
func (n *Namespace) Busy() bool { return len(n.Output.Touched) > 0 }

// Deadline returns when [Namespace.Run] next has work to do, or zero.
func (n *Namespace) Deadline() jms.Time {
	duplicates := jms.Earlier(n.duplicates.Deadline(), n.temporaryDuplicates.Deadline())
	return jms.Earlier(duplicates, jms.Earlier(n.timers.Earliest(), n.Output.AgeDeadline()))
}
