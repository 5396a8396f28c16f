package stomp_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/internal/fuzztest"
	"jetbus/jms/broker"
)

func TestLogin(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		for _, command := range []string{"CONNECT", "STOMP"} {
			p := f.dial()
			p.send(command, "accept-version:1.2, 1.1,1.0", "request-id:7")
			p.expect("CONNECTED", "response-id:7", "version:1.2", "heart-beat:0,0", "server:jetbus (ActiveMQ-compatible)")
			p.do("DISCONNECT")
			p.ends()
		}
	})
}

func TestLoginRefusals(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.dial()
		p.send("CONNECT", "accept-version:2.0,1")
		p.refused("speaks: 1.0,1.1,1.2", "version:1.0,1.1,1.2")
		for says, input := range map[string]string{
			"must be CONNECT, not SEND": wire("SEND", "x", "destination:q"),
			"is not a STOMP command":    "GET / HTTP/1.1\r\n\r\n",
			"two counts":                wire("CONNECT", "", "accept-version:1.2", "heart-beat:1000"),
			"limit of 8192 bytes":       wire("CONNECT", "", "passcode:"+strings.Repeat("x", 1<<20)),
			"limit of 64 headers":       wire("CONNECT", "", strings.Repeat("a:b\n", 64)+"a:b"),
			"with no body":              wire("CONNECT", strings.Repeat("x", 1025)),
			"connect to the AMQP port":  "AMQP\x00\x01\x00\x00",
			"within 10s":                "\n\nCONNECT\n",
		} {
			p := f.dial()
			p.write(input)
			p.refused(says)
		}
	})
}

const someDelivery = "id:AAAAAAAAAAAAAAAA-1-1"

