package stomp_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// respond answers the next request, and returns where to.
func (p *peer) respond() (replyTo string) {
	p.t.Helper()
	replyTo = p.expect("MESSAGE").Header.Get("reply-to")
	p.write(wire("SEND", "answer", "destination:"+replyTo))
	return replyTo
}

func TestATemporaryDestinationIsItsConnectionsOwn(t *testing.T) {
	for _, kind := range []string{"queue", "topic"} {
		withBroker(t, nil, func(f *fixture) {
			name := "/temp-" + kind + "/r"
			requestor, namesake, responder := f.subscriber(name), f.subscriber(name), f.subscriber("requests")
			requestor.do("SEND", "destination:requests", "reply-to:"+name)
			remote := responder.respond()
			equal(f.T, "a remote name", strings.HasPrefix(remote, "/remote-temp-"+kind+"/"), true)
			requestor.expect("MESSAGE", "destination:"+name, "subscription:s")
			requestor.do("SEND", "destination:"+name, "reply-to:"+name)
			requestor.expect("MESSAGE", "reply-to:"+name)

			namesake.send("SUBSCRIBE", "id:theft", "destination:"+remote)
			namesake.refused("only the connection that created")

			requestor.do("DISCONNECT")
			responder.send("SEND", "destination:"+remote)
			responder.do("SEND", "destination:elsewhere")
			responder.send("SEND", "destination:"+remote, "receipt:r")
			responder.refused("is gone", "receipt-id:r")
		})
	}
}

func TestAScriptForRabbitMQGetsItsRepliesUnasked(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		requestor, responder := f.connect(), f.subscriber("requests")
		for _, test := range []struct {
			name string
			wait time.Duration
		}{{"/temp-queue/a", 500 * time.Millisecond}, {"/temp-queue/a", 0}, {"/temp-queue/b", 0}} {
			began := time.Now()
			requestor.send("SEND", "destination:requests", "reply-to:"+test.name)
			responder.respond()
			requestor.expect("MESSAGE", "subscription:"+test.name, "ack:")
			equal(f.T, "the wait", time.Since(began), test.wait)
		}
		requestor.do("SUBSCRIBE", "id:own", "destination:/temp-queue/b")
		for range 2 {
			requestor.send("SEND", "destination:requests", "reply-to:/temp-queue/b")
			responder.respond()
			requestor.expect("MESSAGE", "subscription:own")
		}
	})
}

func TestAScriptForActiveMQMaySubscribeAfterItsRequest(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		requestor, responder := f.connect(), f.subscriber("requests")
		for name, wait := range []time.Duration{499 * time.Millisecond, time.Hour} {
			queue := "/temp-queue/" + string(rune('a'+name))
			requestor.do("SEND", "destination:requests", "reply-to:"+queue)
			responder.respond()
			time.Sleep(wait)
			requestor.do("SUBSCRIBE", "id:"+queue+"!", "destination:"+queue)
			requestor.expect("MESSAGE", "subscription:"+queue+"!")
		}
	})
}

func TestAReplyMayQuoteTheMessageIDAsOnActiveMQ(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		responder, replies, elsewhere := f.subscriber("requests"), f.subscriber("replies"), f.subscriber("elsewhere")
		for _, id := range []string{"ID:a:1\\ü", "ID:AMQP_ULONG:7"} {
			f.connect().do("SEND", "destination:requests", "reply-to:/queue/replies", "amqp-message-id:"+strings.ReplaceAll(id, `\`, `\\`))
			quoted := responder.expect("MESSAGE").Header.Get("message-id")
			equal(f.T, "needs no escape", strings.ContainsAny(quoted, ":\\"), false)
			f.connect().do("SEND", "destination:replies", "correlation-id:"+quoted)
			replies.expect("MESSAGE", "correlation-id:"+id)
			responder.do("SEND", "destination:elsewhere", "correlation-id:"+quoted)
			elsewhere.expect("MESSAGE", "correlation-id:"+quoted)
			responder.do("ACK", "id:"+quoted)
		}
		f.connect().do("SEND", "destination:requests", "reply-to:/queue/replies", "amqp-message-id:"+strings.Repeat("x", 800))
		long := responder.expect("MESSAGE").Header.Get("message-id")
		equal(f.T, "fits stompit's line", len("message-id:"+long) < 1024, true)
		responder.do("ACK", "id:"+long)
		responder.do("DISCONNECT")
		f.holds("requests")
	})
}

func TestANewNameForEachRequestNeverRunsOut(t *testing.T) {
	const limit = 10_000
	withBroker(t, nil, func(f *fixture) {
		p := f.subscriber("/temp-queue/kept")
		p.do("SEND", "destination:/temp-queue/unread")
		for i := range limit + 10 {
			p.write(wire("SUBSCRIBE", "", "id:r", fmt.Sprint("destination:/temp-queue/", i)), wire("UNSUBSCRIBE", "", "id:r"))
		}
		p.do("SEND", "destination:/temp-queue/kept")
		p.expect("MESSAGE", "subscription:s")
		p.do("SUBSCRIBE", "id:r", "destination:/temp-queue/unread")
		p.expect("MESSAGE", "subscription:r")

		p = f.connect()
		request := func(i int) string {
			return wire("SEND", "", "destination:/topic/nobody", fmt.Sprint("reply-to:/temp-queue/", i))
		}
		for i := range limit {
			p.write(request(i))
		}
		p.send("SEND", "destination:/temp-queue/7")
		p.expect("MESSAGE", "subscription:/temp-queue/7")
		p.write(request(limit))
		p.do("SEND", "destination:/temp-queue/8")
		p.expect("MESSAGE", "subscription:/temp-queue/8")
		p.write(request(8), request(limit+1))
		p.refused("10000 temporary destinations in use")
	})
}
