package broker

import (
	"github.com/dustin/go-humanize"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/op"
)

const (
	// MaxTransactionParts limits the sends and settlements of one transaction.
	MaxTransactionParts = 1_000_000
	// MaxTransactions limits the open transactions of one connection.
	MaxTransactions = 1 << 16
)

// Transaction is sends and settlements, over any entities of the namespace,
// that take effect together or not at all, across a crash too. It is in memory
// alone until it commits, so an empty one costs nothing, and never times out.
type Transaction struct {
	coordinator *Link

	// The rest is the owner's.

	sends       []namespace.Send
	settlements []namespace.Settlement
	weight      int64 // of the sends
	// failure is why it cannot commit.
	failure error
}

var errDischarged = jms.Errorf(jms.NotAllowed, "the transaction has ended")

func (t *Transaction) isOpen() bool {
	_, open := t.coordinator.transactions[t]
	return open
}

func (o *owner) begin(t *Transaction) error {
	switch l := t.coordinator; {
	case l.refusal != nil:
		t.failure = l.refusal
	case l.conn.transactions == MaxTransactions:
		t.failure = jms.Errorf(jms.LimitExceeded, "a connection may have %d open transactions", MaxTransactions)
	default:
		if l.transactions == nil {
			l.transactions = map[*Transaction]struct{}{}
		}
		l.transactions[t] = struct{}{}
		l.conn.transactions++
	}
	return t.failure
}

// fail keeps a transaction from committing, if there is a cause. A client may
// commit without having waited for the answers to its sends, so a refusal must stick.
func (o *owner) fail(t *Transaction, cause error) {
	if t != nil && t.failure == nil && cause != nil {
		t.failure = cause
		o.dropSends(t)
	}
}

func (o *owner) dropSends(t *Transaction) {
	o.transacted -= t.weight
	t.sends, t.weight = nil, 0
}

func (t *Transaction) checkParts() error {
	if len(t.sends)+len(t.settlements) < MaxTransactionParts {
		return nil
	}
	return jms.Errorf(jms.LimitExceeded, "a transaction may have %d sends and acknowledgements: commit more often", MaxTransactionParts)
}

// enlistSend keeps a send, unless there is a refusal for it.
func (o *owner) enlistSend(t *Transaction, s namespace.Send, refusal error) error {
	weight, limit := int64(weightOf(s.Message)), o.cfg.MaxTransaction
	// A first message may be over the limit, so that the largest can be sent at all.
	switch {
	case refusal != nil:
	case t.failure != nil:
		refusal = t.failure
	case t.weight > 0 && t.weight+weight > limit:
		refusal = jms.Errorf(jms.LimitExceeded, "the messages of a transaction may take %s: "+
			"commit more often, or raise the broker's --memory", humanize.IBytes(uint64(limit)))
	case o.transacted >= 2*limit:
		refusal = jms.Errorf(jms.LimitExceeded, "open transactions hold %s, which is all the memory that they may use: "+
			"try again later, or raise the broker's --memory", humanize.IBytes(uint64(o.transacted)))
	default:
		refusal = t.checkParts()
	}
	if refusal != nil {
		o.fail(t, refusal)
		return refusal
	}
	s.Message = new(*s.Message) // the command's room is used again
	t.sends, t.weight, o.transacted = append(t.sends, s), t.weight+weight, o.transacted+weight
	return nil
}

// enlistSettlement keeps a settlement even for a transaction that has failed,
// since the client has let go of the message, and only the rollback returns it.
func (o *owner) enlistSettlement(t *Transaction, s namespace.Settlement) {
	if !t.isOpen() {
		before := o.ns.Output.Position
		s.RollBack(o.now)
		o.madeBy(t.coordinator.conn, before)
		return
	}
	o.fail(t, t.checkParts())
	s.Queue.Enlist(s.Token, o.now)
	s.Outcome = new(*s.Outcome)
	t.settlements = append(t.settlements, s)
}

func (o *owner) commitTransaction(t *Transaction) (after op.Position, err error) {
	c := t.coordinator.conn
	if err = t.failure; err == nil {
		after, err = o.commit(c, t.sends, t.settlements)
	}
	if err != nil {
		return o.rollBack(t), jms.Errorf(jms.CodeOf(err), "the transaction was rolled back: %v", err)
	}
	// The sends now wait for the disk, and slow their connection like any others.
	if t.weight > 0 {
		c.account(0, t.weight)
		o.gate.charge(charge{conn: c, weight: t.weight, after: after})
	}
	o.discharge(t)
	return after, nil
}

// rollBack returns the operation that its answer must wait for.
func (o *owner) rollBack(t *Transaction) op.Position {
	before := o.ns.Output.Position
	for i := range t.settlements {
		t.settlements[i].RollBack(o.now)
	}
	o.discharge(t)
	return o.madeBy(t.coordinator.conn, before)
}

func (o *owner) discharge(t *Transaction) {
	if l := t.coordinator; t.isOpen() {
		delete(l.transactions, t)
		l.conn.transactions--
	}
	o.dropSends(t)
	t.settlements, t.failure = nil, errDischarged
}
