package namespace_test

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// The reference model: what a queue must do, written with no thought for speed.

type modelQueue struct {
	address     jms.Address
	settings    jms.Settings
	deadLetters *modelQueue
	messages    []*modelMessage
}

type modelMessage struct {
	id                   int
	priority             uint8
	expires              jms.Time
	deliveries, failures uint16
	lock                 *modelLock
	refusedBy            []*modelConsumer
	// seq is read from the real queue, since the order of dead letters that
	// fall due at once is its own affair.
	seq uint64
}

type modelLock struct {
	token    jms.LockToken
	until    jms.Time
	consumer *modelConsumer
	message  *modelMessage
}

type modelConsumer struct {
	real     *queue.Consumer
	queue    *modelQueue
	options  jms.ConsumerOptions
	count    uint32
	credit   uint32
	draining bool
	closed   bool
	locks    []*modelLock // all that it was ever given
}

func (*modelConsumer) Dealt(int) {}

func (l *modelLock) inForce(now jms.Time) bool { return l.message.lock == l && !l.until.Due(now) }

// next returns the message that a consumer must get next.
func (c *modelConsumer) next() (best *modelMessage) {
	for _, m := range c.queue.messages {
		if m.lock != nil || slices.Contains(m.refusedBy, c) {
			continue
		}
		if best == nil || m.priority > best.priority || (m.priority == best.priority && m.seq < best.seq) {
			best = m
		}
	}
	return best
}

func (c *modelConsumer) close(how jms.Ending, now jms.Time) {
	c.closed, c.credit, c.draining = true, 0, false
	oldest := true
	for _, l := range c.locks {
		if l.message.lock == l && (!c.options.KeepLocks || l.until == 0) {
			c.queue.giveBack(l.message, how != jms.Clean, how == jms.Lost && oldest, now)
			oldest = false
		}
	}
}

func (l *modelLock) settle(outcome jms.Outcome, now jms.Time) {
	q, m := l.consumer.queue, l.message
	switch {
	case outcome.Action == jms.Complete:
		q.remove(m)
	case outcome.Action == jms.DeadLetter && q.deadLetters != nil:
		q.deadLetter(m)
	default:
		if outcome.UndeliverableHere || outcome.Action == jms.DeadLetter {
			m.refusedBy = append(m.refusedBy, l.consumer)
		}
		q.giveBack(m, outcome.Action == jms.Abandon, outcome.Action == jms.Abandon, now)
	}
}

func (q *modelQueue) giveBack(m *modelMessage, seen, failed bool, now jms.Time) {
	m.lock = nil
	if seen {
		m.deliveries++
	}
	if failed {
		m.failures++
	}
	switch {
	case failed && m.failures >= q.settings.MaxDeliveries && q.deadLetters != nil:
		q.deadLetter(m)
	case !m.expires.Due(now):
	case q.settings.Expired == jms.DeadLetterExpired:
		q.deadLetter(m)
	default:
		q.remove(m)
	}
}

func (q *modelQueue) passTime(now jms.Time) {
	for _, m := range slices.Clone(q.messages) {
		if m.lock == nil {
			q.giveBack(m, false, false, now)
		} else if m.lock.until.Due(now) {
			q.giveBack(m, true, true, now)
		}
	}
}

func (q *modelQueue) remove(m *modelMessage) {
	m.lock = nil
	q.messages = slices.DeleteFunc(q.messages, func(other *modelMessage) bool { return other == m })
}

func (q *modelQueue) deadLetter(m *modelMessage) {
	q.remove(m)
	q.deadLetters.messages = append(q.deadLetters.messages, &modelMessage{id: m.id, priority: m.priority, deliveries: m.deliveries})
}
