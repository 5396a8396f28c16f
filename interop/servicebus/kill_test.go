//go:build interop

package servicebus

import (
	"testing"
	"time"

	sb "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
)

// Each test kills the broker right after the confirmation that it is about, so
// that no later write can carry a change that was confirmed too early.

func TestRulesSurviveAKill(t *testing.T) {
	n := newNamespace(t)
	n.createSubscription("sales", "audit", storeRule)

	n.restart(n.broker.Kill)

	page, err := n.admin.NewListRulesPager("sales", "audit", nil).NextPage(n.ctx)
	n.check(err)
	n.equal("rules", len(page.Rules), 1)
	n.equal("filter", page.Rules[0].Filter, storeRule.Filter)
	n.checkStoreRule("sales", "audit")
}

func TestDeferredMessageSurvivesAKill(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{})
	n.send("orders", text("deferred"), text("active"))
	receiver := n.receiver("orders", nil)
	m := n.expect(receiver, "deferred", 1)
	changes := map[string]any{"waitsFor": "payment"}
	n.check(receiver.DeferMessage(n.ctx, m, &sb.DeferMessageOptions{PropertiesToModify: changes}))

	n.restart(n.broker.Kill)

	receiver = n.receiver("orders", nil)
	n.expect(receiver, "active", 1)
	deferred, err := receiver.ReceiveDeferredMessages(n.ctx, []int64{*m.SequenceNumber}, nil)
	n.check(err)
	n.equal("deferred", texts(deferred), []string{"deferred"})
	n.equal("properties", deferred[0].ApplicationProperties, changes)
}

func TestScheduleAndCancellationSurviveAKill(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{})
	later := time.Now().Add(time.Hour).Truncate(time.Millisecond)
	numbers, err := n.sender("orders").ScheduleMessages(n.ctx, []*sb.Message{text("cancelled"), text("later")}, later, nil)
	n.check(err)
	n.restart(n.broker.Kill)
	sender := n.sender("orders")
	_, err = sender.ScheduleMessages(n.ctx, []*sb.Message{text("soon")}, time.Now().Add(2*time.Second), nil)
	n.check(err)
	n.check(sender.CancelScheduledMessages(n.ctx, numbers[:1], nil))

	n.restart(n.broker.Kill)

	receiver := n.receiver("orders", deleting)
	n.expect(receiver, "soon", 1)
	left := n.peek(receiver)
	n.equal("left", texts(left), []string{"later"})
	n.equal("number", *left[0].SequenceNumber, numbers[1])
	n.equal("state", left[0].State, sb.MessageStateScheduled)
	n.equal("time", left[0].ScheduledEnqueueTime.UnixMilli(), later.UnixMilli())
}

func TestSessionStateSurvivesAKill(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("chats", admin.QueueProperties{RequiresSession: new(true)})
	session := n.session("chats", "ann")

	for _, state := range [][]byte{[]byte("first"), {0, 0xff}, nil} {
		n.check(session.SetSessionState(n.ctx, state, nil))

		n.restart(n.broker.Kill)

		session = n.session("chats", "ann")
		got, err := session.GetSessionState(n.ctx, nil)
		n.check(err)
		n.equal("state", got, state)
	}
}

func TestDeliveryCountSurvivesAKill(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{MaxDeliveryCount: new(int32(3))})
	n.send("orders", text("poison"))

	for deliveries := uint32(1); deliveries <= 3; deliveries++ {
		receiver := n.receiver("orders", nil)
		n.check(receiver.AbandonMessage(n.ctx, n.expect(receiver, "poison", deliveries), nil))
		n.restart(n.broker.Kill)
	}

	n.holds(n.receiver("orders", nil))
	dead := n.peek(n.receiver("orders", deadLetters))
	n.equal("dead letters", texts(dead), []string{"poison"})
	n.equal("reason", dead[0].DeadLetterReason, new("MaxDeliveryCountExceeded"))
}

func TestDuplicateWindowSurvivesAKill(t *testing.T) {
	n := newNamespace(t)
	n.createQueue("orders", admin.QueueProperties{RequiresDuplicateDetection: new(true)})
	identified := func(id string) *sb.Message { return &sb.Message{Body: []byte(id), MessageID: &id} }
	n.send("orders", identified("consumed"))
	n.expect(n.receiver("orders", deleting), "consumed", 1)
	n.send("orders", identified("waiting"))

	n.restart(n.broker.Kill)

	n.send("orders", identified("consumed"), identified("waiting"), identified("new"))
	n.holds(n.receiver("orders", nil), "waiting", "new")
}
