//go:build interop

package soak

import (
	"context"
	"net"
	"net/http"
	"time"

	sb "github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
)

// rules replaces a rule in each round, and defers, peeks and renews the copy that its action has changed.
func rules(v *visit) {
	subscriptions := "/topics/" + v.name + "/subscriptions"
	v.rest(http.MethodPost, "/topics", `{"name": "`+v.name+`"}`)
	v.rest(http.MethodPost, subscriptions, `{"name": "picky", "rules": {"only": {"sql": "1 = 0"}}}`)
	c := v.serviceBus()
	out := v.sbSender(c)
	in, err := c.NewReceiverForSubscription(v.name, "picky", nil)
	v.check(err)
	for id := range v.rounds() {
		v.rest(http.MethodPut, subscriptions+"/picky/rules/only", `{"sql": "sys.Label = '`+id+`'", "action": "SET seen = TRUE"}`)
		v.check(out.SendMessage(v.ctx, &sb.Message{Body: body("passed over")}, nil))
		v.check(out.SendMessage(v.ctx, &sb.Message{Body: body(id), Subject: &id}, nil))

		m := v.only(body(id))(in.ReceiveMessages(v.ctx, 1, nil))
		v.check(in.RenewMessageLock(v.ctx, m, nil))
		v.check(in.DeferMessage(v.ctx, m, nil))
		v.only(body(id))(in.PeekMessages(v.ctx, 1, nil))
		m = v.only(body(id))(in.ReceiveDeferredMessages(v.ctx, []int64{*m.SequenceNumber}, nil))
		v.check(in.CompleteMessage(v.ctx, m, nil))
	}
	v.rest(http.MethodDelete, "/topics/"+v.name, "")
}

// sessions uses a new session in each round, and gives it a state for a while.
func sessions(v *visit) {
	c := v.serviceBus()
	out := v.sbSender(c)
	for id := range v.rounds() {
		v.check(out.SendMessage(v.ctx, &sb.Message{Body: body(id), SessionID: &id}, nil))
		in, err := c.AcceptNextSessionForQueue(v.ctx, v.name, nil)
		v.check(err)
		v.check(in.SetSessionState(v.ctx, body(id), nil))
		v.check(in.CompleteMessage(v.ctx, v.only(body(id))(in.ReceiveMessages(v.ctx, 1, nil)), nil))
		v.check(in.SetSessionState(v.ctx, nil, nil))
		v.check(in.Close(v.ctx))
	}
}

// schedules cancels one message long before its time, and waits for another.
func schedules(v *visit) {
	c := v.serviceBus()
	out := v.sbSender(c)
	in, err := c.NewReceiverForQueue(v.name, &sb.ReceiverOptions{ReceiveMode: sb.ReceiveModeReceiveAndDelete})
	v.check(err)
	for id := range v.rounds() {
		distant, err := out.ScheduleMessages(v.ctx, []*sb.Message{{Body: body("cancelled")}}, time.Now().Add(24*time.Hour), nil)
		v.check(err)
		v.check(out.CancelScheduledMessages(v.ctx, distant, nil))
		_, err = out.ScheduleMessages(v.ctx, []*sb.Message{{Body: body(id)}}, time.Now().Add(50*time.Millisecond), nil)
		v.check(err)
		v.only(body(id))(in.ReceiveMessages(v.ctx, 1, nil))
	}
}

// duplicates sends each id twice. A repeat that got through would be the next round's first message.
func duplicates(v *visit) {
	c := v.serviceBus()
	out := v.sbSender(c)
	in, err := c.NewReceiverForQueue(v.name, nil)
	v.check(err)
	for id := range v.rounds() {
		for range 2 {
			v.check(out.SendMessage(v.ctx, &sb.Message{Body: body(id), MessageID: &id}, nil))
		}
		v.check(in.CompleteMessage(v.ctx, v.only(body(id))(in.ReceiveMessages(v.ctx, 1, nil)), nil))
	}
}

func (v *visit) serviceBus() *sb.Client {
	v.Helper()
	host := hostOf(v.broker.AMQP)
	c, err := sb.NewClientFromConnectionString("Endpoint=sb://"+host+";SharedAccessKeyName=soak;SharedAccessKey=any;UseDevelopmentEmulator=true", &sb.ClientOptions{
		// A retry would hide a fault.
		RetryOptions: sb.RetryOptions{MaxRetries: -1},
		// This is the SDK's only hook for a socket, and it takes any.
		NewWebSocketConn: func(context.Context, sb.NewWebSocketConnArgs) (net.Conn, error) { return v.Dial("tcp", host) },
	})
	v.check(err)
	v.farewells = append(v.farewells, func() error { return c.Close(v.ctx) })
	return c
}

func (v *visit) sbSender(c *sb.Client) *sb.Sender {
	v.Helper()
	out, err := c.NewSender(v.name, nil)
	v.check(err)
	return out
}

// only returns a check that a call gave one message, with that body.
func (v *visit) only(want []byte) func([]*sb.ReceivedMessage, error) *sb.ReceivedMessage {
	return func(messages []*sb.ReceivedMessage, err error) *sb.ReceivedMessage {
		v.Helper()
		v.check(err)
		if len(messages) != 1 {
			v.Fatalf("received %d messages, want 1", len(messages))
		}
		v.expect(messages[0].Body, want)
		return messages[0]
	}
}