func TestRefusals(t *testing.T) {
	send := func(headers ...string) string { return wire("SEND", "x", append(headers, "destination:q")...) }
	subscribe := func(headers ...string) string {
		return wire("SUBSCRIBE", "", append(headers, "id:s", "destination:/topic/t")...)
	}
	for _, test := range []struct{ input, says string }{
		{send("a:\\t"), "unknown escape"},
		{send("a:" + strings.Repeat("x", 64<<10)), "limit of 65536 bytes"},
		{send(strings.Repeat("a:b\n", 1000) + "a:b"), "limit of 1000 headers"},
		{send("content-length:2000000000"), "--max-message-size"},
		{wire("SEND", strings.Repeat("x", 1<<20), "destination:q"), "limit of 1000 bytes"},
		{wire("SEND", strings.Repeat("x", 1000), "destination:q"), "limit of 1000 bytes"},
		{wire("SEND", "\xff", "destination:q", "amq-msg-type:text"), "not UTF-8"},
		{wire("SEND", "x"), `needs the header "destination"`},
		{send("destination:/exchange/x"), "has no exchanges"},
		{send("destination:/amq/x"), "prefix is unknown"},
		{send("destination:/topic/a.*"), "wildcard"},
		{send("destination:q/$DeadLetterQueue"), "can only be received from"},
		{send("destination-type:BOTH"), "ANYCAST or MULTICAST"},
		{send("priority:high"), "priority must be a whole number"},
		{send("expires:-1"), "expires must be a whole number"},
		{send("persistent:yes"), "true or false"},
		{send("amq-msg-type:list"), "text, bytes, map, stream, object or none"},
		{send("amq-msg-type:none"), "the message has a body"},
		{send("amq-msg-type:map"), "cannot read the body as JSON"},
		{wire("SEND", "[]", "destination:q", "amq-msg-type:map"), "must be a JSON object"},
		{wire("SEND", "{}", "destination:q", "amq-msg-type:stream"), "a JSON array"},
		{wire("SEND", "7", "destination:q", "transformation:jms-map-json"), "must be a JSON object"},
		{wire("SEND", `{"map":{"entry":{"string":"k","byte":300}}}`, "destination:q", "amq-msg-type:map"), "entry 1 of the map"},
		{wire("SEND", `{"map":{"entry":[{"string":["k","v"]},{"int":1}]}}`, "destination:q", "amq-msg-type:map"), "entry 2 of the map"},
		{wire("SEND", `{"map":{"entry":{"string":"k","date":1}}}`, "destination:q", "amq-msg-type:map"), "none that a MapMessage can hold"},
		{send("transformation:jms-object-xml"), "an object stays bytes"},
		{send("jetbus-body-encoding:gzip"), "must be amqp"},
		{send("jetbus-body-encoding:amqp"), "not valid AMQP"},
		{wire("SEND", "\x00\x53\x74\xc1\x01\x00", "destination:q", "content-length:6", "jetbus-body-encoding:amqp"), "body sections and no others"},
		{send("transaction:t"), "send BEGIN first"},
		{send("x-deduplication-header:1"), "use _AMQ_DUPL_ID"},
		{send("x-message-ttl:1"), "the broker's configuration"},
		{send("reply-to:/temp-queue/" + strings.Repeat("x", 1024)), "limit of 1024 bytes"},
		{send("destination:/remote-temp-queue/GONE"), "is gone"},
		{subscribe("destination:/remote-temp-topic/GONE"), "is gone"},
		{subscribe("destination:/temp-topic/r", "durable:true"), "cannot have a durable subscription"},
		{subscribe("selector:a ="), "invalid selector"},
		{subscribe("destination:/queue/q", "no-local:true"), "only on a topic"},
		{subscribe("no-local:true", "subscription-name:n"), "no-local needs an unshared subscription"},
		{subscribe("shared:true"), "needs a name"},
		{subscribe("browser:true"), "nothing to browse"},
		{subscribe("activemq.exclusive:yes"), "activemq.exclusive must be true or false"},
		{subscribe("activemq.retroactive:true"), "use a durable subscription"},
		{subscribe("x-max-length:5"), "the broker's configuration"},
		{subscribe("transformation:jms-map-xml"), "a map is JSON"},
		{subscribe("max-messages:0"), "max-messages must be a whole number from 1"},
		{subscribe("lock-duration:86400001"), "from 0 to 86400000"},
		{subscribe("ack:never"), "auto, client or client-individual"},
		{subscribe("prefetch-count:many"), "prefetch-count must be"},
		{subscribe("id:" + strings.Repeat("x", 1025)), "limit of 1024 bytes"},
		{wire("SUBSCRIBE", "", "id:s"), `needs the header "destination"`},
		{wire("UNSUBSCRIBE", ""), `needs the header "id"`},
		{wire("UNSUBSCRIBE", "", "durable-subscription-name:n"), "no durable subscription"},
		{wire("UNSUBSCRIBE", "", "id:s", "durable:true"), "cannot tell which durable subscription"},
		{wire("UNSUBSCRIBE", "", "id:s"), "no subscription"},
		{wire("ACK", "", "id:7"), "the message-id of a MESSAGE"},
		{wire("ACK", "", someDelivery, "transaction:t"), "send BEGIN first"},
		{wire("ACK", "", someDelivery, "dead-letter-reason:r"), "only a NACK"},
		{wire("NACK", "", someDelivery, "dead-letter-reason:r", "requeue:true"), "does not requeue"},
		{wire("NACK", "", someDelivery, "renew-lock:true"), "belongs on an ACK"},
		{wire("BEGIN", ""), `needs the header "transaction"`},
		{wire("COMMIT", "", "transaction:t"), "no open transaction"},
		{wire("ABORT", "", "transaction:t"), "no open transaction"},
		{wire("CONNECT", ""), "already connected"},
		{wire("MESSAGE", ""), "only a server"},
	} {
		t.Run(test.says, func(t *testing.T) {
			withBroker(t, func(cfg *broker.Config) { cfg.MaxMessageSize = 1000 }, func(f *fixture) {
				p, bystander := f.connect(), f.connect()
				p.write(wire("SEND", "before", "destination:q", "receipt:good"), strings.Replace(test.input, "\n", "\nreceipt:bad\n", 1))
				p.expect("RECEIPT", "receipt-id:good")
				p.refused(test.says, "receipt-id:bad")
				bystander.do("DISCONNECT")
				f.holds("q", "before")
			})
		})
	}
}

func TestHeadersThatAskForNothingPass(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.connect()
		p.do("SUBSCRIBE", "id:1", "destination:/topic/t", "selector:", "no-local:false", "durable:false", "browser:FALSE")
		p.do("SUBSCRIBE", "id:2", "destination:/queue/q", "durable:true")
		p.do("SEND", "destination:other", "AMQ_SCHEDULED_DELAY:0", "priority:")
	})
}

func TestNothingIsConfirmedAfterARefusal(t *testing.T) {
	for _, command := range []string{"SEND", "SUBSCRIBE"} {
		withBroker(t, func(cfg *broker.Config) { cfg.NoAutoCreate = true }, func(f *fixture) {
			p := f.connect()
			p.write(wire(command, "", "id:s", "destination:/queue/nowhere"), wire("DISCONNECT", "", "receipt:bye"))
			p.refused("nowhere", "receipt-id:")
		})
	}
}

