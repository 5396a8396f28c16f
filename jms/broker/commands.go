package broker

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/queue"
)

// Group is sends and settlements, over any entities of the namespace, that
// take effect together or not at all, across a crash too.
type Group struct {
	Sends       []Send
	Settlements []Settlement
}

// Send is a message for a producer's entity.
type Send struct {
	Link    *Link
	Message message.Message
}

// Settlement is an outcome for a delivery from a consumer's entity.
type Settlement struct {
	Link    *Link
	Token   jms.LockToken
	Outcome jms.Outcome
}

// OpenProducer opens a link to send on. It is answered by [Opened], but can be
// used at once: if it is refused, so is each send, for the same reason.
func (c *Conn) OpenProducer(address jms.Address, context any) *Link {
	l := &Link{Context: context, conn: c, address: address}
	c.add(command{verb: openProducer, link: l})
	return l
}

// OpenConsumer opens a link to receive on, with no credit. On a topic it makes
// a subscription that ends with the link. It is answered by [Opened], but can
// be used at once.
func (c *Conn) OpenConsumer(address jms.Address, options jms.ConsumerOptions, context any) *Link {
	l := &Link{Context: context, conn: c, address: address, options: options}
	c.add(command{verb: openConsumer, link: l})
	return l
}

// CloseLink closes a link cleanly. It is answered by [Closed], once the link's
// sends and settlements are stored.
func (c *Conn) CloseLink(l *Link) { c.add(command{verb: closeLink, link: l}) }

// Send sends a message, and is answered by [Sent] once it is stored. The broker
// slows a producer by delaying that answer, so a bridge must limit how many
// sends it leaves unanswered, whether or not its client wants to hear of them.
func (c *Conn) Send(l *Link, m message.Message, ref uint64) {
	c.add(command{verb: send, link: l, ref: ref, message: m, weight: weightOf(&m)})
}

// Flow sets a consumer's credit as AMQP does: counting from its first seen
// deliveries, it takes credit more. The count starts at zero and wraps. With
// drain, [Drained] follows whatever is there to deliver.
func (c *Conn) Flow(l *Link, seen, credit uint32, drain bool) {
	c.add(command{verb: flow, link: l, seen: seen, credit: credit, drain: drain})
}

// Settle settles a delivery without an answer. A lost lock is ignored.
func (c *Conn) Settle(s Settlement) {
	c.add(command{verb: settle, link: s.Link, token: s.Token, outcome: s.Outcome})
}

// SettleAndConfirm is settlement in two steps: [Settled] answers it once the
// outcome is stored, or tells that the lock was lost.
func (c *Conn) SettleAndConfirm(s Settlement, ref uint64) {
	c.add(command{verb: settleAndConfirm, link: s.Link, ref: ref, token: s.Token, outcome: s.Outcome})
}

// Commit applies a group, and is answered by [Committed].
func (c *Conn) Commit(g *Group, ref uint64) {
	weight := 0
	for i := range g.Sends {
		weight += weightOf(&g.Sends[i].Message)
	}
	c.add(command{verb: commit, ref: ref, group: g, weight: weight})
}

func weightOf(m *message.Message) int { return queue.Weight(len(m.Encoded())) }

// Declare creates a queue, topic or subscription, or replaces its settings. It
// is answered by [Declared].
func (c *Conn) Declare(address jms.Address, settings jms.Settings, ref uint64) {
	c.add(command{verb: declare, ref: ref, declaration: &declaration{address, settings}})
}

// Sync is answered by [Synced] once the connection's earlier commands are
// stored. The link, which may be nil, is only repeated in the event.
func (c *Conn) Sync(l *Link, ref uint64) { c.add(command{verb: synchronize, link: l, ref: ref}) }

// Close ends the connection and its links, and flushes. It is answered by
// [Ended] once the earlier commands are stored. Later commands are ignored,
// another Close too.
func (c *Conn) Close(how jms.Ending) {
	c.add(command{verb: closeConn, ending: how})
	c.Flush()
}
