package broker

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

func (o *owner) settle(l *Link, token jms.LockToken, outcome *jms.Outcome) (op.Position, error) {
	s, err := resolveSettlement(l, token, outcome)
	if err != nil {
		return 0, err
	}
	return o.commit(l.conn, nil, []namespace.Settlement{s})
}

func (o *owner) commitGroup(c *Conn, g *Group) (after op.Position, err error) {
	sends := make([]namespace.Send, len(g.Sends))
	for i := range g.Sends {
		if sends[i], err = o.resolveSend(g.Sends[i].Link, &g.Sends[i].Message); err != nil {
			return 0, err
		}
	}
	settlements := make([]namespace.Settlement, len(g.Settlements))
	for i := range g.Settlements {
		s := &g.Settlements[i]
		if settlements[i], err = resolveSettlement(s.Link, s.Token, &s.Outcome); err != nil {
			return 0, err
		}
	}
	return o.commit(c, sends, settlements)
}

// commit returns the operation that its answer must wait for.
func (o *owner) commit(c *Conn, sends []namespace.Send, settlements []namespace.Settlement) (op.Position, error) {
	before := o.ns.Output.Position
	err := o.ns.Commit(sends, settlements, o.now)
	after := o.madeBy(c, before)
	if len(sends) > 0 {
		c.lastSend = max(c.lastSend, after)
	}
	return after, err
}

// A link that was open still names its entity after it closes, so that a group
// can be committed then, and a lock that outlives its link can be settled.

func (o *owner) resolveSend(l *Link, m *message.Message) (namespace.Send, error) {
	switch {
	case l.target == nil:
		return namespace.Send{}, cmp.Or(l.refusal, errNotProducer)
	case len(m.Encoded()) > o.cfg.MaxMessageSize:
		return namespace.Send{}, jms.ErrTooLarge(o.cfg.MaxMessageSize)
	}
	return namespace.Send{Target: l.target, Message: m}, nil
}

func resolveSettlement(l *Link, token jms.LockToken, outcome *jms.Outcome) (namespace.Settlement, error) {
	if l.consumer == nil {
		return namespace.Settlement{}, cmp.Or(l.refusal, errNotConsumer)
	}
	return namespace.Settlement{Queue: l.consumer.Queue(), Token: token, Outcome: outcome}, nil
}
