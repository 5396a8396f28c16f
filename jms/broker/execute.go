package broker

import (
	"jetbus/jms"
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
	if c.ended {
		return // the broker has hung up, and the bridge had not heard of it yet
	}
	l := cmd.link
	switch cmd.verb {
	case connect:
		o.conns[c] = struct{}{}
		o.clients.list(c, o.now)
		o.review(c) // the policy may have changed on the way here
	case review:
		o.review(c)
	case openLink:
		o.openLink(l)
	case unsubscribe:
		o.unsubscribe(l)
	case closeLink:
		o.closeLink(l, nil)
	case send:
		o.send(cmd)
	case flow:
		if l.consumer != nil {
			l.consumer.Flow(cmd.seen, cmd.credit, cmd.drain)
		}
	case written:
		l.consumer.Written(int(cmd.ref))
	case resume:
		c.pause(false)
	case settle:
		// With no answer to carry a refusal, only the link's end can tell of it.
		if _, err := o.settle(cmd); err != nil && jms.CodeOf(err) != jms.LockLost {
			o.closeLink(l, err)
		}
	case settleAndConfirm:
		after, err := o.settle(cmd)
		o.tell(c, after, Event{Kind: Settled, Link: l, Ref: cmd.ref, Err: err})
	case begin:
		o.tell(c, 0, Event{Kind: Begun, Link: l, Ref: cmd.ref, Err: o.begin(cmd.transaction)})
	case fail:
		o.fail(cmd.transaction, cmd.cause)
	case commit:
		after, err := o.commitTransaction(cmd.transaction)
		o.tell(c, after, Event{Kind: Discharged, Link: l, Ref: cmd.ref, Err: err})
	case rollBack:
		o.tell(c, o.rollBack(cmd.transaction), Event{Kind: Discharged, Link: l, Ref: cmd.ref})
	case ask:
		o.ask(cmd.asking)
	case setLookup:
		c.client.Lookup = cmd.lookup
	case synchronize:
		o.tell(c, c.last, Event{Kind: Synced, Link: l, Ref: cmd.ref})
	case closeConn:
		o.endConn(c, cmd.ending, nil)
	}
}

// madeBy credits a connection with the operations made since before, and returns
// the one that their answer must wait for. If those were all of express
// entities, that is whatever of theirs is overdue.
func (o *owner) madeBy(c *Conn, before op.Position) op.Position {
	out := &o.ns.Output
	if out.Binding <= before {
		return out.Overdue
	}
	c.last = out.Position
	return c.last
}
