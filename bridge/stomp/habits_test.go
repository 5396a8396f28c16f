package stomp_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	gostomp "github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
)

// client is go-stomp, whose every SEND waits for its receipt.
type client struct {
	*gostomp.Conn
	t *testing.T
}

func newClient(t *testing.T, nc net.Conn) client {
	t.Cleanup(func() { nc.Close() })
	return client{must(gostomp.Connect(nc, gostomp.ConnOpt.HeartBeat(0, 0))), t}
}

func (f *fixture) client() client { return newClient(f.T, f.dialDeaf().Conn) }

func (c client) send(destination, body string, headers ...string) error {
	options := []func(*frame.Frame) error{gostomp.SendOpt.Receipt}
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ":")
		options = append(options, gostomp.SendOpt.Header(name, value))
	}
	return c.Send(destination, "text/plain", []byte(body), options...)
}

func (c client) refused(says, destination string, headers ...string) {
	c.t.Helper()
	if err := c.send(destination, "refused", headers...); err == nil || !strings.Contains(err.Error(), says) {
		c.t.Errorf("got %v, want an error that says %q", err, says)
	}
}

func TestAScheduledMessageComesOnTime(t *testing.T) {
	for name, absolute := range map[string]bool{"AMQ_SCHEDULED_DELAY": false, "x-delay": false, "AMQ_SCHEDULED_TIME": true, "_AMQ_SCHED_DELIVERY": true} {
		withBroker(t, nil, func(f *fixture) {
			c, began := f.client(), time.Now()
			value := time.Hour.Milliseconds()
			if absolute {
				value += began.UnixMilli()
			}
			check(c.send("q", "later", fmt.Sprint(name, ":", value)))
			m := must(must(c.Subscribe("q", gostomp.AckAuto)).Read())
			equal(f.T, name, time.Since(began), time.Hour)
			_, kept := m.Header.Contains(name)
			equal(f.T, name+" is passed on", kept, absolute)
		})
	}
}

func TestAScheduleThatCannotBeKeptIsRefused(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for header, says := range map[string]string{
			"AMQ_SCHEDULED_CRON:0 * * * *": "leave out AMQ_SCHEDULED_CRON",
			"AMQ_SCHEDULED_REPEAT:2":       "leave out AMQ_SCHEDULED_REPEAT",
			"AMQ_SCHEDULED_PERIOD:1000":    "leave out AMQ_SCHEDULED_PERIOD",
			"AMQ_SCHEDULED_DELAY:5s":       "whole number of milliseconds",
		} {
			f.client().refused(says, "q", header)
		}
		f.holds("q")
	})
}

func TestADuplicateGetsItsReceiptAndIsDropped(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.client()
		check(c.send("q", "first", "_AMQ_DUPL_ID:a"))
		check(f.client().send("q", "repeat", "_AMQ_DUPL_ID:a"))
		check(c.send("q", "second", "_AMQ_DUPL_ID:b"))
		f.holds("q", "first", "second")
	})
}

func TestActiveMQsNamesForASubscription(t *testing.T) {
	for name, topic := range map[string]string{"/queue/Consumer.A.VirtualTopic.T": "VirtualTopic.T", "T::A": "T"} {
		withBroker(t, nil, func(f *fixture) {
			c := f.client()
			f.subscriber(name).do("DISCONNECT")
			check(c.send("/topic/"+topic, "while away"))
			f.holds(topic+"/Subscriptions/A", "while away")
			equal(f.T, name, string(must(must(c.Subscribe(name, gostomp.AckAuto)).Read()).Body), "while away")
		})
	}
}

func TestAQueueQualifiedByItselfIsThatQueue(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		c := f.client()
		check(c.send("Q::Q", "one"))
		check(c.send("/queue/Q", "two"))
		s := must(c.Subscribe("Q::Q", gostomp.AckAuto))
		equal(f.T, "Q::Q", []string{string(must(s.Read()).Body), string(must(s.Read()).Body)}, []string{"one", "two"})
	})
}

func TestAReplyReachesATemporaryQueueUntilItIsGone(t *testing.T) {
	b, ctx := start(t), t.Context()
	dial := func() client { return newClient(t, must(net.Dial("tcp", b.STOMPAddr()))) }
	session := must(must(amqp.Dial(ctx, "amqp://"+b.AMQPAddr(), nil)).NewSession(ctx, nil))
	replies := must(session.NewReceiver(ctx, "", &amqp.ReceiverOptions{DynamicAddress: true}))
	check(must(session.NewSender(ctx, "requests", nil)).Send(ctx, &amqp.Message{
		Properties: &amqp.MessageProperties{MessageID: "ID:7", ReplyTo: new(replies.Address())}, Value: "ping",
	}, nil))

	responder := dial()
	request := must(must(responder.Subscribe("/queue/requests", gostomp.AckAuto)).Read())
	replyTo := request.Header.Get("reply-to")
	equal(t, "reply-to", replyTo, "/remote-temp-queue/"+strings.TrimPrefix(replies.Address(), "$temp-queue."))
	check(responder.send(replyTo, "pong", "correlation-id:"+request.Header.Get("amqp-message-id")))
	reply := must(replies.Receive(ctx, nil))
	equal(t, "reply", []any{reply.Value, reply.Properties.CorrelationID}, []any{"pong", "ID:7"})

	check(replies.Close(ctx))
	responder.refused(replies.Address(), replyTo) // it has sent there before
	dial().refused(replies.Address(), replyTo)
}
