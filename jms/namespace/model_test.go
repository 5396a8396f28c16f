package namespace_test

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// The reference model: what a queue must do, written with no thought for speed.

// selectors has each one that the test uses, with its meaning.
var selectors = map[string]func(*modelMessage) bool{
	"":                       func(*modelMessage) bool { return true },
	"colour = 'red'":         func(m *modelMessage) bool { return m.colour == "red" },
	"JMSXDeliveryCount > 1":  func(m *modelMessage) bool { return m.deliveries > 0 },
	"JMSCorrelationID = 'x'": func(m *modelMessage) bool { return m.correlation == "x" },
	"JMSCorrelationID = 'y' AND colour <> 'red'": func(m *modelMessage) bool { return m.correlation == "y" && m.colour != "red" },
}

type modelQueue struct {
	address     jms.Address
	settings    jms.Settings
	deadLetters *modelQueue
	messages    []*modelMessage
	consumers   []*modelConsumer
	pins        map[string]*modelConsumer // by group
	// admits is a subscription's selector.
	admits   func(*modelMessage) bool
	counters jms.Counters
}

type modelMessage struct {
	// justDied marks a dead letter that this run makes, perhaps after its queue has been run.
	justDied                       bool
	id                             int
	priority                       uint8
	arrived, expires, due          jms.Time
	correlation, group, colour     string
	deliveries, failures           uint16
	lock                           *modelLock
	refusedBy, shownTo, releasedBy []*modelConsumer
	// disturbed says that it was not ready at some time, so a browser may have missed it.
	disturbed bool
	// seq is read from the real queue, since the order of dead letters that
	// fall due at once is its own affair.
	seq uint64
}

type modelLock struct {
	token    jms.LockToken
	until    jms.Time
	consumer *modelConsumer
	message  *modelMessage
	enlisted bool
}

type modelConsumer struct {
	real       *queue.Consumer
	queue      *modelQueue
	options    jms.ConsumerOptions
	count      uint32
	credit     uint32
	draining   bool
	closed     bool
	transacted bool
	locks      []*modelLock // all that it was ever given
}

func (*modelConsumer) Dealt(int) {}

func (l *modelLock) inForce(now jms.Time) bool { return l.message.lock == l && !l.until.Due(now) }

// takes reports whether a consumer may be given a message now.
func (c *modelConsumer) takes(m *modelMessage, now jms.Time) bool {
	q := c.queue
	switch {
	case m.lock != nil || m.due > now || !selectors[c.options.Selector](m):
		return false
	case c.options.Browse:
		return !slices.Contains(m.shownTo, c)
	case slices.Contains(m.refusedBy, c):
		return false
	case q.settings.ExclusiveConsumer:
		return c == q.consumers[slices.IndexFunc(q.consumers, func(c *modelConsumer) bool { return !c.gone() && !c.options.Browse })]
	}
	holder := q.pins[m.group]
	if i := slices.IndexFunc(q.consumers, func(c *modelConsumer) bool { return c.options.Exclusive && !c.gone() && !c.options.Browse }); i >= 0 {
		return c == q.consumers[i] && (m.group == "" || holder == nil || holder == c || !holder.holds())
	}
	return m.group == "" || holder == nil || holder.gone() || holder == c
}

func (c *modelConsumer) gone() bool { return c.closed && !c.holds() }

func (c *modelConsumer) holds() bool {
	return slices.ContainsFunc(c.locks, func(l *modelLock) bool { return l.message.lock == l })
}

// next returns the message that a consumer must get next.
func (c *modelConsumer) next(now jms.Time) (best *modelMessage) {
	for _, m := range c.queue.messages {
		if !c.takes(m, now) || (c.options.Browse && m.disturbed) {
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
		if l.message.lock == l && (!c.options.KeepLocks || l.until == 0) && (!l.enlisted || how != jms.Clean) {
			c.queue.giveBack(l.message, how != jms.Clean, how == jms.Lost && oldest, now)
			oldest = false
		}
	}
}

func (l *modelLock) settle(outcome jms.Outcome, now jms.Time) {
	q, m := l.consumer.queue, l.message
	switch {
	case outcome.Action == jms.Complete:
		q.counters.Completed++
		q.remove(m)
	case outcome.Action == jms.DeadLetter && q.deadLetters != nil:
		q.deadLetter(m)
	case outcome.Action == jms.Release && !outcome.UndeliverableHere:
		l.release(now)
	default:
		if outcome.UndeliverableHere || outcome.Action == jms.DeadLetter {
			m.refusedBy = append(m.refusedBy, l.consumer)
		}
		q.giveBack(m, outcome.Action == jms.Abandon, outcome.Action == jms.Abandon, now)
	}
}

func (l *modelLock) release(now jms.Time) {
	c, m := l.consumer, l.message
	earlier := 0
	if c.options.ReleasesOnFailure && !c.transacted && !c.closed {
		earlier = len(slices.DeleteFunc(slices.Clone(m.releasedBy), func(other *modelConsumer) bool { return other != c }))
		m.releasedBy = append(m.releasedBy, c)
	}
	if earlier == 1 {
		m.deliveries, m.failures = m.deliveries+1, m.failures+1
	}
	c.queue.giveBack(m, earlier > 0, earlier > 0, now)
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
		if delay := q.settings.RedeliveryDelay; failed && delay > 0 {
			m.due = now.Add(min(delay<<(m.failures-1), 10*delay))
		}
	case q.settings.Expired == jms.DeadLetterExpired:
		q.counters.Expired++
		q.deadLetter(m)
	default:
		q.counters.Expired++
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
	q.counters.DeadLettered++
	q.remove(m)
	q.deadLetters.messages = append(q.deadLetters.messages, &modelMessage{
		id: m.id, priority: m.priority, deliveries: m.deliveries, correlation: m.correlation, group: m.group, colour: m.colour,
		disturbed: true, // it keeps its number, so it may land behind a browser
		justDied:  true,
	})
}

// figures returns those of a queue that has a dead-letter queue, without the bytes.
func (q *modelQueue) figures(now jms.Time) (f jms.Figures, oldest jms.Time) {
	f.Counters, f.Depth.DeadLetters = q.counters, len(q.deadLetters.messages)
	for _, m := range q.messages {
		switch {
		case m.lock != nil:
			f.Depth.Locked++
		case m.due > now:
			f.Depth.Scheduled++
		default:
			f.Depth.Ready++
		}
		if m.failures > 0 && q.settings.RedeliveryDelay > 0 {
			oldest = jms.Earlier(oldest, m.arrived)
		} else if m.due <= now {
			oldest = jms.Earlier(oldest, m.due)
		}
	}
	for _, c := range q.consumers {
		if !c.closed && !c.options.Browse {
			f.Consumers++
		}
	}
	return f, oldest
}
