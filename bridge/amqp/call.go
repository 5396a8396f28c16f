package amqp

import (
	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// calls is a connection's requests to nodes. They start in order, and only a
// few at a time, since a small request can have a reply of many megabytes.
type calls struct {
	waiting fifo[*call]
	// running are with the broker, by the reference of their answers.
	running map[uint64]*call
	lastRef uint64
	// waitingBytes weighs the requests in waiting, and unreadBytes the replies
	// that wait for credit or for the window.
	waitingBytes, unreadBytes int
	// repliers are the open links to reply on, by their nodes' addresses.
	repliers map[string][]*replier
}

type call struct {
	node    Node
	request message.Message
	txn     txnID
	replier *replier
	reply   func(*broker.Answer, error) []byte
}

// callWeight is what a request or a reply counts for.
func callWeight(encoded []byte) int { return len(encoded) + 512 }

func (l *link) openNode(a *wire.Attach, node Node) error {
	switch {
	case a.Role == wire.Sender:
		l.acceptSends(a, &wire.Target{Terminus: ownTerminus(&a.Target.Terminus)}).node = node
	case len(l.session.conn.calls.repliers[l.address]) >= maxRepliers:
		return wire.Errorf(wire.ResourceLimitExceeded, "a connection may have at most %d links from one node", maxRepliers)
	default:
		l.openReplier(a)
	}
	l.local = true
	return nil
}

// request accepts a request. Whatever becomes of it is told in its reply.
func (p *producer) request(m *message.Message) error {
	c := p.session.conn
	parts := message.PartsOf(m.Encoded())
	r := c.calls.replierFor(p.link, parts.ReplyTo())
	switch {
	case r == nil:
		return wire.Errorf(wire.PreconditionFailed, "no link from %.100q is attached to take the reply", p.address)
	case c.calls.waitingBytes >= maxWaitingCalls:
		return wire.Errorf(wire.ResourceLimitExceeded,
			"the connection's waiting requests are over the limit of %d bytes: take the replies to the earlier ones", maxWaitingCalls)
	}
	c.calls.waiting.push(&call{node: p.node, request: *m, txn: p.arrival.txn, replier: r})
	c.calls.waitingBytes += callWeight(m.Encoded())
	c.transactions.countUnfinished(p.arrival.txn, 1)
	p.answer(p.arrival)
	c.startCalls()
	return nil
}

func (c *conn) startCalls() {
	all := &c.calls
	for all.waiting.len() > 0 && len(all.running) < maxRunningCalls && all.unreadBytes < maxUnreadReplies {
		next := all.waiting.pop()
		all.waitingBytes -= callWeight(next.request.Encoded())
		c.transactions.countUnfinished(next.txn, -1)
		c.start(next)
	}
}

func (c *conn) start(next *call) {
	t := c.transactions.get(next.txn)
	made := next.node(&next.request, t)
	if t == nil && next.txn != 0 {
		made.Err = wire.Errorf(wire.UnknownTransaction, "the transaction ended while the request waited")
	}
	if made.Err != nil && t != nil {
		c.broker.Fail(t, made.Err)
	}
	if made.Err != nil || made.Ask == nil {
		next.replier.add(made.Reply(nil, made.Err))
		return
	}
	next.reply = made.Reply
	c.calls.lastRef++
	c.calls.running[c.calls.lastRef] = next
	c.broker.Ask(made.Ask, c.calls.lastRef)
}

func (c *conn) onAnswered(e *broker.Event) {
	done := c.calls.running[e.Ref]
	delete(c.calls.running, e.Ref)
	done.replier.add(done.reply(e.Answer, e.Err))
}
