//go:build interop

package servicebus

import (
	"crypto/tls"
	"testing"
	"time"

	sb "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
)

func TestSendBatchAndBothReceiveModes(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{})
	properties := map[string]any{"city": "Zürich", "quantity": int64(3)}
	n.send("orders", &sb.Message{Body: []byte("single"), Subject: new("sale"), ApplicationProperties: properties})
	sender := n.sender("orders")
	batch, err := sender.NewMessageBatch(n.ctx, nil)
	n.check(err)
	n.check(batch.AddMessage(text("first"), nil))
	n.check(batch.AddMessage(text("second"), nil))
	n.check(sender.SendMessageBatch(n.ctx, batch, nil))

	receiver := n.receiver("orders", nil)
	locked := n.expect(receiver, "single", 1)
	n.expect(n.receiver("orders", deleting), "first", 1)

	n.equal("subject", locked.Subject, new("sale"))
	n.equal("properties", locked.ApplicationProperties, properties)
	n.holds(receiver, "single", "second")
}

func TestSettlementsAndTheDeadLetterQueue(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{})
	n.send("orders", text("order"))
	receiver := n.receiver("orders", nil)

	changes := map[string]any{"attempt": "second"}
	n.check(receiver.AbandonMessage(n.ctx, n.expect(receiver, "order", 1), &sb.AbandonMessageOptions{PropertiesToModify: changes}))
	again := n.expect(receiver, "order", 2)
	n.equal("properties", again.ApplicationProperties, changes)

	n.check(receiver.DeferMessage(n.ctx, again, nil))
	deferred, err := receiver.ReceiveDeferredMessages(n.ctx, []int64{*again.SequenceNumber}, nil)
	n.check(err)
	n.equal("deferred", texts(deferred), []string{"order"})

	n.check(receiver.DeadLetterMessage(n.ctx, deferred[0], &sb.DeadLetterOptions{Reason: new("Invalid")}))
	n.holds(receiver)
	receiver = n.receiver("orders", deadLetters)
	dead := n.expect(receiver, "order", 2)
	n.equal("reason", dead.DeadLetterReason, new("Invalid"))

	n.check(receiver.CompleteMessage(n.ctx, dead, nil))
	n.holds(receiver)
}

func TestLockIsRenewedAndThenLost(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{LockDuration: new("PT3S")})
	n.send("orders", text("order"))
	receiver := n.receiver("orders", nil)
	m := n.expect(receiver, "order", 1)

	for first := *m.LockedUntil; m.LockedUntil.Sub(first) < 100*time.Millisecond; {
		n.check(receiver.RenewMessageLock(n.ctx, m, nil))
	}
	n.expect(n.receiver("orders", deleting), "order", 2)

	if early := time.Until(*m.LockedUntil); early > 0 {
		t.Errorf("the lock ended %v early", early)
	}
	n.wantCode(receiver.CompleteMessage(n.ctx, m, nil), sb.CodeLockLost)
}

func TestSessions(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("chats", admin.QueueProperties{RequiresSession: new(true)})
	n.send("chats",
		&sb.Message{Body: []byte("a1"), SessionID: new("ann")},
		&sb.Message{Body: []byte("b1"), SessionID: new("bob")},
		&sb.Message{Body: []byte("a2"), SessionID: new("ann")})

	ann := n.session("chats", "ann")
	n.check(ann.CompleteMessage(n.ctx, n.expect(ann, "a1", 1), nil))
	n.expect(ann, "a2", 1)
	n.check(ann.RenewSessionLock(n.ctx, nil))

	next, err := n.client.AcceptNextSessionForQueue(n.ctx, "chats", nil)
	n.check(err)
	n.equal("next session", next.SessionID(), "bob")
	n.expect(next, "b1", 1)
}

func TestScheduleAndCancel(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{})
	sender, receiver := n.sender("orders"), n.receiver("orders", deleting)
	numbers, err := sender.ScheduleMessages(n.ctx, []*sb.Message{text("cancelled"), text("kept")}, time.Now().Add(time.Hour), nil)
	n.check(err)
	n.check(sender.CancelScheduledMessages(n.ctx, numbers[:1], nil))
	due := time.Now().Add(time.Second).Truncate(time.Millisecond)
	_, err = sender.ScheduleMessages(n.ctx, []*sb.Message{text("soon")}, due, nil)
	n.check(err)

	n.expect(receiver, "soon", 1)

	if early := time.Until(due); early > 0 {
		t.Errorf("the message came %v early", early)
	}
	n.holds(receiver, "kept")
}

// storeRule selects one store's sales and marks them.
var storeRule = admin.CreateRuleOptions{
	Name:   new("store1"),
	Filter: &admin.SQLFilter{Expression: "StoreName = @store AND sys.Label = 'sale'", Parameters: map[string]any{"@store": "Store1"}},
	Action: &admin.SQLAction{Expression: "SET Audited = TRUE"},
}

// checkStoreRule publishes to a subscription that has only storeRule.
func (n *namespace) checkStoreRule(topic, subscription string) {
	n.t.Helper()
	for _, store := range []string{"Store2", "Store1"} {
		n.send(topic, &sb.Message{Body: []byte(store), Subject: new("sale"), ApplicationProperties: map[string]any{"StoreName": store}})
	}
	receiver := n.subscriber(topic, subscription)
	m := n.expect(receiver, "Store1", 1)
	n.equal("properties", m.ApplicationProperties, map[string]any{"StoreName": "Store1", "Audited": true, "RuleName": "store1"})
	n.check(receiver.CompleteMessage(n.ctx, m, nil))
	n.holds(receiver)
}

func TestRuleSelectsAndAnnotates(t *testing.T) {
	n := newNamespace(t)

	n.createSubscription("sales", "audit", storeRule)

	n.checkStoreRule("sales", "audit")
}

func TestAdminClient(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{})
	n.send("orders", text("a"), text("b"))

	queue, err := n.admin.GetQueue(n.ctx, "orders", nil)
	n.check(err)
	queue.MaxDeliveryCount = new(int32(4))
	_, err = n.admin.UpdateQueue(n.ctx, "orders", queue.QueueProperties, nil)
	n.check(err)
	page, err := n.admin.NewListQueuesPager(nil).NextPage(n.ctx)
	n.check(err)
	n.equal("queues", len(page.Queues), 1)
	n.equal("max deliveries", *page.Queues[0].MaxDeliveryCount, int32(4))
	counts, err := n.admin.GetQueueRuntimeProperties(n.ctx, "orders", nil)
	n.check(err)
	n.equal("active messages", counts.ActiveMessageCount, int32(2))

	_, err = n.admin.DeleteQueue(n.ctx, "orders", nil)
	n.check(err)
	queue, err = n.admin.GetQueue(n.ctx, "orders", nil)
	n.check(err)
	n.equal("the queue is gone", queue == nil, true)
}

func TestTLSPortServesAdminAndData(t *testing.T) {
	n := newNamespace(t)
	// Without ServerName the SDK checks the certificate against the host and the port.
	n.connect(connectionString(n.broker.AMQPS), sb.ClientOptions{TLSConfig: &tls.Config{RootCAs: n.roots, ServerName: "localhost"}})

	n.createQueue("orders", admin.QueueProperties{})
	n.send("orders", text("secret"))

	n.expect(n.receiver("orders", nil), "secret", 1)
}
