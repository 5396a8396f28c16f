package amqp_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/bridge/amqp/wire"
)

// client is go-amqp, connected over TCP to the embedded broker.
type client struct {
	testing.TB
	ctx     context.Context
	broker  *jetbus.Broker
	conn    *goamqp.Conn
	session *goamqp.Session
}

func start(t testing.TB, configure func(*jetbus.Config), options *goamqp.ConnOptions) *client {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cfg := jetbus.DefaultConfig()
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP = t.TempDir(), "127.0.0.1:0", "", ""
	if configure != nil {
		configure(&cfg)
	}
	c := &client{TB: t, ctx: ctx}
	var err error
	c.broker, err = jetbus.Start(ctx, cfg)
	c.check(err)
	t.Cleanup(func() { c.check(c.broker.Close()) })
	c.conn, err = goamqp.Dial(ctx, "amqp://"+c.broker.AMQPAddr(), options)
	c.check(err)
	t.Cleanup(func() { c.conn.Close() })
	c.session, err = c.conn.NewSession(ctx, nil)
	c.check(err)
	return c
}

func (c *client) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) sender(address string, options *goamqp.SenderOptions) *goamqp.Sender {
	c.Helper()
	s, err := c.session.NewSender(c.ctx, address, options)
	c.check(err)
	return s
}

func (c *client) receiver(address string, options *goamqp.ReceiverOptions) *goamqp.Receiver {
	c.Helper()
	r, err := c.session.NewReceiver(c.ctx, address, options)
	c.check(err)
	return r
}

func (c *client) send(s *goamqp.Sender, bodies ...string) {
	c.Helper()
	for _, body := range bodies {
		c.check(s.Send(c.ctx, goamqp.NewMessage([]byte(body)), nil))
	}
}

func (c *client) expect(r *goamqp.Receiver, body string, count uint32) *goamqp.Message {
	c.Helper()
	m, err := r.Receive(c.ctx, nil)
	c.check(err)
	equal(c, "the body", string(m.GetData()), body)
	equal(c, "the delivery-count", m.Header.DeliveryCount, count)
	return m
}

func (c *client) expectEmpty(address string) {
	c.Helper()
	r := c.receiver(address, &goamqp.ReceiverOptions{Credit: -1})
	c.check(r.IssueCredit(1))
	c.check(r.DrainCredit(c.ctx, nil))
	equal(c, "the message left over", r.Prefetched(), nil)
}

func (c *client) wantError(err error, condition goamqp.ErrCond, text string) {
	c.Helper()
	if e, ok := errors.AsType[*goamqp.Error](err); !ok || e.Condition != condition || !strings.Contains(e.Description, text) {
		c.Fatalf("got error %v, want %s with %q", err, condition, text)
	}
}

func TestClientInEverySettleMode(t *testing.T) {
	c := start(t, nil, &goamqp.ConnOptions{SASLType: goamqp.SASLTypePlain("user", "secret")})
	for _, snd := range []goamqp.SenderSettleMode{goamqp.SenderSettleModeUnsettled, goamqp.SenderSettleModeSettled, goamqp.SenderSettleModeMixed} {
		for _, rcv := range []goamqp.ReceiverSettleMode{goamqp.ReceiverSettleModeFirst, goamqp.ReceiverSettleModeSecond} {
			s := c.sender("q", &goamqp.SenderOptions{SettlementMode: &snd, RequestedReceiverSettleMode: &rcv})
			r := c.receiver("q", &goamqp.ReceiverOptions{RequestedSenderSettleMode: &snd, SettlementMode: &rcv})
			c.send(s, "a", "b")
			c.check(r.AcceptMessage(c.ctx, c.expect(r, "a", 0)))
			c.check(r.AcceptMessage(c.ctx, c.expect(r, "b", 0)))
			c.check(s.Close(c.ctx))
			c.check(r.Close(c.ctx))
		}
	}
	c.expectEmpty("q")
	c.check(c.session.Close(c.ctx))
	c.check(c.conn.Close())
}

