package amqp_test

import (
	"bytes"
	"testing"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/message/codec"
)

func (p *peer) coordinator() (handle uint32) {
	p.Helper()
	a := sender("")
	a.Target.Coordinator = true
	return p.attach(a)
}

func (p *peer) control(coordinator uint32, c wire.Control) (id uint32) {
	p.Helper()
	t := p.transfer(coordinator)
	p.send(t, c.Append(codec.AppendDescriptor(nil, 0x77))...)
	return t.DeliveryID.Value
}

func (p *peer) declare(coordinator uint32) (txnID []byte) {
	p.Helper()
	id := p.control(coordinator, wire.Control{Code: wire.CodeDeclare})
	return bytes.Clone(p.expectSettled(id, id, wire.CodeDeclared).State.TxnID)
}

func (p *peer) discharge(coordinator uint32, txnID []byte, fail bool) (id uint32) {
	p.Helper()
	return p.control(coordinator, wire.Control{Code: wire.CodeDischarge, TxnID: txnID, Fail: fail})
}

func (p *peer) sendIn(txnID []byte, handle uint32, payload []byte) (id uint32) {
	p.Helper()
	t := p.transfer(handle)
	t.State = wire.State{Transactional: true, TxnID: txnID}
	p.send(t, payload...)
	return t.DeliveryID.Value
}

func (p *peer) expectEnlisted(id uint32, txnID []byte) {
	p.Helper()
	state := p.expectSettled(id, id, wire.CodeAccepted).State
	equal(p, "that the answer names the transaction", state.Transactional && bytes.Equal(state.TxnID, txnID), true)
}

func TestTransactionsOfOneLinkAreApart(t *testing.T) {
	script(t, func(b *bench) {
		b.put("in", "taken", "returned")
		p := b.connect()
		coordinator, out := p.coordinator(), p.attach(sender("out"))
		committed, rolledBack := p.declare(coordinator), p.declare(coordinator)
		in := p.consume(receiver("in"), 2)
		p.receive()
		p.receive()
		for i, txnID := range [][]byte{committed, rolledBack} {
			p.expectEnlisted(p.sendIn(txnID, out, text([]string{"kept", "dropped"}[i])), txnID)
			// An outcome that is not settled is answered in kind.
			state := wire.State{Code: wire.CodeAccepted, Transactional: true, TxnID: txnID}
			p.send(&wire.Disposition{Role: wire.Receiver, First: uint32(i), Last: uint32(i), State: state})
			p.expectEnlisted(uint32(i), txnID)
		}
		for _, handle := range []uint32{in, out} {
			p.send(&wire.Detach{Handle: handle, Closed: true})
			expect[wire.Detach](p)
		}
		b.wantQueue("in")
		b.wantQueue("out")

		for i, txnID := range [][]byte{committed, rolledBack} {
			id := p.discharge(coordinator, txnID, i == 1)
			equal(p, "a transactional answer", p.expectSettled(id, id, wire.CodeAccepted).State.Transactional, false)
		}
		b.wantQueue("in", "returned")
		b.wantQueue("out", "kept")
		p.expectRejected(p.discharge(coordinator, committed, false), wire.UnknownTransaction, "no open transaction")
	})
}

func TestASendThatTheBridgeRejectsFailsTheCommit(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		coordinator, out := p.coordinator(), p.attach(sender("out"))
		txnID := p.declare(coordinator)
		p.expectEnlisted(p.sendIn(txnID, out, text("good")), txnID)
		p.expectRejected(p.sendIn(txnID, out, []byte("not AMQP")), wire.DecodeError, "not valid AMQP")
		p.expectRejected(p.discharge(coordinator, txnID, false), wire.DecodeError, "rolled back")
		b.wantQueue("out")
	})
}

func TestTransactionsEndWithTheirCoordinator(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		coordinator, other, out := p.coordinator(), p.coordinator(), p.attach(sender("out"))
		txnID := p.declare(coordinator)
		p.expectRejected(p.discharge(other, txnID, false), wire.UnknownTransaction, "link that declared it")
		p.send(&wire.Detach{Handle: coordinator, Closed: true})
		expect[wire.Detach](p)
		p.expectRejected(p.sendIn(txnID, out, text("m")), wire.UnknownTransaction, "no open transaction")
	})
}

