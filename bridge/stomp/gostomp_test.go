package stomp_test

import (
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
)

// withGoStomp runs a test on each version, with the library's other settings as they come.
func withGoStomp(t *testing.T, test func(t *testing.T, dial func() *gostomp.Conn)) {
	for _, version := range []gostomp.Version{gostomp.V10, gostomp.V11, gostomp.V12} {
		t.Run(string(version), func(t *testing.T) {
			address := start(t).STOMPAddr()
			test(t, func() *gostomp.Conn {
				c := must(gostomp.Dial("tcp", address, gostomp.ConnOpt.AcceptVersion(version), gostomp.ConnOpt.Header("client-id", "go")))
				t.Cleanup(func() { _ = c.MustDisconnect() })
				return c
			})
		})
	}
}

func put(c *gostomp.Conn, destination, body string) {
	check(c.Send(destination, "text/plain", []byte(body), gostomp.SendOpt.Receipt))
}

// unsubscribe waits for the channel, which the RECEIPT closes. The library's own wait can miss that.
func unsubscribe(s *gostomp.Subscription, options ...func(*frame.Frame) error) {
	go func() { _ = s.Unsubscribe(options...) }()
	for m := range s.C {
		check(m.Err)
	}
}

func read(t *testing.T, s *gostomp.Subscription, body, redelivered string) *gostomp.Message {
	t.Helper()
	m := must(s.Read())
	equal(t, "message", []string{string(m.Body), m.Header.Get("redelivered")}, []string{body, redelivered})
	return m
}

func TestGoStompOnAQueue(t *testing.T) {
	withGoStomp(t, func(t *testing.T, dial func() *gostomp.Conn) {
		c := dial()
		put(c, "/queue/q", "grüß")
		read(t, must(c.Subscribe("/queue/q", gostomp.AckClient)), "grüß", "false")
		check(c.MustDisconnect())

		c = dial()
		s := must(c.Subscribe("/queue/q", gostomp.AckClient))
		m := read(t, s, "grüß", "true")
		if c.Version().SupportsNack() {
			check(c.Nack(m))
			m = read(t, s, "grüß", "true")
		}
		check(c.Ack(m))
		unsubscribe(s)
		put(c, "/queue/q", "next")
		read(t, must(c.Subscribe("/queue/q", gostomp.AckAuto)), "next", "false")
	})
}

func TestGoStompOnATopic(t *testing.T) {
	withGoStomp(t, func(t *testing.T, dial func() *gostomp.Conn) {
		c, durable := dial(), gostomp.SubscribeOpt.Header("activemq.subscriptionName", "n")
		unsubscribe(must(c.Subscribe("/topic/t", gostomp.AckAuto, durable)))
		put(c, "/topic/t", "early")
		plain, resumed := must(c.Subscribe("/topic/t", gostomp.AckAuto)), must(c.Subscribe("/topic/t", gostomp.AckAuto, durable))
		put(c, "/topic/t", "late")
		read(t, plain, "late", "false")
		read(t, resumed, "early", "false")
		read(t, resumed, "late", "false")

		unsubscribe(resumed, durable)
		put(c, "/topic/t", "unseen")
		fresh := must(c.Subscribe("/topic/t", gostomp.AckAuto, durable))
		put(c, "/topic/t", "last")
		read(t, fresh, "last", "false")
	})
}

func TestGoStompInATransaction(t *testing.T) {
	withGoStomp(t, func(t *testing.T, dial func() *gostomp.Conn) {
		c := dial()
		put(c, "/queue/in", "order")
		in, out := must(c.Subscribe("/queue/in", gostomp.AckClient)), must(c.Subscribe("/queue/out", gostomp.AckAuto))
		m := read(t, in, "order", "false")
		move := func(body string) *gostomp.Transaction {
			tx := c.Begin()
			check(tx.Ack(m))
			check(tx.Send("/queue/out", "text/plain", []byte(body)))
			return tx
		}
		check(move("aborted").AbortWithReceipt())
		check(move("committed").CommitWithReceipt())
		read(t, out, "committed", "false")
		unsubscribe(in)
		put(c, "/queue/in", "next")
		read(t, must(c.Subscribe("/queue/in", gostomp.AckAuto)), "next", "false")
	})
}

func TestGoStompsRequestForRabbitMQ(t *testing.T) {
	withGoStomp(t, func(t *testing.T, dial func() *gostomp.Conn) {
		const replyTo = "/temp-queue/r"
		requestor, responder := dial(), dial()
		replies := must(requestor.Subscribe(replyTo, gostomp.AckAuto, gostomp.SubscribeOpt.Header(gostomp.ReplyToHeader, replyTo))) // sends no frame
		check(requestor.Send("/queue/requests", "text/plain", []byte("ping"), gostomp.SendOpt.Header(gostomp.ReplyToHeader, replyTo)))
		request := read(t, must(responder.Subscribe("/queue/requests", gostomp.AckAuto)), "ping", "false")
		put(responder, request.Header.Get(gostomp.ReplyToHeader), "pong")
		read(t, replies, "pong", "false")
	})
}
