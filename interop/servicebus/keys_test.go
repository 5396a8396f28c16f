//go:build interop

package servicebus

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	sb "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
)

const withUsers = "--users=testdata/users.yaml"

// logIn makes new clients under a user's name, with the key that the holder has in the users file.
func (n *namespace) logIn(user, holder string) {
	login := strings.NewReplacer("RootManageSharedAccessKey", user, "SAS_KEY_VALUE", holder+"+key/only+for/these+tests/0000000000000=")
	n.connect(login.Replace(connectionString(n.broker.AMQP))+";UseDevelopmentEmulator=true", sb.ClientOptions{})
}

func (n *namespace) wantStatus(err error, status int, says string) {
	n.t.Helper()
	if failure, ok := errors.AsType[*azcore.ResponseError](err); !ok || failure.StatusCode != status || !strings.Contains(err.Error(), says) {
		n.t.Fatalf("got %v, want %d and %q", err, status, says)
	}
}

func TestAKeyHasItsUsersRightsAndNoMore(t *testing.T) {
	n := newNamespace(t, withUsers)
	n.logIn("owner", "owner")
	n.createQueue("eu/orders", admin.QueueProperties{})
	n.createQueue("inbox", admin.QueueProperties{ForwardTo: new("sb://localhost/eu/orders")})
	n.createSubscription("Prices", "audit", admin.CreateRuleOptions{Name: new("all"), Filter: &admin.TrueFilter{}})
	page, err := n.admin.NewListQueuesPager(nil).NextPage(n.ctx)
	n.check(err)
	n.equal("queues", len(page.Queues), 2)

	n.logIn("shop", "shop")
	n.send("eu/orders", text("tea"))
	_, err = n.sender("Prices").ScheduleMessages(n.ctx, []*sb.Message{text("dear")}, time.Now(), nil)
	n.check(err)
	_, err = n.receiver("eu/orders", nil).ReceiveMessages(n.ctx, 1, nil)
	n.wantCode(err, sb.CodeUnauthorizedAccess)
	_, err = n.admin.DeleteQueue(n.ctx, "eu/orders", nil)
	n.wantStatus(err, http.StatusUnauthorized, "lacks the Manage right")

	n.logIn("billing", "billing")
	receiver := n.receiver("eu/orders", nil)
	order := n.expect(receiver, "tea", 1)
	n.check(receiver.RenewMessageLock(n.ctx, order, nil))
	n.check(receiver.DeadLetterMessage(n.ctx, order, nil))
	n.holds(n.receiver("eu/orders", deadLetters), "tea")
	n.expect(n.subscriber("Prices", "audit"), "dear", 1)
	n.wantCode(n.sender("eu/orders").SendMessage(n.ctx, text("tea"), nil), sb.CodeUnauthorizedAccess)

	n.logIn("owner", "shop")
	n.wantCode(n.sender("eu/orders").SendMessage(n.ctx, text("tea"), nil), sb.CodeUnauthorizedAccess)
	_, err = n.admin.GetQueue(n.ctx, "eu/orders", nil)
	n.wantStatus(err, http.StatusUnauthorized, "made by no key of that name")
}

func TestWithUsersAnEntityKeepsItsAuthorizationRulesAndGetsNoMore(t *testing.T) {
	n := newNamespace(t)
	rules := []admin.AuthorizationRule{{KeyName: new("app"), AccessRights: []admin.AccessRight{admin.AccessRightSend}}}
	n.createQueue("old", admin.QueueProperties{AuthorizationRules: rules})
	n.flags = append(n.flags, withUsers)
	n.restart(n.broker.Stop)
	n.logIn("owner", "owner")

	old, err := n.admin.GetQueue(n.ctx, "old", nil)
	n.check(err)
	updated, err := n.admin.UpdateQueue(n.ctx, "old", old.QueueProperties, nil)
	n.check(err)
	n.equal("the key", updated.AuthorizationRules[0].PrimaryKey, old.AuthorizationRules[0].PrimaryKey)

	old.AuthorizationRules[0].PrimaryKey = nil
	_, err = n.admin.UpdateQueue(n.ctx, "old", old.QueueProperties, nil)
	n.wantStatus(err, http.StatusBadRequest, "would let nobody in")
	_, err = n.admin.CreateTopic(n.ctx, "new", &admin.CreateTopicOptions{Properties: &admin.TopicProperties{AuthorizationRules: rules}})
	n.wantStatus(err, http.StatusBadRequest, "would let nobody in")
}
