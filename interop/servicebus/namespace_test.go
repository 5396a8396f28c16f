//go:build interop

// Package servicebus runs the Azure SDK for Go against the built binary. The
// folders beside it do the same in other languages.
package servicebus

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	sb "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"

	"jetbus/interop/internal/server"
)

// patience only turns a hang into a failure.
const patience = 2 * time.Minute

// noRetry keeps the SDK from hiding a fault.
var noRetry = sb.RetryOptions{MaxRetries: -1}

// namespace is one test's broker and its clients. A method that fails ends the test.
type namespace struct {
	t   *testing.T
	ctx context.Context

	data  string
	flags []string
	roots *x509.CertPool

	broker *server.Server
	client *sb.Client
	admin  *admin.Client
}

func newNamespace(t *testing.T, flags ...string) *namespace {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	ca, tlsFlags := server.MustCertify(t)
	n := &namespace{t: t, ctx: ctx, data: t.TempDir(), flags: append(flags, tlsFlags...), roots: x509.NewCertPool()}
	pem, err := os.ReadFile(ca)
	n.check(err)
	n.roots.AppendCertsFromPEM(pem)
	n.start()
	return n
}

// start runs the broker on its data. One connection string serves both clients.
func (n *namespace) start() {
	n.t.Helper()
	n.broker = server.MustStart(n.t, n.data, n.flags...)
	n.connect(connectionString(n.broker.AMQP)+";UseDevelopmentEmulator=true", sb.ClientOptions{})
}

// restart ends the broker by Stop or Kill, while its clients are still connected.
func (n *namespace) restart(end func() error) {
	n.t.Helper()
	n.check(end())
	n.start()
}

func connectionString(url string) string {
	_, address, _ := strings.Cut(url, "://")
	return "Endpoint=sb://" + address + ";SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE"
}

func (n *namespace) connect(connectionString string, options sb.ClientOptions) {
	n.t.Helper()
	options.RetryOptions = noRetry
	client, err := sb.NewClientFromConnectionString(connectionString, &options)
	n.check(err)
	n.t.Cleanup(func() { client.Close(context.Background()) })
	n.client = client

	var adminOptions admin.ClientOptions
	adminOptions.Transport = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: n.roots}}}
	adminOptions.Retry.MaxRetries = -1
	n.admin, err = admin.NewClientFromConnectionString(connectionString, &adminOptions)
	n.check(err)
}

func (n *namespace) check(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *namespace) equal(what string, got, want any) {
	n.t.Helper()
	if !reflect.DeepEqual(got, want) {
		n.t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func (n *namespace) wantCode(err error, code sb.Code) {
	n.t.Helper()
	if failure, ok := errors.AsType[*sb.Error](err); !ok || failure.Code != code {
		n.t.Fatalf("got %v, want the code %s", err, code)
	}
}

func (n *namespace) createQueue(name string, properties admin.QueueProperties) {
	n.t.Helper()
	_, err := n.admin.CreateQueue(n.ctx, name, &admin.CreateQueueOptions{Properties: &properties})
	n.check(err)
}

// createSubscription also creates the topic. The rule takes the place of $Default.
func (n *namespace) createSubscription(topic, name string, rule admin.CreateRuleOptions) {
	n.t.Helper()
	_, err := n.admin.CreateTopic(n.ctx, topic, nil)
	n.check(err)
	_, err = n.admin.CreateSubscription(n.ctx, topic, name, nil)
	n.check(err)
	_, err = n.admin.CreateRule(n.ctx, topic, name, &rule)
	n.check(err)
	_, err = n.admin.DeleteRule(n.ctx, topic, name, "$Default", nil)
	n.check(err)
}

func (n *namespace) sender(entity string) *sb.Sender {
	n.t.Helper()
	sender, err := n.client.NewSender(entity, nil)
	n.check(err)
	return sender
}

func (n *namespace) receiver(queue string, options *sb.ReceiverOptions) *sb.Receiver {
	n.t.Helper()
	receiver, err := n.client.NewReceiverForQueue(queue, options)
	n.check(err)
	return receiver
}

func (n *namespace) subscriber(topic, subscription string) *sb.Receiver {
	n.t.Helper()
	receiver, err := n.client.NewReceiverForSubscription(topic, subscription, nil)
	n.check(err)
	return receiver
}

func (n *namespace) session(queue, id string) *sb.SessionReceiver {
	n.t.Helper()
	session, err := n.client.AcceptSessionForQueue(n.ctx, queue, id, nil)
	n.check(err)
	return session
}

func (n *namespace) send(entity string, messages ...*sb.Message) {
	n.t.Helper()
	sender := n.sender(entity)
	for _, m := range messages {
		n.check(sender.SendMessage(n.ctx, m, nil))
	}
}

// source is a receiver with or without a session.
type source interface {
	ReceiveMessages(context.Context, int, *sb.ReceiveMessagesOptions) ([]*sb.ReceivedMessage, error)
	PeekMessages(context.Context, int, *sb.PeekMessagesOptions) ([]*sb.ReceivedMessage, error)
}

// expect receives the next message, and checks its text and how often it has been delivered.
func (n *namespace) expect(from source, text string, deliveries uint32) *sb.ReceivedMessage {
	n.t.Helper()
	messages, err := from.ReceiveMessages(n.ctx, 1, nil)
	n.check(err)
	n.equal("received", texts(messages), []string{text})
	n.equal("deliveries of "+text, messages[0].DeliveryCount, deliveries)
	return messages[0]
}

// peek lists all that an entity holds, whether locked, deferred or scheduled.
func (n *namespace) peek(from source) (all []*sb.ReceivedMessage) {
	n.t.Helper()
	for next := int64(0); ; next = *all[len(all)-1].SequenceNumber + 1 {
		page, err := from.PeekMessages(n.ctx, 250, &sb.PeekMessagesOptions{FromSequenceNumber: &next})
		n.check(err)
		if len(page) == 0 {
			return all
		}
		all = append(all, page...)
	}
}

func (n *namespace) holds(from source, want ...string) {
	n.t.Helper()
	n.equal("the entity holds", texts(n.peek(from)), want)
}

func text(body string) *sb.Message { return &sb.Message{Body: []byte(body)} }

func texts(messages []*sb.ReceivedMessage) (bodies []string) {
	for _, m := range messages {
		bodies = append(bodies, string(m.Body))
	}
	return bodies
}

var (
	deleting    = &sb.ReceiverOptions{ReceiveMode: sb.ReceiveModeReceiveAndDelete}
	deadLetters = &sb.ReceiverOptions{SubQueue: sb.SubQueueDeadLetter}
)
