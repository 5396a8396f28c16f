package servicebus_test

import (
	"context"
	"errors"
	"net"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	goamqp "github.com/Azure/go-amqp"
	"github.com/rs/zerolog"

	"jetbus/bridge/amqp"
	"jetbus/bridge/servicebus"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// bench is a real broker and its bridge, and the Go SDK connected to it.
type bench struct {
	*testing.T
	ctx     context.Context
	core    *broker.Broker
	server  *amqp.Server
	client  *sdk.Client
	serving sync.WaitGroup
}

func newBench(t *testing.T) *bench {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	b := &bench{T: t, ctx: ctx, core: brokertest.New(t, nil)}
	b.server = servicebus.NewServer(brokertest.Node(b.core), zerolog.Nop(), servicebus.Options{})
	t.Cleanup(func() {
		cancel()
		b.serving.Wait()
	})
	return b
}

// script runs a test over pipes and on a fake clock, so that locks and schedules take no time.
func script(t *testing.T, run func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.client = b.connect()
		run(b)
	})
}

func (b *bench) pipe() net.Conn {
	client, server := net.Pipe()
	b.serving.Go(func() { b.server.Serve(b.ctx, server) })
	return client
}

const credentials = ";SharedAccessKeyName=RootManageSharedAccessKey;SharedAccessKey=SAS_KEY_VALUE;UseDevelopmentEmulator=true"

func (b *bench) connect() *sdk.Client {
	client := must(sdk.NewClientFromConnectionString("Endpoint=sb://127.0.0.1:5672"+credentials, &sdk.ClientOptions{
		NewWebSocketConn: func(context.Context, sdk.NewWebSocketConnArgs) (net.Conn, error) { return b.pipe(), nil },
		RetryOptions:     sdk.RetryOptions{MaxRetries: -1},
	}))(b)
	b.Cleanup(func() { _ = client.Close(b.ctx) })
	return client
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func must[T any](value T, err error) func(*bench) T {
	return func(b *bench) T {
		b.Helper()
		b.check(err)
		return value
	}
}

func equal[T any](b *bench, what string, got, want T) {
	b.Helper()
	if !reflect.DeepEqual(got, want) {
		b.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func (b *bench) sameTime(what string, got, want time.Time) {
	b.Helper()
	equal(b, what, got.UTC().String(), want.UTC().String())
}

func (b *bench) expectCode(err error, want sdk.Code) {
	b.Helper()
	if e, ok := errors.AsType[*sdk.Error](err); !ok || e.Code != want {
		b.Fatalf("got the error %v, want the code %s", err, want)
	}
}

func (b *bench) expectCondition(err error, want goamqp.ErrCond, text string) {
	b.Helper()
	if e, ok := errors.AsType[*goamqp.Error](err); !ok || e.Condition != want || !strings.Contains(e.Description, text) {
		b.Fatalf("got the error %v, want %s with %q", err, want, text)
	}
}

func (b *bench) call(r broker.Request) *broker.Answer {
	b.Helper()
	return must(b.core.Call(b.ctx, broker.Client{}, r))(b)
}

func queue(name string) jms.Address { return jms.Address{Kind: jms.Queue, Name: name} }

func (b *bench) create(address jms.Address, settings jms.Settings) {
	b.Helper()
	b.call(broker.Create{Declaration: jms.Declaration{Address: address, Settings: settings}})
}

// queue makes the queue "q", and returns a sender to it.
func (b *bench) queue(settings jms.Settings) *sdk.Sender {
	b.Helper()
	b.create(queue("q"), settings)
	return b.sender("q")
}

// topic makes the topic "t" with the subscription "s".
func (b *bench) topic() {
	b.Helper()
	b.create(jms.Address{Kind: jms.Topic, Name: "t"}, jms.Settings{})
	b.create(jms.Address{Kind: jms.Topic, Name: "t", Subscription: "s"}, jms.Settings{})
}

func (b *bench) active(name string) int {
	b.Helper()
	return b.call(broker.Describe{Address: queue(name)}).Entities[0].Active
}

func (b *bench) sender(name string) *sdk.Sender { return must(b.client.NewSender(name, nil))(b) }

func (b *bench) receiver(name string) *sdk.Receiver {
	return must(b.client.NewReceiverForQueue(name, nil))(b)
}

func (b *bench) deadLetters(name string) *sdk.Receiver {
	return must(b.client.NewReceiverForQueue(name, &sdk.ReceiverOptions{SubQueue: sdk.SubQueueDeadLetter}))(b)
}

func (b *bench) send(s *sdk.Sender, bodies ...string) {
	b.Helper()
	for _, body := range bodies {
		b.check(s.SendMessage(b.ctx, &sdk.Message{Body: []byte(body)}, nil))
	}
}

type receiver interface {
	ReceiveMessages(context.Context, int, *sdk.ReceiveMessagesOptions) ([]*sdk.ReceivedMessage, error)
}

// expect receives one message. Its count is the SDK's, which starts at 1.
func (b *bench) expect(r receiver, body string, count uint32) *sdk.ReceivedMessage {
	b.Helper()
	m := must(r.ReceiveMessages(b.ctx, 1, nil))(b)[0]
	equal(b, "the body", string(m.Body), body)
	equal(b, "the delivery count", m.DeliveryCount, count)
	return m
}

func (b *bench) expectNone(r receiver) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Second)
	defer cancel()
	if got, err := r.ReceiveMessages(ctx, 1, nil); !errors.Is(err, context.DeadlineExceeded) {
		b.Fatalf("got %q and the error %v, want nothing", bodies(got), err)
	}
}

func bodies(messages []*sdk.ReceivedMessage) (texts []string) {
	for _, m := range messages {
		texts = append(texts, string(m.Body))
	}
	return texts
}

// session connects go-amqp, which is a plain AMQP client until it uses $cbs.
func (b *bench) session() *goamqp.Session {
	b.Helper()
	conn := must(goamqp.NewConn(b.ctx, b.pipe(), nil))(b)
	b.Cleanup(func() { conn.Close() })
	return must(conn.NewSession(b.ctx, nil))(b)
}

func (b *bench) sendPlain(address string, messages ...*goamqp.Message) {
	b.Helper()
	s := must(b.session().NewSender(b.ctx, address, nil))(b)
	for _, m := range messages {
		b.check(s.Send(b.ctx, m, nil))
	}
}

func (b *bench) receivePlain(address string) *goamqp.Message {
	b.Helper()
	r := must(b.session().NewReceiver(b.ctx, address, &goamqp.ReceiverOptions{RequestedSenderSettleMode: goamqp.SenderSettleModeSettled.Ptr()}))(b)
	return must(r.Receive(b.ctx, nil))(b)
}
