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
	weight      int64 // of the messages, and of the outcomes' texts
	// failure is why it cannot commit.
	failure error
}

var errDischarged = jms.Errorf(jms.NotAllowed, "the transaction has ended")

func (t *Transaction) isOpen() bool {
	_, open := t.coordinator.transactions[t]
	return open
}

func (o *owner) begin(t *Transaction) error {
	l := t.coordinator
	switch {
	case l.refusal != nil:
		t.failure = l.refusal
	case l.conn.transactions == MaxTransactions:
		t.failure = jms.Errorf(jms.LimitExceeded, "a connection may have %d open transactions", MaxTransactions)
	default:
		t.failure = l.conn.Reserve(transactionWeight)
	}
	if t.failure != nil {
		return t.failure
	}
	if l.transactions == nil {
		l.transactions = map[*Transaction]struct{}{}
	}
	l.transactions[t] = struct{}{}
	l.conn.transactions++
	return nil
}

// fail keeps a transaction from committing, if there is a cause. A client may
// commit without having waited for the answers to its sends, so a refusal must stick.
func (o *owner) fail(t *Transaction, cause error) {
	if t != nil && t.failure == nil && cause != nil {
		t.failure = cause
		o.dropParts(t)
	}
}

// dropParts keeps only what a rollback needs.
func (o *owner) dropParts(t *Transaction) {
	o.weigh(t, -t.weight)
	t.sends = nil
	for i := range t.settlements {
		t.settlements[i].Outcome = nil
	}
}

// reserve makes room for one more part, or fails the transaction. It returns t.failure.
func (o *owner) reserve(t *Transaction, weight int) error {
	c := t.coordinator.conn
	switch limit, held := o.cfg.MaxTransaction, c.transacted.Load()+c.pastBase(); {
	case t.failure != nil:
	case len(t.sends)+len(t.settlements) >= MaxTransactionParts:
		o.fail(t, jms.Errorf(jms.LimitExceeded, "a transaction may have %d sends and acknowledgements: commit more often", MaxTransactionParts))
	case weight == 0:
	// A first message may be over the limit, so that the largest can be sent at all.
	case held > 0 && held+int64(weight) > limit:
		o.fail(t, jms.Errorf(jms.LimitExceeded, "the messages of a transaction may take %s, with those of the connection's other open ones and its links: "+
			"commit more often, or raise the broker's --memory", humanize.IBytes(uint64(limit))))
	case o.transacted >= 2*limit:
		o.fail(t, jms.Errorf(jms.LimitExceeded, "open transactions hold %s, which is all the memory that they may use: "+
			"try again later, or raise the broker's --memory", humanize.IBytes(uint64(o.transacted))))
	default:
		o.weigh(t, int64(weight))
	}
	return t.failure
}

func (o *owner) weigh(t *Transaction, change int64) {
	t.weight += change
	t.coordinator.conn.transacted.Add(change)
	o.transacted += change
}

func (o *owner) enlistSend(t *Transaction, s namespace.Send) error {
	if err := o.reserve(t, weightOf(s.Message)); err != nil {
		return err
	}
	s.Message, s.Transacted = new(*s.Message), true // the command's room is used again
	t.sends = append(t.sends, s)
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
	s.Queue.Enlist(s.Token, o.now)
	outcome := s.Outcome
	if s.Outcome = nil; o.reserve(t, len(outcome.Changes)+len(outcome.Reason)+len(outcome.Description)) == nil {
		s.Outcome = new(*outcome)
	}
	t.settlements = append(t.settlements, s)
}

func (o *owner) commitTransaction(t *Transaction) (after op.Position, err error) {
	c := t.coordinator.conn
	if err = t.failure; err == nil {
		after, err = o.commit(c, t.sends, t.settlements)
	}
	if err != nil {
		return max(after, o.rollBack(t)), jms.Errorf(jms.CodeOf(err), "the transaction was rolled back: %v", err)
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
		l.conn.Free(transactionWeight)
	}
	o.dropParts(t)
	t.settlements, t.failure = nil, errDischarged
}
