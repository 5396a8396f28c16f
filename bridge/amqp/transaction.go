package amqp

import (
	"encoding/binary"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// The capabilities of a coordinator.
var coordinatorCapabilities = []string{"amqp:local-transactions", "amqp:multi-txns-per-ssn", "amqp:multi-ssns-per-txn"}

// txnID numbers a connection's transaction, from 1 to maxTxnID. Zero is none.
type txnID uint32

// maxTxnID leaves room beside an id, in one number, for a delivery-id and a flag.
const maxTxnID = 1<<31 - 1

func (id txnID) bytes() []byte { return binary.BigEndian.AppendUint32(nil, uint32(id)) }

// transactions is those of a connection that were declared and not yet discharged.
type transactions struct {
	open map[txnID]*transaction
	last txnID
}

type transaction struct {
	broker      *broker.Transaction
	coordinator *coordinator
	// unfinished counts its deliveries that have begun and are not whole.
	unfinished int
}

// coordinator is what a link to a transaction coordinator has beyond a producer's.
type coordinator struct{ declared map[txnID]struct{} }

func (all *transactions) get(id txnID) *broker.Transaction {
	if t := all.open[id]; t != nil {
		return t.broker
	}
	return nil
}

func (all *transactions) countUnfinished(id txnID, n int) {
	if t := all.open[id]; t != nil {
		t.unfinished += n
	}
}

var errLeftOut = jms.Errorf(jms.NotAllowed, "a send or an acknowledgement in it came after its link had closed")

// leaveOut is told of a frame that is passed over. If that was part of a
// transaction, the rest must not commit without it.
func (c *conn) leaveOut(state *wire.State) {
	if !state.Transactional {
		return
	}
	if id, err := c.transactions.find(state.TxnID); err == nil {
		c.broker.Fail(c.transactions.get(id), errLeftOut)
	}
}

// leaveOutFrame is leaveOut for a frame of a session that has ended.
func (c *conn) leaveOutFrame(body *wire.Body) {
	var (
		t wire.Transfer
		d wire.Disposition
	)
	if body.Code == wire.CodeTransfer && t.Parse(&body.Fields) == nil {
		c.leaveOut(&t.State)
	} else if body.Code == wire.CodeDisposition && d.Parse(&body.Fields) == nil {
		c.leaveOut(&d.State)
	}
}

func (all *transactions) find(encoded []byte) (txnID, error) {
	if len(encoded) == 4 {
		if id := txnID(binary.BigEndian.Uint32(encoded)); all.get(id) != nil {
			return id, nil
		}
	}
	return 0, wire.Errorf(wire.UnknownTransaction, "the connection has no open transaction with the id %.32x", encoded)
}

func (all *transactions) nextID() txnID {
	for {
		if all.last = all.last%maxTxnID + 1; all.get(all.last) == nil {
			return all.last
		}
	}
}

func (all *transactions) add(id txnID, t *transaction) {
	if all.open == nil {
		all.open = map[txnID]*transaction{}
	}
	all.open[id], t.coordinator.declared[id] = t, struct{}{}
}

func (all *transactions) remove(id txnID) {
	if t, ok := all.open[id]; ok {
		delete(t.coordinator.declared, id)
		delete(all.open, id)
	}
}

// forget drops the transactions that the broker rolled back with the link.
func (co *coordinator) forget(c *conn) {
	for id := range co.declared {
		c.transactions.remove(id)
	}
}

func (l *link) openCoordinator(a *wire.Attach) {
	p := l.acceptSends(a, &wire.Target{Coordinator: true, Terminus: wire.Terminus{Capabilities: coordinatorCapabilities}})
	p.coordinator = &coordinator{declared: map[txnID]struct{}{}}
	l.broker = l.session.conn.broker.OpenCoordinator(l)
}

// control hands the broker a declare or a discharge.
func (p *producer) control(m *message.Message) error {
	c, a := p.session.conn, p.arrival
	control, err := wire.ParseControl(m.AMQPValue())
	switch {
	case err != nil:
		return err
	case a.settled:
		return wire.Errorf(wire.IllegalState, "a %s must not be sent settled, since its answer matters", control.Code)
	case control.Global:
		return notImplemented("distributed (XA) transactions are not supported; declare a local one")
	case control.Code == wire.CodeDeclare:
		a.txn = c.transactions.nextID()
		c.transactions.add(a.txn, &transaction{broker: c.broker.Begin(p.broker, a.ref()), coordinator: p.coordinator})
		return nil
	}
	id, err := c.transactions.find(control.TxnID)
	if err != nil {
		return err
	}
	t := c.transactions.open[id]
	if t.coordinator != p.coordinator {
		return wire.Errorf(wire.UnknownTransaction, "a transaction must be discharged on the link that declared it")
	}
	c.transactions.remove(id)
	if t.unfinished > 0 {
		c.broker.Fail(t.broker, jms.Errorf(jms.NotAllowed, "one of its messages was only half sent"))
	}
	if a.txn = 0; control.Fail {
		c.broker.RollBack(t.broker, a.ref())
	} else {
		// A failure keeps its own condition: Qpid JMS takes amqp:transaction:rollback
		// to mean that the outcome is in doubt, and any other for a rollback.
		c.broker.Commit(t.broker, a.ref())
	}
	return nil
}

func (p *producer) onBegun(a arrival) {
	if a.err != nil {
		p.session.conn.transactions.remove(a.txn)
		p.answer(a)
		return
	}
	declared := wire.State{Code: wire.CodeDeclared, TxnID: a.txn.bytes()}
	p.session.send(&wire.Disposition{Role: wire.Receiver, First: a.id, Last: a.id, Settled: true, State: declared})
	p.renewCredit()
}