func TestSubscriptionLimits(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.connect()
		p.do("SUBSCRIBE", "id:s", "destination:q")
		p.send("SUBSCRIBE", "id:s", "destination:q")
		p.refused("in use")

		p = f.connect()
		for i := range 1000 {
			p.send("SUBSCRIBE", fmt.Sprint("id:", i), "destination:q")
		}
		p.do("UNSUBSCRIBE", "id:0")
		p.do("SUBSCRIBE", "id:0", "destination:q")
		p.send("SUBSCRIBE", "id:more", "destination:q")
		p.refused("1000 subscriptions")
	})
}

func TestFramesCountAfterTheClientLeaves(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.dialDeaf()
		p.write(wire("CONNECT", "", "accept-version:1.2"), wire("SEND", "a", "destination:q", "receipt:1"), wire("SEND", "b", "destination:q"))
		p.leave()
		f.holds("q", "a", "b")
	})
}

func TestServerHeartBeats(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p := f.dial()
		p.send("CONNECT", "accept-version:1.2", "heart-beat:0, 1")
		p.expect("CONNECTED", "heart-beat:500,0")
		time.Sleep(400 * time.Millisecond)
		p.do("SEND", "destination:q")
		for range 20 {
			start := time.Now()
			if beat, open := <-p.frames; beat != nil || !open || time.Since(start) != 450*time.Millisecond {
				f.Fatalf("got %v after %v, want a heart-beat just before the period ends", beat, time.Since(start))
			}
		}
	})
}

func TestClientHeartBeats(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a")
		p, idle := f.connect("heart-beat:1000,0"), f.connect()
		p.send("SUBSCRIBE", "id:s", "destination:q", "ack:client")
		p.receive("a")
		for range 100 {
			time.Sleep(1999 * time.Millisecond)
			p.write("\n")
		}
		start := time.Now()
		p.expect("ERROR", "message:the client agreed to a heart-beat every 1s, but was silent for 2s")
		if silence := time.Since(start); silence < 2*time.Second || silence > 2500*time.Millisecond {
			f.Errorf("ended after %v", silence)
		}
		f.holds("q", "a*")
		idle.do("DISCONNECT")
	})
}

func TestADeadClientIsFoundThoughTheWriterIsStuck(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.fill("q", "a")
		p := f.dialDeaf()
		p.write(wire("CONNECT", "", "accept-version:1.2", "heart-beat:1000,1000"), wire("SUBSCRIBE", "", "id:s", "destination:q", "ack:client"))
		time.Sleep(3 * time.Second)
		f.holds("q", "a*")
		<-p.served
	})
}

func TestShutdown(t *testing.T) {
	for name, stop := range map[string]func(*fixture){
		"broker first":  func(f *fixture) { _ = f.broker.Close(); f.cancel() },
		"context first": func(f *fixture) { f.cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			withBroker(t, nil, func(f *fixture) {
				loggingIn, connected, stuck := f.dial(), f.connect(), f.dialDeaf()
				stuck.send("CONNECT", "accept-version:1.2")
				synctest.Wait()
				start := time.Now()
				stop(f)
				<-loggingIn.served
				equal(f.T, "wait for a login", time.Since(start), 0)
				connected.refused("shutting down")
				<-stuck.served
				equal(f.T, "wait for a stuck writer", time.Since(start), time.Second)
			})
		})
	}
}

