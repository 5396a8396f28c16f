package namespace

import (
	"fmt"
	"math"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// Work is one step of what an operator does to many messages. If its Fetch
// lacks a body afterwards, it has done nothing.
type Work struct {
	queue.Search
	Address jms.Address
	// Cursor is that of the step before.
	Cursor string
}

// cursor is where a work goes on. Its bounds are those of the first step, so
// that messages which arrive or come back meanwhile do not make it endless.
type cursor struct {
	began jms.Time
	// queue is the one to go on with. Its range is not fixed yet if last is zero.
	queue      op.EntityID
	next, last uint64
}

const cursorFormat = "%x-%x-%x-%x"

func (c cursor) String() string { return fmt.Sprintf(cursorFormat, c.began, c.queue, c.next, c.last) }

func parseCursor(text string) (c cursor, err error) {
	if _, err = fmt.Sscanf(text, cursorFormat, &c.began, &c.queue, &c.next, &c.last); err != nil || c.String() != text {
		return c, jms.Errorf(jms.Invalid, "%.100q is no cursor: give that of the last answer, or none to begin", text)
	}
	return c, nil
}

// holder finds the entity that has the messages at an address. That is no use of it.
func (n *Namespace) holder(a jms.Address) (*entity, error) {
	owner := a
	owner.DeadLetter, owner.Transfer = false, false
	if isPattern(owner) {
		return nil, errPattern(owner)
	}
	if err := checkManageable(owner); err != nil {
		return nil, err
	}
	return n.find(a, false)
}

// Browse shows up to count messages from a sequence number on, and returns the
// one to go on from, or zero. A topic shows what is scheduled on it.
func (n *Namespace) Browse(a jms.Address, s *queue.Search, from uint64, count int) (shown []jms.Shown, next uint64, err error) {
	e, err := n.holder(a)
	if err != nil {
		return nil, 0, err
	}
	shown, next = s.Find(e.queue, from, math.MaxUint64, count)
	return shown, next, nil
}

// Purge removes messages. On a topic it removes those that are scheduled there, and those of its durable subscriptions.
func (n *Namespace) Purge(w *Work) (jms.Progress, error) {
	e, err := n.holder(w.Address)
	if err != nil {
		return jms.Progress{}, err
	}
	if e.topic != nil && w.Sequences != nil {
		return jms.Progress{}, jms.Errorf(jms.Invalid, "each subscription of topic %q has its own sequence numbers: name one, or use a selector", e.Address)
	}
	return n.step(w, e, func(q *queue.Queue, m *jms.Shown) error {
		q.Discard(m.Sequence)
		return nil
	})
}

// DeadLetter moves messages of a queue or subscription to where its dead letters go.
func (n *Namespace) DeadLetter(w *Work, cause queue.Cause) (jms.Progress, error) {
	e, err := n.holder(w.Address)
	switch {
	case err != nil:
		return jms.Progress{}, err
	case e.topic != nil:
		return jms.Progress{}, errTopicsMessages(e)
	case !e.queue.KeepsDeadLetters:
		return jms.Progress{}, jms.Errorf(jms.NotAllowed, "the messages of %q are dead letters already", w.Address)
	}
	// Each message gets a copy of the cause.
	w.Steps /= 1 + (len(cause.Reason)+len(cause.Description))/1024
	w.Steps = max(w.Steps, 1)
	return n.step(w, e, func(q *queue.Queue, m *jms.Shown) error {
		q.SetAside(m.Sequence, cause, n.now)
		return nil
	})
}

func errTopicsMessages(e *entity) error {
	return jms.Errorf(jms.NotAllowed, "%q is a topic, whose messages are in its subscriptions: name one of those", e.Address)
}

// step does something to the next messages of a work, unless they are locked. One for which that fails stays as it is.
func (n *Namespace) step(w *Work, e *entity, do func(*queue.Queue, *jms.Shown) error) (p jms.Progress, err error) {
	c := cursor{began: n.now, queue: e.id}
	if w.Cursor != "" {
		if c, err = parseCursor(w.Cursor); err != nil {
			return p, err
		}
	}
	if c.queue < e.id || (c.queue > e.id && e.topic == nil) {
		return p, jms.Errorf(jms.Invalid, "the cursor is not one of %q, or that was deleted and made again since: begin anew", w.Address)
	}
	found, more := n.search(w, e, &c)
	if len(w.Fetch.Missing) > 0 {
		return p, nil
	}
	n.use(e)
	for _, f := range found {
		for i := range f.messages {
			if m := &f.messages[i]; m.Locked {
				p.Skipped++
			} else if err := do(f.queue, m); err == nil {
				p.Count++
			} else if p.Refused++; p.Refused == 1 {
				p.Refusal = fmt.Sprintf("message %d: %v", m.Sequence, err)
			}
		}
	}
	if more {
		p.Cursor = c.String()
	}
	return p, nil
}

// finding is what a step has found in one queue.
type finding struct {
	queue    *queue.Queue
	messages []jms.Shown
}

// search moves a cursor through an entity's queue and, for a topic, on through
// the later entities, among which are its subscriptions.
func (n *Namespace) search(w *Work, e *entity, c *cursor) (found []finding, more bool) {
	if e.topic != nil {
		w.Began = c.began // a subscription's range is fixed only when its turn comes
	}
	for w.Steps > 0 {
		if at := n.entity(c.queue); at == e || (at != nil && at.parent == e && !at.Deleted) {
			if c.last == 0 {
				c.last = at.queue.Newest()
			}
			f := finding{queue: at.queue}
			f.messages, c.next = w.Find(at.queue, c.next, c.last, queue.SearchSteps)
			if found = append(found, f); c.next != 0 {
				break
			}
		}
		id, ok := n.byID.Next(uint64(c.queue) + 2)
		if !ok || e.topic == nil {
			return found, false
		}
		*c = cursor{began: c.began, queue: op.EntityID(id)}
		w.Steps--
	}
	return found, true
}
