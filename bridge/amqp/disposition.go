package amqp

import (
	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
)

func (s *session) onDisposition(body *wire.Body) error {
	var d wire.Disposition
	if err := d.Parse(&body.Fields); err != nil {
		return err
	}
	switch {
	case d.Role == wire.Sender:
		// The peer's sends are settled as they are answered, so nothing waits for this.
	case d.Last < d.First && int32(d.Last-d.First) < 0:
		// Taken as a range that wraps, this would settle nearly everything.
		s.conn.leaveOut(&d.State)
		s.end(wire.Errorf(wire.InvalidField, "a disposition runs backwards, from %d to %d", d.First, d.Last))
	case d.Settled || d.State.Terminal():
		s.settle(&d)
	}
	return nil
}

// settle applies a disposition. Ids that are unknown are passed over: they are
// settled already, or their link is gone.
func (s *session) settle(d *wire.Disposition) {
	var (
		txn txnID
		err error
	)
	outcome, unfit := OutcomeOf(&d.State)
	if s.conn.dialect == nil { // with one, only the deliveries are refused
		err = unfit
	}
	if d.State.Transactional && err == nil {
		txn, err = s.conn.transactions.find(d.State.TxnID)
	}
	if err != nil {
		s.conn.leaveOut(&d.State)
		s.end(err)
		return
	}
	b, t := s.conn.broker, s.conn.transactions.get(txn)
	unknown := uint64(d.Last-d.First) + 1
	s.unsettled.take(d.First, d.Last, func(l lock) {
		unknown--
		settlement := broker.Settlement{Link: l.consumer.broker, Token: l.token, Outcome: outcome, Transaction: t}
		refusal := unfit
		if !d.State.Terminal() {
			settlement.Outcome = l.consumer.defaultOutcome
		} else if dialect := l.consumer.dialect; dialect != nil {
			settlement.Outcome, refusal = dialect.Outcome(d.State, l.consumer.broker.Address())
		}
		switch {
		case refusal != nil:
			s.refuseOutcome(l, d.Settled, t, refusal)
		case d.Settled:
			b.Settle(settlement)
		case txn != 0:
			// There is nothing to wait for: it is the commit that can fail.
			b.Settle(settlement)
			s.conn.settlements.add(s, uint32(l.id), d.State.Code, txn)
		default:
			b.SettleAndConfirm(settlement, uint64(d.State.Code)<<32|uint64(uint32(l.id)))
		}
	})
	if unknown > 0 && s.unsettled.mayHaveForgotten(d.First) {
		s.conn.leaveOut(&d.State)
	}
	// Azure's clients wait for an answer, and on this one settle by the lock token instead.
	if unknown == 1 && d.First == d.Last && !d.Settled && s.conn.dialect != nil {
		s.reject(wire.Sender, d.First, wire.Errorf(wire.NotFound, "the delivery %d is settled already", d.First))
	}
}

// refuseOutcome leaves the message locked. If the peer takes no answer, only
// the link's end can tell of it.
func (s *session) refuseOutcome(l lock, settled bool, t *broker.Transaction, err error) {
	if t != nil {
		s.conn.broker.Fail(t, err)
	}
	if settled {
		l.consumer.close(err)
	} else {
		s.reject(wire.Sender, uint32(l.id), l.consumer.explain(err))
	}
}

// onSettled confirms a settlement with an outcome of the same kind.
func (s *session) onSettled(ref uint64, err error) {
	if id := uint32(ref); err != nil {
		s.reject(wire.Sender, id, err)
	} else {
		s.conn.settlements.add(s, id, wire.Code(ref>>32), 0)
	}
}

func (s *session) reject(role wire.Role, id uint32, err error) {
	state := wire.State{Code: wire.CodeRejected, Error: s.conn.wireError(err)}
	s.send(&wire.Disposition{Role: role, First: id, Last: id, Settled: true, State: state})
}

// run collects consecutive deliveries with the same outcome, to settle them in
// one frame. It lasts no longer than the writer's batch.
type run struct {
	role        wire.Role
	session     *session // nil if the run is empty
	first, last uint32
	outcome     wire.Code
	txn         txnID
}

func (r *run) add(s *session, id uint32, outcome wire.Code, txn txnID) {
	if s.endSent {
		return
	}
	// A run stops at the wrap: Qpid JMS ignores a range that crosses it.
	if s != r.session || outcome != r.outcome || txn != r.txn || id != r.last+1 || id == 0 {
		r.flush()
		r.session, r.first, r.outcome, r.txn = s, id, outcome, txn
	}
	r.last = id
}

func (r *run) flush() {
	s := r.session
	if s == nil {
		return
	}
	r.session = nil
	d := wire.Disposition{Role: r.role, First: r.first, Last: r.last, Settled: true, State: wire.State{Code: r.outcome}}
	if r.txn != 0 {
		d.State.Transactional, d.State.TxnID = true, r.txn.bytes()
	}
	// This is wire.AppendFrame, which would move d to the heap.
	out := s.conn.outbox()
	start := len(out.buf)
	out.buf = d.Append(wire.AppendEmptyFrame(out.buf, wire.FrameAMQP, s.channel))
	wire.SetFrameSize(out.buf[start:], len(out.buf)-start)
}

func (c *conn) flushRuns() {
	c.sends.flush()
	c.settlements.flush()
}