func FuzzServe(f *testing.F) {
	subscribe := wire("SUBSCRIBE", "", "id:s", "destination:/queue/q", "ack:client", "prefetch-count:1", "receipt:1")
	send := wire("SEND", "x", "destination:/queue/q", "reply-to:/topic/t", "priority:9", "expiration:5", "k:v", "receipt:2")
	f.Add(subscribe + send + wire("UNSUBSCRIBE", "", "id:s") + wire("DISCONNECT", "", "receipt:3"))
	f.Add(wire("SUBSCRIBE", "", "id:s", "destination:/topic/t") + wire("SEND", "x", "destination:/topic/t", "content-length:1"))
	f.Add(send + subscribe + wire("NACK", "", someDelivery, "requeue:false", "receipt:4"))
	f.Add(wire("BEGIN", "", "transaction:t") + wire("SEND", `{"map":{"entry":{"string":"k","int":1}}}`, "destination:/temp-queue/a",
		"reply-to:/temp-queue/b", "transaction:t", "amq-msg-type:map") + wire("COMMIT", "", "transaction:t") +
		wire("SUBSCRIBE", "", "destination:/temp-queue/a", "max-messages:1", "transformation:jms-json", "browser:true"))
	f.Add(wire("SUBSCRIBE", "", "id:s", "destination:/topic/a.>", "durable:true", "selector:n > 1") + wire("UNSUBSCRIBE", "", "id:s", "durable:true", "receipt:5"))
	f.Fuzz(func(t *testing.T, input string) {
		fuzztest.LimitAllocation(t, len(input))
		withBroker(t, nil, func(f *fixture) {
			p := f.connect()
			_, _ = io.WriteString(p, input) // the server may hang up first
			synctest.Wait()
			p.leave()
			failed := false
			for frame := range p.frames {
				if failed {
					f.Fatalf("%v follows an ERROR", frame)
				}
				failed = frame.Command == "ERROR"
			}
			brokertest.Connect(f, f.broker).SendAll("/queue/after", "the broker still serves")
		})
	})
}

// deafSubscriber returns a peer whose writer is stuck on a message.
func (f *fixture) deafSubscriber() *peer {
	f.fill("in", "unread")
	p := f.dialDeaf()
	p.send("CONNECT", "accept-version:1.2")
	p.send("SUBSCRIBE", "id:s", "destination:in", "ack:client")
	synctest.Wait()
	return p
}

func TestAScriptMaySendAllItHasBeforeItReads(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		const sends = 5000
		p := f.deafSubscriber()
		p.send("SUBSCRIBE", "id:brief", "destination:other")
		p.send("UNSUBSCRIBE", "id:brief")
		for i := range sends {
			p.write(wire("SEND", "x", fmt.Sprint("destination:", i%100)))
		}
		<-time.After(time.Hour)
		equal(t, "messages", len(brokertest.Connect(t, f.broker).Texts("99")), sends/100)
		p.listen().expect("CONNECTED")
		p.receive("unread")
		p.do("DISCONNECT")
	})
}

func TestAClientThatNeverReadsItsReceiptsIsTold(t *testing.T) {
	send := wire("SEND", "x", "destination:out", "receipt:r")
	for _, first := range []string{send, wire("UNSUBSCRIBE", "", "id:s", "receipt:r")} {
		withBroker(t, nil, func(f *fixture) {
			p, began := f.deafSubscriber(), time.Now()
			p.write(first, strings.Repeat(send, 5000))
			equal(t, "the wait", time.Since(began), 2*time.Minute)
			p.listen().expect("CONNECTED")
			for range 1024 {
				p.expect("RECEIPT")
			}
			p.refused("read while sending")
		})
	}
}

func TestAClientThatNeverReadsTheReceiptsOfLargeAcksIsTold(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		p, bodies := f.connect(), slices.Repeat([]string{"x"}, 34_000)
		var acks string
		for _, queue := range []string{"a", "b"} {
			f.fill(queue, bodies...)
			p.do("SUBSCRIBE", "id:"+queue, "destination:"+queue, "ack:client", "prefetch-count:0")
			acks += wire("ACK", "", p.receive(bodies...)[len(bodies)-1], "receipt:r")
		}
		f.fill("unread", bodies[:2*cap(p.frames)]...)
		p.send("SUBSCRIBE", "id:unread", "destination:unread")
		synctest.Wait()
		began := time.Now()
		p.write(acks)
		for range 2000 {
			p.send("SEND", "destination:out")
			synctest.Wait()
		}
		equal(t, "the wait", time.Since(began), 2*time.Minute)
		last := <-p.frames
		for next := range p.frames {
			last = next
		}
		equal(t, "the last frame", last.Command, "ERROR")
	})
}

func TestTheReceiptOfUnsubscribeFollowsTheLastMessage(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		bodies := slices.Repeat([]string{strings.Repeat("x", 10<<10)}, 50)
		f.fill("q", bodies...)
		p := f.dialDeaf()
		p.send("CONNECT", "accept-version:1.2")
		p.send("SUBSCRIBE", "id:s", "destination:q")
		synctest.Wait()
		p.send("UNSUBSCRIBE", "id:s", "receipt:r")
		synctest.Wait()
		p.listen().expect("CONNECTED")
		p.receive(bodies...)
		p.expect("RECEIPT")
	})
}
