//go:build interop

// Package nats_test has nats.go meet JMS and STOMP applications, through the built binary on a separate nats-server.
package nats_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/interop/internal/natsserver"
	"jetbus/interop/internal/server"
)

// patience only turns a missing message into a failure.
const patience = time.Minute

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// estate is a broker on a NATS server, and a client of that server.
type estate struct {
	t      *testing.T
	broker *server.Server
	nc     *nats.Conn
	js     jetstream.JetStream
}

func start(t *testing.T) *estate {
	url := natsserver.MustStart(t, "").URL
	e := &estate{t: t, broker: server.MustStart(t, t.TempDir(), "--nats-url", url, "--config", "testdata/jetbus.yaml")}
	var err error
	e.nc, err = nats.Connect(url)
	succeed(t, err)
	t.Cleanup(e.nc.Close)
	e.js, err = jetstream.New(e.nc, jetstream.WithDefaultTimeout(patience))
	succeed(t, err)
	return e
}

func message(subject, text, region string) *nats.Msg {
	return &nats.Msg{Subject: subject, Data: []byte(text), Header: nats.Header{"region": {region}}}
}

func (e *estate) listen(subject string) *nats.Subscription {
	sub, err := e.nc.SubscribeSync(subject)
	succeed(e.t, errors.Join(err, e.nc.Flush()))
	return sub
}

func (e *estate) receive(sub *nats.Subscription) string {
	m, err := sub.NextMsg(patience)
	succeed(e.t, err)
	return string(m.Data) + "|" + m.Header.Get("region")
}

func withEachPeer(t *testing.T, test func(*testing.T, *estate, peer)) {
	for name, startPeer := range map[string]func(*testing.T, *server.Server) peer{"Qpid JMS": startJMS, "STOMP": startSTOMP} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			test(t, e, startPeer(t, e.broker))
		})
	}
}

func TestMessagesFromNATS(t *testing.T) {
	withEachPeer(t, func(t *testing.T, e *estate, p peer) {
		p.listen("/queue/new orders")
		p.listen("/topic/news")
		for subject, address := range map[string]string{
			"jetbus.queue.new%20orders": "/queue/new orders", "jetbus.topic.news": "/topic/news", "shop.eu.ordered": "/queue/new orders",
		} {
			succeed(t, e.nc.PublishMsg(message(subject, "grüße on "+subject, "eu")))
			expect(t, p.receive(address), "grüße on "+subject+"|eu")
		}
		for _, id := range []string{"a", "a", "b"} {
			_, err := e.js.PublishMsg(t.Context(), message("jetbus.send.queue.new%20orders", id, "us"), jetstream.WithMsgID(id))
			succeed(t, err)
		}
		expect(t, p.receive("/queue/new orders")+" "+p.receive("/queue/new orders"), "a|us b|us")
	})
}

func TestMessagesToNATS(t *testing.T) {
	withEachPeer(t, func(t *testing.T, e *estate, p peer) {
		for address, subject := range map[string]string{"/topic/news.eu": "jetbus.topic.news.*", "/queue/shipments": "depot.shipped"} {
			sub := e.listen(subject)
			p.send(address, "grüße", "eu")
			p.send(address, "second", "us")
			expect(t, e.receive(sub)+" "+e.receive(sub), "grüße|eu second|us")
		}
	})
}

func TestRequestsFromNATS(t *testing.T) {
	withEachPeer(t, func(t *testing.T, e *estate, p peer) {
		for subject, address := range map[string]string{
			"jetbus.queue.upper": "/queue/upper", "jetbus.topic.upper": "/topic/upper", "shop.eu.ordered": "/queue/new orders",
		} {
			p.listen(address)
			answers := e.listen(e.nc.NewInbox())
			succeed(t, e.nc.PublishRequest(subject, answers.Subject, []byte(subject)))
			p.answer(address)
			expect(t, e.receive(answers), strings.ToUpper(subject)+"|")
		}
	})
}

func TestRequestsToNATS(t *testing.T) {
	withEachPeer(t, func(t *testing.T, e *estate, p peer) {
		expect(t, p.request("/queue/quotes", "too early"), "|503")
		for address, subject := range map[string]string{"/queue/quotes": "svc.quote", "/topic/offers": "jetbus.topic.offers"} {
			_, err := e.nc.Subscribe(subject, func(m *nats.Msg) {
				if err := m.Respond(append(m.Data, " costs 42"...)); err != nil {
					t.Error(err)
				}
			})
			succeed(t, errors.Join(err, e.nc.Flush()))
			expect(t, p.request(address, "gold"), "gold costs 42|")
		}
	})
}

func TestTwoJetStreamConsumersAndAJMSSubscriberEachGetAllOfATopic(t *testing.T) {
	const count = 1000
	e := start(t)
	p := startJMS(t, e.broker)
	p.listen("/topic/prices")
	for i := range count {
		if i%2 == 0 {
			p.send("/topic/prices", strconv.Itoa(i), "eu")
			continue
		}
		_, err := e.js.PublishMsg(t.Context(), message("jetbus.send.topic.prices", strconv.Itoa(i), "eu"))
		succeed(t, err)
	}
	p.send("/topic/prices", "end", "eu")

	readers := []func() string{func() string { return p.receive("/topic/prices") }}
	for _, name := range []string{"first", "second"} {
		consumer, err := e.js.CreateConsumer(t.Context(), "JETBUS_TOPIC_prices", jetstream.ConsumerConfig{Durable: name})
		succeed(t, err)
		readers = append(readers, func() string {
			m, err := consumer.Next(jetstream.FetchMaxWait(patience))
			succeed(t, err)
			succeed(t, m.Ack())
			return string(m.Data()) + "|" + m.Headers().Get("region")
		})
	}
	for _, next := range readers {
		for i := range count {
			expect(t, next(), strconv.Itoa(i)+"|eu")
		}
		expect(t, next(), "end|eu")
	}
}
