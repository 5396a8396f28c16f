package broker

import (
	"cmp"
	"errors"
	"slices"

	"jetbus/jms"
	"jetbus/jms/access"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

// A link that was open still names its entity after it closes, so that a lock
// that outlives its link can be settled.

func (o *owner) send(cmd *command) {
	l := cmd.link
	var after op.Position
	var duplicates uint32
	target, err := o.targetOf(cmd)
	if err == nil {
		err = cmp.Or(target.Check(), o.checkRoom(l, target))
	}
	if o.fail(cmd.transaction, err); err == nil {
		o.sends = appendSends(o.sends[:0], l.conn, target, cmd.messages())
		after, err = o.sendAll(l.conn, cmd.transaction, o.sends)
		for i := range o.sends {
			if o.sends[i].Duplicate {
				duplicates++
			}
		}
		clear(o.sends)
	}
	o.appendOps() // so that the stores know whether this send has filled them
	o.answer(l, target, heldEvent{Event{Kind: Sent, Link: l, Ref: cmd.ref, Count: duplicates, Err: err}, after})
}

func appendSends(sends []namespace.Send, c *Conn, target *namespace.Target, messages []message.Message) []namespace.Send {
	for i := range messages {
		sends = append(sends, namespace.Send{Target: target, Message: &messages[i], Origin: &c.origin})
	}
	return sends
}

// sendAll commits sends, or else leaves them to a transaction.
func (o *owner) sendAll(c *Conn, t *Transaction, sends []namespace.Send) (op.Position, error) {
	if t == nil {
		return o.commit(c, sends, nil)
	}
	for _, s := range sends {
		if err := o.enlistSend(t, s); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (o *owner) targetOf(cmd *command) (*namespace.Target, error) {
	if err := o.checkSizes(cmd.messages()); err != nil {
		return nil, err
	}
	switch l := cmd.link; {
	case l.target != nil && l.target.Deleted:
		// The link lives on, and finds the entity that has the name by now.
		target, err := o.target(l.conn, l.address)
		l.target = cmp.Or(target, l.target)
		return target, err
	case l.target != nil:
		return l.target, nil
	case l.role != producer || l.refusal != nil:
		return nil, cmp.Or(l.refusal, errNotProducer)
	case cmd.to == nil:
		return nil, errNoAddress
	case cmd.to != l.permitted:
		if err := l.conn.pass.Check(access.Send, *cmd.to); err != nil {
			return nil, err
		}
		l.permitted = cmd.to
	}
	return o.target(cmd.link.conn, *cmd.to)
}

func (o *owner) target(c *Conn, a jms.Address) (*namespace.Target, error) {
	defer o.ns.AutoDeleteSince(o.ns.Newest(), c.client.AutoDelete)
	target, err := o.ns.Target(o.spell(c, a), o.creates(c))
	return target, o.advise(c, a, err)
}

func (o *owner) checkSizes(messages []message.Message) error {
	for i := range messages {
		if len(messages[i].Encoded()) > o.cfg.MaxMessageSize {
			return jms.ErrTooLarge(o.cfg.MaxMessageSize)
		}
	}
	return nil
}

func (o *owner) maxMessageSize(s *jms.Settings) int {
	if s.MaxMessageSize > 0 {
		return int(min(s.MaxMessageSize, int64(o.cfg.MaxMessageSize)))
	}
	return o.cfg.MaxMessageSize
}

func (o *owner) settle(cmd *command) (op.Position, error) {
	l := cmd.link
	switch {
	case l.consumer == nil:
		err := cmp.Or(l.refusal, errNotConsumer)
		o.fail(cmd.transaction, err)
		return 0, err
	case l.consumer.Browses():
		return 0, nil
	}
	s := namespace.Settlement{Queue: l.consumer.Queue(), Token: cmd.token, Outcome: &cmd.outcome}
	if cmd.transaction != nil {
		o.enlistSettlement(cmd.transaction, s)
		return 0, nil
	}
	return o.commit(l.conn, nil, []namespace.Settlement{s})
}

// commit returns the operation that its answer must wait for.
func (o *owner) commit(c *Conn, sends []namespace.Send, settlements []namespace.Settlement) (op.Position, error) {
	before := o.ns.Output.Position
	err := o.ns.Commit(sends, settlements, o.now)
	after := o.madeBy(c, before)
	if errors.Is(err, namespace.ErrDuplicate) || slices.ContainsFunc(sends, func(s namespace.Send) bool { return s.Duplicate }) {
		// The sender takes it that the first copy is safe.
		after = o.ns.Output.Position
	}
	if len(sends) > 0 {
		// A crash must not bring back a subscription that the message went past.
		after = max(after, o.ns.Defined())
		c.last, c.lastSend = max(c.last, after), max(c.lastSend, after)
	}
	return after, err
}