func TestClientOutcomes(t *testing.T) {
	c := start(t, nil, &goamqp.ConnOptions{SASLType: goamqp.SASLTypeAnonymous()})
	confirmed := &goamqp.ReceiverOptions{SettlementMode: goamqp.ReceiverSettleModeSecond.Ptr()}
	s, r := c.sender("q", nil), c.receiver("q", confirmed)
	c.send(s, "m")

	c.check(r.ReleaseMessage(c.ctx, c.expect(r, "m", 0)))
	c.check(r.ModifyMessage(c.ctx, c.expect(r, "m", 0), &goamqp.ModifyMessageOptions{Annotations: goamqp.Annotations{"x-opt-step": "two"}}))
	m := c.expect(r, "m", 0)
	equal(c, "the annotation", m.Annotations["x-opt-step"], "two")
	c.check(r.ModifyMessage(c.ctx, m, &goamqp.ModifyMessageOptions{DeliveryFailed: true}))
	c.check(r.ModifyMessage(c.ctx, c.expect(r, "m", 1), &goamqp.ModifyMessageOptions{UndeliverableHere: true}))
	c.send(s, "next")
	c.check(r.AcceptMessage(c.ctx, c.expect(r, "next", 0)))

	other := c.receiver("q", confirmed)
	c.check(other.RejectMessage(c.ctx, c.expect(other, "m", 1), &goamqp.Error{Condition: "app:bad-order", Description: "no such item"}))
	dead := c.expect(c.receiver("q/$DeadLetterQueue", nil), "m", 1)
	equal(c, "the reason", dead.ApplicationProperties["DeadLetterReason"], "app:bad-order")
	equal(c, "the description", dead.ApplicationProperties["DeadLetterErrorDescription"], "no such item")
}

func TestClientTopic(t *testing.T) {
	c := start(t, nil, nil)
	c.check(c.receiver("news/Subscriptions/archive", nil).Close(c.ctx))
	live := c.receiver("news", &goamqp.ReceiverOptions{SourceCapabilities: []string{"topic"}})
	c.send(c.sender("news", &goamqp.SenderOptions{TargetCapabilities: []string{"topic"}}), "m")
	c.expect(live, "m", 0)
	c.expect(c.receiver("news/Subscriptions/archive", nil), "m", 0)
}

func TestClientLargeMessages(t *testing.T) {
	for _, frameSize := range []uint32{512, 1 << 20} {
		c := start(t, nil, &goamqp.ConnOptions{MaxFrameSize: frameSize})
		body := make([]byte, 3<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(body)
		c.send(c.sender("q", nil), string(body))
		m, err := c.receiver("q", nil).Receive(c.ctx, nil)
		c.check(err)
		equal(c, "that the body is the same", bytes.Equal(m.GetData(), body), true)
	}
}

func TestClientHearsRefusals(t *testing.T) {
	c := start(t, func(cfg *jetbus.Config) { cfg.NoAutoCreate = true }, nil)
	_, err := c.session.NewSender(c.ctx, "nowhere", nil)
	c.wantError(err, goamqp.ErrCondNotFound, "nowhere")
	_, err = c.session.NewReceiver(c.ctx, "q", &goamqp.ReceiverOptions{Filters: []goamqp.LinkFilter{goamqp.NewSelectorFilter("a = = 1")}})
	c.wantError(err, goamqp.ErrCondInvalidField, "5")
	c.check(c.session.Close(c.ctx))
}

func TestClientHearsOfShutdown(t *testing.T) {
	c := start(t, nil, nil)
	c.check(c.broker.Close())
	<-c.conn.Done()
	c.wantError(c.conn.Err(), goamqp.ErrCondConnectionForced, "shutting down")
}

func TestClientStreamKeepsItsOrder(t *testing.T) {
	const n = 5000
	c := start(t, nil, nil)
	s, r := c.sender("q", nil), c.receiver("q", &goamqp.ReceiverOptions{Credit: 1000})
	receipts := make(chan goamqp.SendReceipt, 500)
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		defer close(receipts)
		body := make([]byte, 1024)
		for i := range n {
			binary.BigEndian.PutUint64(body, uint64(i))
			receipt, err := s.SendWithReceipt(c.ctx, goamqp.NewMessage(body), nil)
			if err != nil {
				c.Error(err)
				return
			}
			receipts <- receipt
		}
	})
	sending.Go(func() {
		for receipt := range receipts {
			state, err := receipt.Wait(c.ctx)
			if _, accepted := state.(*goamqp.StateAccepted); !accepted {
				c.Errorf("got %v, error %v", state, err)
			}
		}
	})
	for i := range n {
		m, err := r.Receive(c.ctx, nil)
		c.check(err)
		equal(c, "the message's number", binary.BigEndian.Uint64(m.GetData()), uint64(i))
		c.check(r.AcceptMessage(c.ctx, m))
	}
}

// Over TCP, a socket that is closed with input unread is reset.
func TestCloseReachesAClientThatIsStillSending(t *testing.T) {
	c := start(t, nil, nil)
	nc, err := net.Dial("tcp", c.broker.AMQPAddr())
	c.check(err)
	defer nc.Close()
	_, err = nc.Write(append(append([]byte(wire.HeaderAMQP), frame(&wire.Open{MaxFrameSize: 512})...), make([]byte, 4<<20)...))
	c.check(err)
	answer, err := io.ReadAll(nc)
	c.check(err)
	equal(c, "that the cause was named", bytes.Contains(answer, []byte("smaller than its own header")), true)
}
