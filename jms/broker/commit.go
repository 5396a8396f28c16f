package broker

import (
	"cmp"
	"errors"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

// A link that was open still names its entity after it closes, so that a lock
// that outlives its link can be settled.

func (o *owner) send(cmd *command) {
	l := cmd.link
	var after op.Position
	target, err := o.targetOf(cmd)
	if err == nil {
		err = o.checkOverdue(l, target)
	}
	s := namespace.Send{Target: target, Message: &cmd.message, Origin: &l.conn.origin}
	switch {
	case cmd.transaction != nil:
		err = o.enlistSend(cmd.transaction, s, err)
	case err == nil:
		if after, err = o.commit(l.conn, []namespace.Send{s}, nil); errors.Is(err, namespace.ErrDuplicate) {
			err = nil
		}
	}
	o.appendOps() // so that the stores know whether this send has filled them
	o.answer(l, target, heldEvent{Event{Kind: Sent, Link: l, Ref: cmd.ref, Err: err}, after})
}

func (o *owner) targetOf(cmd *command) (*namespace.Target, error) {
	switch l := cmd.link; {
	case len(cmd.message.Encoded()) > o.cfg.MaxMessageSize:
		return nil, jms.ErrTooLarge(o.cfg.MaxMessageSize)
	case l.target != nil:
		return l.target, l.target.Check()
	case l.role != producer || l.refusal != nil:
		return nil, cmp.Or(l.refusal, errNotProducer)
	case cmd.to == nil:
		return nil, errNoAddress
	}
	return o.ns.Target(*cmd.to, !o.cfg.NoAutoCreate)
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
	if errors.Is(err, namespace.ErrDuplicate) {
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
