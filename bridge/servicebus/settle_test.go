package servicebus_test

import (
	"strings"
	"testing"
	"time"

	sdk "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	goamqp "github.com/Azure/go-amqp"

	"jetbus/jms"
)

// eachWay runs a test with settlements on the link, and by token through $management.
func eachWay(t *testing.T, run func(b *bench, held func(*sdk.ReceivedMessage) *sdk.ReceivedMessage)) {
	t.Run("link", func(t *testing.T) {
		script(t, func(b *bench) { run(b, func(m *sdk.ReceivedMessage) *sdk.ReceivedMessage { return m }) })
	})
	t.Run("token", func(t *testing.T) {
		script(t, func(b *bench) {
			run(b, func(m *sdk.ReceivedMessage) *sdk.ReceivedMessage { return &sdk.ReceivedMessage{LockToken: m.LockToken} })
		})
	})
}

func TestAbandonCountsAndChangesProperties(t *testing.T) {
	eachWay(t, func(b *bench, held func(*sdk.ReceivedMessage) *sdk.ReceivedMessage) {
		b.send(b.queue(jms.Settings{MaxDeliveries: 2}), "m")
		r := b.receiver("q")
		b.check(r.AbandonMessage(b.ctx, held(b.expect(r, "m", 1)), &sdk.AbandonMessageOptions{PropertiesToModify: object{"tries": int64(1)}}))
		m := b.expect(r, "m", 2)
		equal(b, "the properties", m.ApplicationProperties, object{"tries": int64(1)})
		b.check(r.AbandonMessage(b.ctx, held(m), nil))
		dead := must(b.deadLetters("q").ReceiveMessages(b.ctx, 1, nil))(b)[0]
		equal(b, "the reason", *dead.DeadLetterReason, "MaxDeliveryCountExceeded")
	})
}

func TestDeferredMessageComesByItsNumber(t *testing.T) {
	eachWay(t, func(b *bench, held func(*sdk.ReceivedMessage) *sdk.ReceivedMessage) {
		b.send(b.queue(jms.Settings{}), "a", "b")
		r := b.receiver("q")
		for _, body := range []string{"a", "b"} {
			b.check(r.DeferMessage(b.ctx, held(b.expect(r, body, 1)), &sdk.DeferMessageOptions{PropertiesToModify: object{"why": "later"}}))
		}
		b.expectNone(r)
		m := must(r.ReceiveDeferredMessages(b.ctx, []int64{1}, nil))(b)[0]
		equal(b, "the message", []any{string(m.Body), m.State, m.ApplicationProperties}, []any{"a", sdk.MessageStateDeferred, object{"why": "later"}})
		b.check(r.RenewMessageLock(b.ctx, m, nil))
		b.check(r.CompleteMessage(b.ctx, m, nil))
		_, err := r.ReceiveDeferredMessages(b.ctx, []int64{1}, nil)
		b.expectCode(err, sdk.CodeNotFound)

		deleting := must(b.client.NewReceiverForQueue("q", &sdk.ReceiverOptions{ReceiveMode: sdk.ReceiveModeReceiveAndDelete}))(b)
		equal(b, "the other", bodies(must(deleting.ReceiveDeferredMessages(b.ctx, []int64{2}, nil))(b)), []string{"b"})
		equal(b, "the messages left", b.active("q"), 0)
	})
}

func TestDeadLetterQueue(t *testing.T) {
	eachWay(t, func(b *bench, held func(*sdk.ReceivedMessage) *sdk.ReceivedMessage) {
		b.send(b.queue(jms.Settings{}), "explained", "bare")
		r, dead := b.receiver("q"), b.deadLetters("q")
		b.check(r.DeadLetterMessage(b.ctx, held(b.expect(r, "explained", 1)), &sdk.DeadLetterOptions{
			Reason: new("why"), ErrorDescription: new("how"), PropertiesToModify: object{"k": true, "null": nil},
		}))
		b.check(r.DeadLetterMessage(b.ctx, held(b.expect(r, "bare", 1)), nil))

		b.check(dead.AbandonMessage(b.ctx, held(b.expect(dead, "explained", 1)), nil))
		m := b.expect(dead, "explained", 1)
		equal(b, "the properties", m.ApplicationProperties, object{"DeadLetterReason": "why", "DeadLetterErrorDescription": "how", "k": true})
		b.check(dead.CompleteMessage(b.ctx, held(m), nil))
		m = b.expect(dead, "bare", 1)
		equal(b, "the properties", len(m.ApplicationProperties), 0)
		if err := dead.DeadLetterMessage(b.ctx, held(m), nil); err == nil || !strings.Contains(err.Error(), "cannot be dead-lettered again") {
			b.Fatalf("got the error %v", err)
		}
		equal(b, "the dead letters", bodies(must(dead.PeekMessages(b.ctx, 9, nil))(b)), []string{"bare"})
	})
}

