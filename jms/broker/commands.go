package broker

import (
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

// Send is a message on its way from a producer.
type Send struct {
	Link    *Link
	Message message.Message
	// Batch, if set, stands in for Message: all of it is sent or none, with one answer.
	Batch []message.Message
	// To is where an anonymous producer's message goes. It must not change afterwards.
	To *jms.Address
	// Transaction, if set, keeps the message until it commits.
	Transaction *Transaction
}

// Settlement is an outcome for a delivery from a consumer's entity.
type Settlement struct {
	Link    *Link
	Token   jms.LockToken
	Outcome jms.Outcome
	// Transaction, if set, keeps the outcome until it commits.
	Transaction *Transaction
}

// OpenProducer opens a link to send on. With the zero address it is anonymous,
// and each message names its own. It is answered by [Opened], but can be used
// at once: if it is refused, so is each send, for the same reason.
func (c *Conn) OpenProducer(address jms.Address, options jms.ProducerOptions, context any) *Link {
	l := &Link{Context: context, conn: c, role: producer, address: address, temporary: options.Temporary, credit: options.Credit}
	l.impatient = options.Impatient
	return c.open(l)
}

// OpenConsumer opens a link to receive on, with no credit. On a topic it reads
// the subscription that the options ask for. With the zero address it reads the
// durable subscription that they name, whatever its topic. It is answered by
// [Opened], but can be used at once.
func (c *Conn) OpenConsumer(address jms.Address, options jms.ConsumerOptions, context any) *Link {
	l := &Link{Context: context, conn: c, role: consumer, address: address, temporary: options.Temporary, options: options}
	l.selector, l.refusal = selector.Compile(options.Selector) // here, so that it costs the owner nothing
	return c.open(l)
}

func (c *Conn) open(l *Link) *Link {
	if l.refusal == nil {
		l.refusal = l.reserve()
	}
	if l.refusal != nil {
		l.free()
	}
	c.add(command{verb: openLink, link: l})
	return l
}

// CloseLink closes a link cleanly. It is answered by [Closed], once the link's
// sends and settlements are stored.
func (c *Conn) CloseLink(l *Link) { c.add(command{verb: closeLink, link: l}) }

// Unsubscribe is CloseLink that also deletes the durable subscription that the
// consumer asked for by name, if it did. [Closed] says why that was refused.
func (c *Conn) Unsubscribe(l *Link) { c.add(command{verb: unsubscribe, link: l}) }

// Send sends a message, and is answered by [Sent] once it is stored, or kept by
// its transaction. The broker slows a producer by delaying that answer, so a
// bridge must limit how many sends it leaves unanswered, whether or not its
// client wants to hear of them.
func (c *Conn) Send(s Send, ref uint64) {
	cmd := command{verb: send, link: s.Link, ref: ref, message: [1]message.Message{s.Message}, batch: s.Batch, to: s.To, transaction: s.Transaction}
	cmd.weight = weightOfAll(cmd.messages())
	c.add(cmd)
}

// Flow sets a consumer's credit as AMQP does: counting from its first seen
// deliveries, it takes credit more. The count starts at zero and wraps. With
// drain, [Drained] follows whatever is there to deliver.
func (c *Conn) Flow(l *Link, seen, credit uint32, drain bool) {
	c.add(command{verb: flow, link: l, seen: seen, credit: credit, drain: drain})
}

// Settle settles a delivery without an answer. A lost lock is ignored, except
// that it fails the commit of a transaction.
func (c *Conn) Settle(s Settlement) { c.add(s.command(settle, 0)) }

// SettleAndConfirm is settlement in two steps: [Settled] answers it once the
// outcome is stored, or kept by its transaction, or tells that the lock was lost.
func (c *Conn) SettleAndConfirm(s Settlement, ref uint64) { c.add(s.command(settleAndConfirm, ref)) }

func (s *Settlement) command(v verb, ref uint64) command {
	return command{verb: v, link: s.Link, ref: ref, token: s.Token, outcome: s.Outcome, transaction: s.Transaction}
}

// OpenCoordinator opens a link to run transactions on. Closing it rolls back
// those that are open. It is answered by [Opened].
func (c *Conn) OpenCoordinator(context any) *Link {
	return c.open(&Link{Context: context, conn: c, role: coordinator})
}

// Begin opens a transaction for the sends and settlements of any of the
// connection's links. It is answered by [Begun], but can be used at once.
func (c *Conn) Begin(coordinator *Link, ref uint64) *Transaction {
	t := &Transaction{coordinator: coordinator}
	c.add(command{verb: begin, link: coordinator, ref: ref, transaction: t})
	return t
}

// Fail makes sure that a transaction does not commit. A bridge calls it when
// it refuses one of the transaction's parts itself.
func (c *Conn) Fail(t *Transaction, cause error) {
	c.add(command{verb: fail, transaction: t, cause: cause})
}

// Commit ends a transaction, and is answered by [Discharged] once all of it is
// stored. If that has an error, the transaction was rolled back.
func (c *Conn) Commit(t *Transaction, ref uint64) {
	c.add(command{verb: commit, link: t.coordinator, ref: ref, transaction: t})
}

// RollBack ends a transaction: its sends are dropped, and what it settled is
// abandoned. It is answered by [Discharged].
func (c *Conn) RollBack(t *Transaction, ref uint64) {
	c.add(command{verb: rollBack, link: t.coordinator, ref: ref, transaction: t})
}

func weightOf(m *message.Message) int { return queue.Weight(len(m.Encoded())) }

func weightOfAll(messages []message.Message) (sum int) {
	for i := range messages {
		sum += weightOf(&messages[i])
	}
	return sum
}

// SetLookup changes how the later commands find their entities.
func (c *Conn) SetLookup(l jms.Lookup) { c.add(command{verb: setLookup, lookup: l}) }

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