func TestBadControlMessages(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		coordinator := p.coordinator()
		p.expectRejected(p.control(coordinator, wire.Control{Code: wire.CodeDeclare, Global: true}), wire.NotImplemented, "XA")
		p.send(p.transfer(coordinator), text("commit, please")...)
		p.expectRejected(1, wire.DecodeError, "declare or a discharge")
		p.declare(coordinator)

		settled := p.transfer(coordinator)
		settled.Settled = true
		p.send(settled, (&wire.Control{Code: wire.CodeDeclare}).Append(codec.AppendDescriptor(nil, 0x77))...)
		p.expectDetach(wire.IllegalState, "must not be sent settled")
	})
}

// TestATransactionDoesNotCommitWithoutAPartThatWasPassedOver has frames cross
// the broker's detach or end, as those of a client that pipelines do.
func TestATransactionDoesNotCommitWithoutAPartThatWasPassedOver(t *testing.T) {
	accept := func(p *peer, txnID []byte) {
		state := wire.State{Code: wire.CodeAccepted, Transactional: true, TxnID: txnID}
		p.send(&wire.Disposition{Role: wire.Receiver, Settled: true, State: state})
	}
	endSession := func(p *peer) {
		p.send(&wire.Detach{Handle: 99})
		expect[wire.End](p)
	}
	for name, leaveOut := range map[string]func(p *peer, txnID []byte){
		"a send on a closed link": func(p *peer, txnID []byte) {
			handle := p.attach(sender("out"))
			bad := p.transfer(handle)
			bad.Settled = true
			p.send(bad, []byte("not AMQP")...)
			expect[wire.Detach](p)
			p.sendIn(txnID, handle, text("m"))
		},
		"a send on an ended session": func(p *peer, txnID []byte) {
			handle := p.attach(sender("out"))
			endSession(p)
			p.sendIn(txnID, handle, text("m"))
		},
		"half a send": func(p *peer, txnID []byte) {
			t := p.transfer(p.attach(sender("out")))
			t.More, t.State = true, wire.State{Transactional: true, TxnID: txnID}
			p.send(t, text("m")[:3]...)
		},
		"an outcome on a closed link": func(p *peer, txnID []byte) {
			handle := p.consume(receiver("in"), 1)
			p.receive()
			p.send(p.transfer(handle))
			expect[wire.Detach](p)
			accept(p, txnID)
		},
		"an outcome on an ended session": func(p *peer, txnID []byte) {
			p.consume(receiver("in"), 1)
			p.receive()
			endSession(p)
			accept(p, txnID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				b.put("in", "m")
				p := b.connect()
				coordinator, out := p.coordinator(), p.attach(sender("out"))
				txnID := p.declare(coordinator)
				p.expectEnlisted(p.sendIn(txnID, out, text("the other part")), txnID)
				p.channel = 1
				leaveOut(p.begin(), txnID)
				p.channel = 0
				p.expectRejected(p.discharge(coordinator, txnID, false), wire.NotAllowed, "rolled back")
				b.wantQueue("out")
				b.wantQueue("in", "m")
			})
		})
	}
}

func TestAMessageOfSeveralFramesCommits(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		coordinator, out := p.coordinator(), p.attach(sender("out"))
		txnID := p.declare(coordinator)
		transfer := p.transfer(out)
		transfer.More, transfer.State = true, wire.State{Transactional: true, TxnID: txnID}
		p.send(transfer, text("m")[:2]...)
		p.send(transfer, text("m")[2:3]...)
		p.send(&wire.Transfer{Handle: out}, text("m")[3:]...)
		p.expectEnlisted(1, txnID)
		p.expectSettled(p.discharge(coordinator, txnID, false), 2, wire.CodeAccepted)
		b.wantQueue("out", "m")
	})
}
