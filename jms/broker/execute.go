package broker

import (
	"cmp"
	"slices"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

// execute runs a batch. Each command's operations form one atomic group.
func (o *owner) execute(b batch) {
	c, commands := b.conn, *b.commands
	for i := range commands {
		o.executeCommand(c, &commands[i])
		o.appendOps()
	}
	if b.weight > 0 {
		o.gate.charge(charge{conn: c, weight: b.weight, after: c.lastSend})
	}
	c.account(-len(commands), 0)
	clear(commands)
	*b.commands = commands[:0]
	commandBuffers.Put(b.commands)
}

func (o *owner) executeCommand(c *Conn, cmd *command) {
	l := cmd.link
	switch cmd.verb {
	case connect:
		o.conns[c] = struct{}{}
	case openProducer, openConsumer:
		o.openLink(l, cmd.verb)
	case closeLink:
		o.closeLink(l, nil)
	case send:
		o.send(l, &cmd.message, cmd.ref)
	case flow:
		if l.consumer != nil {
			l.consumer.Flow(cmd.seen, cmd.credit, cmd.drain)
		}
	case written:
		l.consumer.Written(int(cmd.ref))
	case settle:
		// With no answer to carry a refusal, only the link's end can tell of it.
		if _, err := o.settle(l, cmd.token, &cmd.outcome); err != nil && jms.CodeOf(err) != jms.LockLost {
			o.closeLink(l, err)
		}
	case settleAndConfirm:
		after, err := o.settle(l, cmd.token, &cmd.outcome)
		o.tell(c, after, Event{Kind: Settled, Link: l, Ref: cmd.ref, Err: err})
	case commit:
		after, err := o.commitGroup(c, cmd.group)
		o.tell(c, after, Event{Kind: Committed, Ref: cmd.ref, Err: err})
	case declare:
		err := o.ns.Declare(cmd.declaration.address, cmd.declaration.settings)
		o.tell(c, o.ns.Defined(), Event{Kind: Declared, Ref: cmd.ref, Err: err})
	case synchronize:
		o.tell(c, c.last, Event{Kind: Synced, Link: l, Ref: cmd.ref})
	case closeConn:
		o.endConn(c, cmd.ending, nil)
	}
}

func (o *owner) openLink(l *Link, v verb) {
	create := !o.cfg.NoAutoCreate
	if v == openConsumer {
		l.consumer, l.refusal = o.ns.Consume(l.address, create, l.options, l)
	} else {
		l.target, l.refusal = o.ns.Target(l.address, create)
	}
	if l.refusal == nil {
		l.conn.links[l] = struct{}{}
	}
	o.tell(l.conn, o.ns.Defined(), Event{Kind: Opened, Link: l, Err: l.refusal})
}

func (o *owner) closeLink(l *Link, why error) {
	if l.refusal == nil {
		o.endLink(l, jms.Clean)
		o.tell(l.conn, l.conn.last, Event{Kind: Closed, Link: l, Err: why})
	}
}

func (o *owner) endLink(l *Link, how jms.Ending) {
	if l.consumer != nil {
		before := o.ns.Output.Position
		o.ns.CloseConsumer(l.consumer, how, o.now)
		o.madeBy(l.conn, before)
	}
	o.releaseWithheld(l)
	o.forget(l)
}

func (o *owner) forget(l *Link) {
	l.refusal = errLinkClosed
	delete(l.conn.links, l)
}

func (o *owner) endConn(c *Conn, how jms.Ending, why error) {
	for l := range c.links {
		o.endLink(l, how)
	}
	c.ended = true
	delete(o.conns, c)
	o.tell(c, c.last, Event{Kind: Ended, Err: why})
}

// madeBy credits a connection with the operations made since before. It
// returns the newest of them, or zero if there are none.
func (o *owner) madeBy(c *Conn, before op.Position) op.Position {
	if o.ns.Output.Position == before {
		return 0
	}
	c.last = o.ns.Output.Position
	return c.last
}

// send answers at once unless there is congestion. Holding the answer back
// then stops a synchronous sender, and runs any other out of credit.
func (o *owner) send(l *Link, m *message.Message, ref uint64) {
	var after op.Position
	s, err := o.resolveSend(l, m)
	if err == nil {
		after, err = o.commit(l.conn, []namespace.Send{s}, nil)
	}
	answer := Event{Kind: Sent, Link: l, Ref: ref, Err: err}
	if len(l.withheld) == 0 && (l.refusal != nil || err != nil || !o.congested(l)) {
		o.tell(l.conn, after, answer)
		return
	}
	if len(l.withheld) == 0 {
		o.slowed = append(o.slowed, l)
	}
	l.withheld = append(l.withheld, heldEvent{answer, after})
}

func (o *owner) congested(l *Link) bool { return l.target.Congested() || o.cfg.Durable.Congested() }

func (o *owner) relieveProducers() {
	o.slowed = slices.DeleteFunc(o.slowed, func(l *Link) bool {
		if !o.congested(l) {
			o.releaseWithheld(l)
		}
		return len(l.withheld) == 0
	})
}

func (o *owner) releaseWithheld(l *Link) {
	for _, e := range l.withheld {
		o.gate.hold(l.conn, e)
	}
	l.withheld = nil
}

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
