package namespace

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/op"
	"jetbus/jms/queue"
)

// Target is a queue or a topic to send to.
type Target entity

// Target finds what to send to.
func (n *Namespace) Target(a jms.Address, create bool) (*Target, error) {
	if a.DeadLetter || a.Subscription != "" {
		return nil, jms.Errorf(jms.NotAllowed, "%q can only be received from: send to %q", a, a.Name)
	}
	e, err := n.find(a, create)
	return (*Target)(e), err
}

// Congested reports whether senders should be slowed down.
func (t *Target) Congested() bool { return t.topic != nil && t.topic.Congested() }

func (t *Target) queues() (durable, transient []*queue.Queue) {
	if t.topic != nil {
		return t.topic.Subscriptions()
	}
	return []*queue.Queue{t.queue}, nil
}

// Send is a message and where it goes.
type Send struct {
	Target  *Target
	Message *message.Message
}

// Settlement is an outcome for a lock of the given queue.
type Settlement struct {
	Queue   *queue.Queue
	Token   jms.LockToken
	Outcome *jms.Outcome
}

// Commit applies all of the sends and settlements or, with an error, none.
func (n *Namespace) Commit(sends []Send, settlements []Settlement, now jms.Time) error {
	if err := n.checkSends(sends, now); err != nil {
		return err
	}
	if err := checkSettlements(settlements, now); err != nil {
		return err
	}
	before := n.Output.Position
	for _, s := range settlements {
		s.Queue.Settle(s.Token, s.Outcome, now)
	}
	for _, s := range sends {
		n.send(s, now)
	}
	if n.Output.Position == before {
		return nil
	}
	// Nobody may see a part of what a crash could still undo.
	for _, s := range sends {
		_, transient := s.Target.queues()
		for _, q := range transient {
			q.DependOn(n.Output.Position)
		}
	}
	return nil
}

func (n *Namespace) checkSends(sends []Send, now jms.Time) error {
	var durableWeight, transientWeight int
	for _, s := range sends {
		if s.Message.DeliveryTime() > now {
			return jms.Errorf(jms.NotImplemented, "a delivery delay is not supported: send the message when it is due")
		}
		durable, transient := s.Target.queues()
		durableWeight += weightIn(durable, s.Message)
		transientWeight += weightIn(transient, s.Message)
	}
	if err := admit(&n.Output.Durable, durableWeight); err != nil {
		return err
	}
	err := admit(&n.Output.Transient, transientWeight)
	if err != nil {
		n.squeeze(now)
	}
	return err
}

// weightIn returns the room that a message takes in queues that share a store.
func weightIn(queues []*queue.Queue, m *message.Message) int {
	if len(queues) == 0 {
		return 0
	}
	return len(m.Encoded()) + len(queues)*queue.EntryWeight
}

func admit(ledger *queue.Ledger, weight int) error {
	if weight == 0 {
		return nil
	}
	return ledger.Store.Admit(weight)
}

func checkSettlements(settlements []Settlement, now jms.Time) error {
	for _, s := range settlements {
		if err := s.Queue.CanSettle(s.Token, s.Outcome, now); err != nil {
			return err
		}
	}
	if len(settlements) < 2 {
		return nil
	}
	seen := make(map[jms.LockToken]bool, len(settlements))
	for _, s := range settlements {
		if seen[s.Token] {
			return jms.Errorf(jms.Invalid, "a group settles the same delivery twice")
		}
		seen[s.Token] = true
	}
	return nil
}

func (n *Namespace) send(s Send, now jms.Time) {
	n.lastBody++
	encoded := s.Message.Encoded()
	entry := op.Entry{
		Body: n.lastBody, Size: uint32(len(encoded)), Priority: s.Message.Priority(),
		Enqueued: now, Expires: s.Message.Expires(now),
	}
	if t := s.Target.topic; t != nil && t.TimeToLive > 0 {
		entry.Expires = jms.Earlier(entry.Expires, now.Add(t.TimeToLive))
	}
	durable, transient := s.Target.queues()
	n.fanOut(durable, entry, encoded)
	n.fanOut(transient, entry, encoded)
}

// fanOut stores a body once, for queues that share a store.
func (n *Namespace) fanOut(queues []*queue.Queue, entry op.Entry, encoded []byte) {
	if len(queues) == 0 {
		return
	}
	n.Output.Record(queues[0].Ledger(), op.Op{Kind: op.Body, Entry: entry, Data: encoded})
	for _, q := range queues {
		q.Enqueue(entry, nil)
	}
}
