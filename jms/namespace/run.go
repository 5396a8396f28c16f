package namespace

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// Run does a bounded share of the work that commands and the time have made
// due. While [Namespace.Busy], there is more.
func (n *Namespace) Run(now jms.Time) {
	for at := n.timers.Earliest(); at.Due(now); at = n.timers.Earliest() {
		if e := n.timers.Pop(); e.wake == at {
			e.wake = 0
			e.queue.Touch()
		}
	}
	// Queues that are touched from here on are run the next time, by when the
	// stores have the operations that touched them.
	count := len(n.Output.Touched)
	for i := range count {
		n.run(n.Output.Touched[i], now)
	}
	n.Output.Touched = slices.Delete(n.Output.Touched, 0, count)
	n.timers.Prune(n.byID.Len()+n.nonDurable, func(e *entity) bool { return e.wake != 0 })
}

func (n *Namespace) run(q *queue.Queue, now jms.Time) {
	q.Run(now)
	e := q.Owner.(*entity)
	wake := q.Deadline()
	if e.subscriber != nil {
		giveUp := e.topic.Review(q, n.cfg.SubscriberBacklog, now)
		if giveUp.Due(now) {
			n.evict(e, now)
			return
		}
		wake = jms.Earlier(wake, giveUp)
	}
	// A timer that is set too early stays: it costs one idle run, where moving
	// it would cost a push for each message.
	if jms.Earlier(e.wake, wake) != e.wake {
		e.wake = wake
		n.timers.Push(wake, e)
	}
}

// Busy reports whether [Namespace.Run] has work to do now.
func (n *Namespace) Busy() bool { return len(n.Output.Touched) > 0 }

// Deadline returns when [Namespace.Run] next has work to do, or zero.
func (n *Namespace) Deadline() jms.Time { return n.timers.Earliest() }
