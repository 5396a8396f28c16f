package nats_test

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	bridge "jetbus/bridge/nats"
	"jetbus/internal/brokertest"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

// longEnough only keeps a broken test from hanging.
const longEnough = time.Minute

// estate is a NATS server, and a client of it.
type estate struct {
	t      testing.TB
	server *server.Server
	*nats.Conn
}

// newEstate takes the server's configuration. If that has users, the client is app.
func newEstate(t testing.TB, conf string) *estate {
	t.Helper()
	return connectTo(t, natstest.Start(t, conf))
}

func connectTo(t testing.TB, s *server.Server) *estate {
	t.Helper()
	nc, err := nats.Connect(s.ClientURL(), nats.UserInfo("app", "app"))
	succeed(t, err)
	t.Cleanup(nc.Close)
	return &estate{t: t, server: s, Conn: nc}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func expectAll(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s has %.200q, want %.200q", what, got, want)
	}
}

func expectPart(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func numbered(count int) (texts []string) {
	for i := range count {
		texts = append(texts, strconv.Itoa(i))
	}
	return texts
}

func natsMsg(subject, body string, headers ...string) *nats.Msg {
	m := nats.NewMsg(subject)
	m.Data = []byte(body)
	for pair := range slices.Chunk(headers, 2) {
		m.Header.Add(pair[0], pair[1])
	}
	return m
}

func (e *estate) say(subject, body string, headers ...string) {
	e.t.Helper()
	succeed(e.t, e.PublishMsg(natsMsg(subject, body, headers...)))
	succeed(e.t, e.Flush())
}

// ask returns where the answers come.
func (e *estate) ask(subject, body string) *listener {
	e.t.Helper()
	inbox := e.listen(e.NewInbox())
	succeed(e.t, e.PublishRequest(subject, inbox.Subject, []byte(body)))
	return inbox
}

type listener struct {
	t testing.TB
	*nats.Subscription
}

func (e *estate) listen(subject string) *listener {
	e.t.Helper()
	sub, err := e.SubscribeSync(subject)
	succeed(e.t, cmp.Or(err, e.Flush()))
	return &listener{e.t, sub}
}

func (l *listener) next() *nats.Msg {
	l.t.Helper()
	m, err := l.NextMsg(longEnough)
	succeed(l.t, err)
	return m
}

// upTo returns the bodies that come before the given one.
func (l *listener) upTo(last string) []string {
	l.t.Helper()
	return textsUpTo(last, func() string { return string(l.next().Data) })
}

func textsUpTo(last string, next func() string) (texts []string) {
	for text := next(); text != last; text = next() {
		texts = append(texts, text)
	}
	return texts
}

// neighbour is a namespace with a bridge to an estate, and a client of it.
type neighbour struct {
	t testing.TB
	*brokertest.Client
	core   *broker.Broker
	cfg    bridge.Config
	bridge *bridge.Bridge
	cable  *cable
	log    *logbook
}

// prepare returns a neighbour whose bridge is yet to start. If the server has users, it is jetbus.
func (e *estate) prepare(configure func(*broker.Config), routes ...bridge.Route) *neighbour {
	e.t.Helper()
	n := &neighbour{t: e.t, core: brokertest.New(e.t, configure), cable: &cable{server: e.server, stuck: make(chan struct{}, 1)}, log: newLogbook()}
	n.Client = brokertest.Connect(e.t, n.core)
	n.cfg = bridge.Config{Prefix: "jetbus", StreamPrefix: "JETBUS", Routes: routes, Log: zerolog.New(n.log)}
	n.cfg.Dial = func(name string, options ...nats.Option) (*nats.Conn, error) {
		return nats.Connect(e.server.ClientURL(), append([]nats.Option{
			nats.Name(name), nats.UserInfo("jetbus", "jetbus"), nats.InProcessServer(n.cable),
			nats.MaxReconnects(-1), nats.ReconnectBufSize(-1), nats.ReconnectWait(10 * time.Millisecond), nats.ReconnectJitter(0, 0),
		}, options...)...)
	}
	return n
}

func (e *estate) join(routes ...bridge.Route) *neighbour { return e.prepare(nil, routes...).start() }

func (n *neighbour) start() *neighbour {
	n.t.Helper()
	succeed(n.t, bridge.Prepare(n.t.Context(), n.core, n.cfg))
	var err error
	n.bridge, err = bridge.Start(n.t.Context(), n.core, n.cfg)
	succeed(n.t, err)
	n.t.Cleanup(n.bridge.Close)
	return n
}

func (n *neighbour) declare(address string, s jms.Settings) {
	n.t.Helper()
	n.Answer(broker.Declare{Entities: []jms.Declaration{{Address: brokertest.Address(address), Settings: s}}})
}

func (n *neighbour) send(address string, d message.Draft) {
	n.t.Helper()
	m, err := d.Build()
	succeed(n.t, err)
	n.Send(broker.Send{Link: n.Producer(address), Message: m}, 0)
	n.Expect(broker.Sent)
}

func (n *neighbour) describe(address string) jms.Description {
	n.t.Helper()
	return n.Answer(broker.Describe{Address: brokertest.Address(address)}).Entities[0]
}

func (n *neighbour) awaitEmpty(address string) {
	n.t.Helper()
	natstest.Await(n.t, address+" to be empty", func() bool { return n.describe(address).Active == 0 })
}

func (n *neighbour) restart(routes ...bridge.Route) {
	n.t.Helper()
	n.bridge.Close()
	n.cfg.Routes = routes
	n.start()
}

func textDraft(text string, p message.Properties) message.Draft {
	return message.Draft{
		Header: message.Header{Priority: message.DefaultPriority}, Properties: p, Body: message.Body{Type: message.TextBody, Data: []byte(text)},
	}
}

// receiver takes the messages of an entity, on a connection of its own.
type receiver struct{ *brokertest.Client }

func (n *neighbour) receive(address string) receiver {
	n.t.Helper()
	c := brokertest.Connect(n.t, n.core)
	c.Consumer(address, jms.ConsumerOptions{ReceiveAndDelete: true}, 1<<30)
	c.Flush()
	return receiver{c}
}

type received struct {
	message.Received
	delivery   jms.Delivery
	text       string
	properties map[string]string
}

func (r receiver) next() *received {
	e := r.Expect(broker.Delivered)
	r.Written(e.Link, &e.Delivery)
	m := &received{Received: message.Read(&e.Delivery), delivery: e.Delivery, text: brokertest.Text(e), properties: map[string]string{}}
	for name, value := range m.Application() {
		m.properties[name] = value.String()
	}
	return m
}

func (r receiver) upTo(last string) []string {
	return textsUpTo(last, func() string { return r.next().text })
}

func entityToSubject(address, subject string) bridge.Route {
	return bridge.Route{Name: "to " + subject, From: bridge.End{Entity: brokertest.Address(address)}, To: bridge.End{Subject: subject}}
}

func subjectToEntity(subject, address string) bridge.Route {
	return bridge.Route{Name: "from " + subject, From: bridge.End{Subject: subject}, To: bridge.End{Entity: brokertest.Address(address)}}
}

// logbook is a log that a test can wait on.
type logbook struct {
	changed *sync.Cond
	text    bytes.Buffer
}

func newLogbook() *logbook { return &logbook{changed: sync.NewCond(&sync.Mutex{})} }

func (l *logbook) Write(p []byte) (int, error) {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	l.changed.Broadcast()
	return l.text.Write(p)
}

// await returns the first entry that has a text.
func (l *logbook) await(text string) string {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	for {
		for line := range strings.Lines(l.text.String()) {
			if strings.Contains(line, text) {
				return line
			}
		}
		l.changed.Wait()
	}
}

func (l *logbook) has(text string) bool { return l.count(text) > 0 }

func (l *logbook) count(text string) int {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	return strings.Count(l.text.String(), text)
}