func TestForwardedDeadLetterNamesItsSource(t *testing.T) {
	script(t, func(b *bench) {
		b.create(queue("morgue"), jms.Settings{})
		b.send(b.queue(jms.Settings{ForwardDeadLettersTo: "morgue"}), "m")
		r := b.receiver("q")
		b.check(r.DeadLetterMessage(b.ctx, b.expect(r, "m", 1), nil))
		m := b.expect(b.receiver("morgue"), "m", 1)
		equal(b, "the source", *m.DeadLetterSource, "q")
		equal(b, "the properties", len(m.ApplicationProperties), 0)
	})
}

func TestLockIsRenewedAndThenLost(t *testing.T) {
	eachWay(t, func(b *bench, held func(*sdk.ReceivedMessage) *sdk.ReceivedMessage) {
		b.send(b.queue(jms.Settings{LockDuration: 30 * time.Second}), "m")
		r := b.receiver("q")
		m := held(b.expect(r, "m", 1))
		for range 3 {
			time.Sleep(20 * time.Second)
			b.check(r.RenewMessageLock(b.ctx, m, nil))
			b.sameTime("the lock's end", *m.LockedUntil, time.Now().Add(30*time.Second))
		}
		time.Sleep(31 * time.Second)
		b.expectCode(r.RenewMessageLock(b.ctx, m, nil), sdk.CodeLockLost)
		b.expectCode(r.CompleteMessage(b.ctx, m, nil), sdk.CodeLockLost)
		b.expect(r, "m", 2)
	})
}

func TestLockOutlivesItsClient(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "m")
		m := b.expect(b.receiver("q"), "m", 1)
		b.check(b.client.Close(b.ctx))
		b.client = b.connect()
		r := b.receiver("q")
		b.expectNone(r)
		b.check(r.CompleteMessage(b.ctx, &sdk.ReceivedMessage{LockToken: m.LockToken}, nil))
		equal(b, "the messages left", b.active("q"), 0)
	})
}

func TestOutcomesMeanWhatTheirClientMeans(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "m")
		countAfterModified := func(s *goamqp.Session) uint32 {
			r := must(s.NewReceiver(b.ctx, "q", &goamqp.ReceiverOptions{SettlementMode: goamqp.ReceiverSettleModeSecond.Ptr()}))(b)
			defer r.Close(b.ctx)
			b.check(r.ModifyMessage(b.ctx, must(r.Receive(b.ctx, nil))(b), nil))
			return must(b.receiver("q").PeekMessages(b.ctx, 1, nil))(b)[0].RawAMQPMessage.Header.DeliveryCount
		}
		equal(b, "the count after a plain client", countAfterModified(b.session()), 0)
		equal(b, "the count after a Service Bus client", countAfterModified(b.authorized()), 1)
	})
}

func TestTooManyPropertiesRefuseOnlyTheSettlement(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "m")
		r := must(b.authorized().NewReceiver(b.ctx, "q", &goamqp.ReceiverOptions{SettlementMode: goamqp.ReceiverSettleModeSecond.Ptr()}))(b)
		large := &goamqp.ModifyMessageOptions{Annotations: goamqp.Annotations{"a": strings.Repeat("x", 70_000)}}
		b.expectCondition(r.ModifyMessage(b.ctx, must(r.Receive(b.ctx, nil))(b), large), goamqp.ErrCondMessageSizeExceeded, "properties to modify")
		b.send(b.sender("q"), "next")
		equal(b, "the next message", string(must(r.Receive(b.ctx, nil))(b).GetData()), "next")
	})
}
