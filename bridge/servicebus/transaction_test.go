package servicebus_test

import (
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// transaction is open on a peer that has links to q/$management.
type transaction struct {
	*peer
	coordinator, requests uint32
	state                 wire.State
}

func (p *peer) begin() transaction {
	p.Helper()
	t := transaction{peer: p, coordinator: p.attachSender(wire.Target{Coordinator: true})}
	t.requests = p.attachSender(wire.Target{Terminus: wire.Terminus{Address: "q/$management"}})
	p.attachReceiver(receiving("q/$management"), 100)
	t.state = wire.State{Transactional: true, TxnID: p.control(t.coordinator, wire.Control{Code: wire.CodeDeclare}).TxnID}
	return t
}

func (t transaction) status(name string, body object) any {
	t.Helper()
	t.transfer(wire.Transfer{Handle: t.requests, Settled: true, State: t.state}, must(operation(name, body).MarshalBinary())(t.bench))
	_, reply := t.receive()
	return reply.ApplicationProperties["statusCode"]
}

func (t transaction) discharge(fail bool) wire.State {
	t.Helper()
	return t.control(t.coordinator, wire.Control{Code: wire.CodeDischarge, TxnID: t.state.TxnID, Fail: fail})
}

func TestTransactionSpansEntitiesAndRequests(t *testing.T) {
	for name, fail := range map[string]bool{"commit": false, "rollback": true} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				b.send(b.queue(jms.Settings{}), "by token", "by link")
				b.create(queue("other"), jms.Settings{})
				token := b.expect(b.receiver("q"), "by token", 1).LockToken
				counts := func() []int {
					q := b.call(broker.Describe{Address: queue("q")}).Entities[0]
					return []int{q.Active, q.Scheduled, b.active("other")}
				}
				tx := b.peer().begin()
				accepted := tx.state
				accepted.Code = wire.CodeAccepted

				tx.attachReceiver(receiving("q"), 1)
				delivery, _ := tx.receive()
				tx.write(&wire.Disposition{Role: wire.Receiver, First: delivery.DeliveryID.Value, Last: delivery.DeliveryID.Value, State: accepted})
				equal(b, "the settlement's answer", tx.answer(), accepted)

				m := goamqp.NewMessage([]byte("m"))
				encoded := must(m.MarshalBinary())(b)
				tx.transfer(
					wire.Transfer{Handle: tx.attachSender(wire.Target{Terminus: wire.Terminus{Address: "other"}}), MessageFormat: wire.Some(0x80013700), State: tx.state},
					must((&goamqp.Message{Data: [][]byte{encoded, encoded}}).MarshalBinary())(b))
				equal(b, "the batch's answer", tx.answer(), accepted)

				m.Annotations = goamqp.Annotations{"x-opt-scheduled-enqueue-time": time.Now().Add(time.Hour)}
				equal[any](b, "scheduling", tx.status("schedule-message", object{"messages": []any{object{"message": must(m.MarshalBinary())(b)}}}), int32(200))
				equal[any](b, "completing", tx.status("update-disposition", object{"lock-tokens": []goamqp.UUID{token}, "disposition-status": "completed"}), int32(200))

				equal(b, "the counts before", counts(), []int{2, 0, 0})
				equal(b, "the discharge", tx.discharge(fail).Code, wire.CodeAccepted)
				equal(b, "the counts after", counts(), map[bool][]int{false: {0, 1, 2}, true: {2, 0, 0}}[fail])
			})
		})
	}
}

func TestRefusedRequestFailsItsTransaction(t *testing.T) {
	script(t, func(b *bench) {
		b.queue(jms.Settings{})
		tx := b.peer().begin()
		equal[any](b, "a peek", tx.status("peek-message", object{"from-sequence-number": 0, "message-count": 1}), int32(204))
		equal[any](b, "a cancellation", tx.status("cancel-scheduled-message", object{"sequence-numbers": []int64{1}}), int32(400))
		equal(b, "the commit", tx.discharge(false).Error.Condition, wire.NotAllowed)
	})
}

func TestCommitReportsALostLock(t *testing.T) {
	script(t, func(b *bench) {
		b.queue(jms.Settings{})
		tx := b.peer().begin()
		tx.status("update-disposition", object{"lock-tokens": []goamqp.UUID{{1}}, "disposition-status": "completed"})
		equal(b, "the commit", tx.discharge(false).Error.Condition, "com.microsoft:message-lock-lost")
	})
}

func TestARollbackLeavesTheMessageLocked(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "a")
		tx := b.peer().begin()
		tx.attachReceiver(receiving("q"), 1)
		delivery, m := tx.receive()
		complete := wire.Disposition{Role: wire.Receiver, First: delivery.DeliveryID.Value, Last: delivery.DeliveryID.Value, State: tx.state}
		complete.State.Code = wire.CodeAccepted
		tx.write(&complete)
		tx.answer()
		tx.discharge(true)

		complete.State, tx.state = wire.State{Code: wire.CodeAccepted}, wire.State{}
		tx.write(&complete)
		equal(b, "settling on the link again", tx.answer().Error.Condition, wire.NotFound)
		tag := delivery.DeliveryTag
		token := goamqp.UUID(append([]byte{tag[3], tag[2], tag[1], tag[0], tag[5], tag[4], tag[7], tag[6]}, tag[8:]...))
		equal[any](b, "settling "+string(m.GetData()), tx.status("update-disposition", object{"lock-tokens": []goamqp.UUID{token}, "disposition-status": "completed"}), int32(200))
		equal(b, "what is left", b.active("q"), 0)
	})
}
