package jetbus_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3"

	"jetbus"
)

// startDev returns a broker that has been advanced already, which must make no difference to what follows.
func startDev(t *testing.T, queues map[string]jetbus.Settings) *jetbus.Broker {
	cfg := testConfig(t)
	cfg.Dev, cfg.Queues = true, queues
	b := start(t, cfg)
	advance(t, b, 24*time.Hour)
	return b
}

func advance(t *testing.T, b *jetbus.Broker, by time.Duration) {
	t.Helper()
	_, err := b.Advance(t.Context(), by)
	check(t, err)
}

// wantAhead checks that a time lies so far after some moment between since and now, by the client's clock.
func wantAhead(t *testing.T, what string, got, since time.Time, ahead time.Duration) {
	t.Helper()
	if moment := got.Add(-ahead); moment.Before(since.Truncate(time.Millisecond)) || moment.After(time.Now()) {
		t.Errorf("%s is %v away, want about %v", what, time.Until(got), ahead)
	}
}

func withinAMinute(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func stompClient(t *testing.T, b *jetbus.Broker) *stomp.Conn {
	return must(stomp.Connect(dialSTOMP(t, "stomp://"+b.STOMPAddr(), nil)))
}

func TestOnlyABrokerInDevelopmentModeIsResetOrAdvanced(t *testing.T) {
	b := start(t, testConfig(t))
	s := session(t, b)
	send(t, s, "q", "kept")
	_, err := b.Advance(t.Context(), time.Hour)
	for _, err := range []error{err, b.Reset(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "--dev") {
			t.Errorf("got %v, want an error that names --dev", err)
		}
	}
	expect(t, s, "q", "kept")
}

func TestAbsoluteTimesFromAnAMQPClientHoldAfterAnAdvance(t *testing.T) {
	b := startDev(t, nil)
	s, began := session(t, b), time.Now()
	expiring := func(text string, life time.Duration) *amqp.Message {
		return &amqp.Message{Data: [][]byte{[]byte(text)}, Properties: &amqp.MessageProperties{AbsoluteExpiryTime: new(began.Add(life))}}
	}
	delayed := expiring("delayed", 7*time.Minute)
	delayed.Annotations = amqp.Annotations{"x-opt-delivery-time": began.Add(5 * time.Minute).UnixMilli()}
	check(t, sendMessage(t, s, "q", delayed))
	check(t, sendMessage(t, s, "q", expiring("fresh", time.Minute)))
	check(t, sendMessage(t, s, "stale", expiring("stale", 4*time.Minute)))
	receiver := must(s.NewReceiver(t.Context(), "q", &amqp.ReceiverOptions{Credit: 10}))
	next := func(text string, life time.Duration) {
		t.Helper()
		m := receive(t, receiver)
		if string(m.GetData()) != text || m.Properties.AbsoluteExpiryTime.Before(time.Now()) || m.Header.TTL > life || m.Header.TTL < life-time.Since(began)-time.Millisecond {
			t.Errorf("got %q with %v to live and the expiry %v, want %q with %v", m.GetData(), m.Header.TTL, m.Properties.AbsoluteExpiryTime, text, life)
		}
	}
	next("fresh", time.Minute)
	advance(t, b, 5*time.Minute)
	next("delayed", 2*time.Minute)
	send(t, s, "stale", "behind")
	expect(t, s, "stale", "behind")
}

func TestAServiceBusClientSeesItsOwnClockAfterAnAdvance(t *testing.T) {
	b := startDev(t, map[string]jetbus.Settings{"q": {}, "sessions": {RequiresSession: true}})
	ctx, began := withinAMinute(t), time.Now()
	client := dataClient(t, connectionString(b.AMQPAddr())+emulatorFlag, azservicebus.ClientOptions{})
	sender, receiver := must(client.NewSender("q", nil)), must(client.NewReceiverForQueue("q", nil))
	must(sender.ScheduleMessages(ctx, []*azservicebus.Message{{Body: []byte("scheduled")}}, began.Add(5*time.Minute), nil))
	check(t, sender.SendMessage(ctx, &azservicebus.Message{Body: []byte("now"), TimeToLive: new(time.Hour)}, nil))
	next := func(text string, count uint32) *azservicebus.ReceivedMessage {
		t.Helper()
		m := must(receiver.ReceiveMessages(ctx, 1, nil))[0]
		if string(m.Body) != text || m.DeliveryCount != count {
			t.Fatalf("got %q in delivery %d, want %q in %d", m.Body, m.DeliveryCount, text, count)
		}
		wantAhead(t, "the lock's end", *m.LockedUntil, began, time.Minute)
		return m
	}
	m := next("now", 1)
	wantAhead(t, "the expiry", *m.ExpiresAt, began, time.Hour)
	advance(t, b, 30*time.Second)
	check(t, receiver.RenewMessageLock(ctx, m, nil))
	wantAhead(t, "the renewed lock's end", *m.LockedUntil, began, time.Minute)
	session := must(client.AcceptSessionForQueue(ctx, "sessions", "g", nil))
	wantAhead(t, "the session lock's end", session.LockedUntil(), began, time.Minute)

	advance(t, b, 5*time.Minute)
	for _, err := range []error{receiver.CompleteMessage(ctx, m, nil), session.RenewSessionLock(ctx, nil)} {
		if e, ok := errors.AsType[*azservicebus.Error](err); !ok || e.Code != azservicebus.CodeLockLost {
			t.Errorf("got %v, want a lost lock", err)
		}
	}
	m = next("now", 2)
	wantAhead(t, "the arrival", *m.EnqueuedTime, began, -330*time.Second)
	wantAhead(t, "the expiry", *m.ExpiresAt, began, time.Hour-330*time.Second)
	next("scheduled", 1)
}

func TestASTOMPClientWithAFullPrefetchFollowsAnAdvanceAndAReset(t *testing.T) {
	b := startDev(t, map[string]jetbus.Settings{"q": {LockDuration: 10 * time.Minute}})
	conn, began := stompClient(t, b), time.Now()
	subscription := must(conn.Subscribe("/queue/q", stomp.AckClientIndividual, stomp.SubscribeOpt.Header("prefetch-count", "1")))
	timeOf := func(m *stomp.Message, header string) time.Time {
		return time.UnixMilli(must(strconv.ParseInt(m.Header.Get(header), 10, 64)))
	}
	expires := stomp.SendOpt.Header("expires", strconv.FormatInt(began.Add(time.Hour).UnixMilli(), 10))
	check(t, conn.Send("/queue/q", "text/plain", []byte("old"), expires, stomp.SendOpt.Receipt))
	for _, life := range []time.Duration{time.Hour, 50 * time.Minute} {
		if life < time.Hour {
			advance(t, b, 10*time.Minute)
		}
		m := must(subscription.Read())
		wantAhead(t, "the expiry", timeOf(m, "expires"), began, life)
		wantAhead(t, "the lock's end", timeOf(m, "jetbus-locked-until"), began, 10*time.Minute)
	}
	check(t, b.Reset(t.Context()))
	check(t, conn.Send("/queue/q", "text/plain", []byte("new")))
	if m := must(subscription.Read()); string(m.Body) != "new" {
		t.Errorf("got %q after the reset", m.Body)
	}
}

func TestResetCoversEveryNamespaceAndLeavesListenersAndRoutesRunning(t *testing.T) {
	cfg := testConfig(t)
	cfg.Dev, cfg.NATS.Listen = true, "127.0.0.1:0"
	cfg.Queues, cfg.Namespaces = map[string]jetbus.Settings{"configured": {}}, map[string]jetbus.Namespace{"other": {}}
	cfg.Patterns = jetbus.Patterns{"once.*": {MaxDeliveries: 1}}
	cfg.Routes = map[string]jetbus.Route{"out": {From: jetbus.RouteEnd{Topic: "t", Subscription: "s"}, To: jetbus.RouteEnd{Subject: "out"}}}
	b, ctx := start(t, cfg), withinAMinute(t)
	nc, _ := natsClient(t, "nats://"+b.NATSAddr())
	routed := must(nc.SubscribeSync("out"))
	check(t, nc.Flush())
	s := session(t, b)
	processor := must(dataClient(t, connectionString(b.AMQPAddr())+emulatorFlag, azservicebus.ClientOptions{}).NewReceiverForQueue("configured", nil))
	listener := must(s.NewReceiver(ctx, "once.q", nil))

	for _, test := range []string{"first", "second"} {
		passing, other := session(t, b), sessionIn(t, b, "other")
		for _, address := range []string{"configured", "once.q", "topic://t"} {
			send(t, s, address, test)
		}
		fail(t, listener)
		expect(t, passing, "once.q/$DeadLetterQueue", test)
		if got := []string{string(must(processor.ReceiveMessages(ctx, 1, nil))[0].Body), string(must(routed.NextMsgWithContext(ctx)).Data)}; got[0] != test || got[1] != test {
			t.Errorf("the %s test got %q", test, got)
		}
		send(t, other, "q", test)
		send(t, other, "q", "left over")
		expect(t, other, "q", test)
		check(t, b.Reset(ctx))
		if entry := describe(t, b, "once.q"); !strings.Contains(entry, "<MessageCount>0<") {
			t.Error(entry)
		}
		check(t, errors.Join(passing.Close(ctx), other.Close(ctx)))
	}
}
