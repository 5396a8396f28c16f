package nats_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	bridge "jetbus/bridge/nats"
	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/internal/natstest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func streamToEntity(stream, filter, address string) bridge.Route {
	return bridge.Route{Name: "in", From: bridge.End{Stream: stream, Subject: filter}, To: bridge.End{Entity: brokertest.Address(address)}}
}

func entityToStream(address, stream, subject string) bridge.Route {
	return bridge.Route{Name: "out", From: bridge.End{Entity: brokertest.Address(address)}, To: bridge.End{Stream: stream, Subject: subject}}
}

func (e *estate) js() jetstream.JetStream {
	js, err := jetstream.New(e.Conn)
	succeed(e.t, err)
	return js
}

// stream is one of the estate's.
type stream struct {
	e *estate
	jetstream.Stream
}

// addStream takes the subject that is the name in lower case, unless the configuration has some.
func (e *estate) addStream(config jetstream.StreamConfig) stream {
	e.t.Helper()
	if config.Subjects == nil {
		config.Subjects = []string{strings.ToLower(config.Name)}
	}
	s, err := e.js().CreateOrUpdateStream(e.t.Context(), config)
	succeed(e.t, err)
	return stream{e, s}
}

func (e *estate) findStream(name string) stream {
	e.t.Helper()
	s, err := e.js().Stream(e.t.Context(), name)
	succeed(e.t, err)
	return stream{e, s}
}

func (e *estate) fill(subject string, texts ...string) {
	e.t.Helper()
	js := e.js()
	for _, text := range texts {
		_, err := js.Publish(e.t.Context(), subject, []byte(text))
		succeed(e.t, err)
	}
}

func (s stream) state() jetstream.StreamState {
	s.e.t.Helper()
	info, err := s.Info(s.e.t.Context())
	succeed(s.e.t, err)
	return info.State
}

func (s stream) remove() {
	s.e.t.Helper()
	succeed(s.e.t, s.e.js().DeleteStream(s.e.t.Context(), s.CachedInfo().Config.Name))
}

func (s stream) get(sequence uint64) (m *jetstream.RawStreamMsg) {
	s.e.t.Helper()
	natstest.Await(s.e.t, fmt.Sprint("message ", sequence), func() bool {
		m, _ = s.GetMsg(s.e.t.Context(), sequence)
		return m != nil
	})
	return m
}

// upTo returns the bodies that are stored before the given one.
func (s stream) upTo(last string) []string {
	s.e.t.Helper()
	sequence := max(s.state().FirstSeq, 1) - 1
	return textsUpTo(last, func() string {
		sequence++
		return string(s.get(sequence).Data)
	})
}

// crashable is a neighbour whose journal a test can get at.
type crashable struct {
	*neighbour
	journal *memjournal.Journal
}

func (e *estate) prepareOn(journal *memjournal.Journal, routes ...bridge.Route) crashable {
	return crashable{journal: journal, neighbour: e.prepare(func(cfg *broker.Config) {
		*cfg = brokertest.Config(durable.Config{Journal: journal, Capacity: 1 << 30, CacheSize: 64 << 20})
	}, routes...)}
}

func newJournal() *memjournal.Journal { return memjournal.New(1 << 20) }

// crash returns what was stored before the neighbour noticed anything.
func (n crashable) crash() *memjournal.Journal {
	n.journal.CrashAfter(0)
	left := n.journal.Clone()
	n.bridge.Close()
	return left
}

func denying(subject string) string {
	return fmt.Sprintf(`authorization {users: [{user: app, password: app}, {user: jetbus, password: jetbus, permissions: {publish: {deny: %q}}}]}`, subject)
}

func limited(jetStream string) string {
	return `accounts {A {users: [{user: app, password: app}, {user: jetbus, password: jetbus}], jetstream: ` + jetStream + `}}`
}

func TestEachMistakeWithAStreamHasItsOwnMessage(t *testing.T) {
	source, sink := streamToEntity("S", "", "q"), entityToStream("q", "S", "")
	for _, test := range []struct {
		want, conf, topic string
		route             bridge.Route
		stream            jetstream.StreamConfig
	}{
		{want: `route "in": the stream T does not exist`, route: streamToEntity("T", "", "q")},
		{want: `route "out": the stream T does not exist`, route: entityToStream("q", "T", "")},
		{want: "JetStream is turned off", conf: "jetstream: false", route: source},
		{want: "not enabled for the NATS account", conf: limited("disabled"), route: sink},
		{want: "raise its max_consumers", route: source, stream: jetstream.StreamConfig{MaxConsumers: 1}},
		{want: "takes the same subjects", route: source, stream: jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}},
		{want: "matches nothing", route: streamToEntity("S", "other.>", "q")},
		{want: "one of jetbus's own", route: source, stream: jetstream.StreamConfig{Subjects: []string{"$JETBUS.journal.default"}}},
		{want: "give the route the one to publish to", route: sink, stream: jetstream.StreamConfig{Subjects: []string{"s.*"}}},
		{want: "does not take the subject other", route: entityToStream("q", "S", "other")},
		{want: "no_ack", route: sink, stream: jetstream.StreamConfig{NoAck: true}},
		{want: `Publish to "$JS.API.STREAM.INFO.S": grant`, conf: denying("$JS.API.STREAM.INFO.*"), route: source},
		{want: `Publish to "$JS.API.CONSUMER.CREATE.S.`, conf: denying("$JS.API.CONSUMER.CREATE.>"), route: source},
		{want: `Publish to "$JS.API.CONSUMER.MSG.NEXT.S.`, conf: denying("$JS.API.CONSUMER.MSG.NEXT.>"), route: source},
		{want: `Publish to "$JS.API.STREAM.MSG.GET.S": grant`, conf: denying("$JS.API.STREAM.MSG.GET.*"), route: sink},
		{want: `Publish to "s": grant`, conf: denying("s"), route: sink},
		{want: `Publish to "$JS.API.STREAM.CREATE.JETBUS_TOPIC_t"`, conf: denying("$JS.API.STREAM.CREATE.*"), topic: "t"},
		{want: "raise its max_streams", conf: limited("{max_streams: 1}"), topic: "t"},
		{want: "no room for 1 × 16 MiB", conf: limited("{max_file: 1MB}"), topic: "t"},
		{want: "another stream takes its subject", topic: "t", stream: jetstream.StreamConfig{Subjects: []string{"jetbus.stream.*"}}},
		{want: "shorten the topic's", topic: strings.Repeat("t", 250)},
	} {
		t.Run(test.want, func(t *testing.T) {
			e := newEstate(t, test.conf)
			if _, err := e.js().AccountInfo(t.Context()); err == nil {
				test.stream.Name = "S"
				_, err := e.addStream(test.stream).CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "theirs"})
				succeed(t, err)
			}
			n := e.prepare(nil, test.route)
			if test.topic != "" {
				n.cfg.Routes, n.cfg.Streamed = nil, []string{test.topic}
			}
			_, err := bridge.Start(t.Context(), n.core, n.cfg)
			expectPart(t, fmt.Sprint(err), test.want)
			expect(t, "unavailable", errors.Is(err, bridge.ErrUnavailable), false)
		})
	}
}

// TestTheDocumentedPermissionsAreEnough runs the manual's example with the rights that it lists.
func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	manual, err := os.ReadFile("../../docs/nats-streams.md")
	succeed(t, err)
	var allowed []string
	for _, row := range regexp.MustCompile(`(?m)^\| publish \| (.*?) \|`).FindAllSubmatch(manual, -1) {
		allowed = append(allowed, strings.ReplaceAll(string(row[1]), "`", `"`))
	}
	for _, retention := range []jetstream.RetentionPolicy{jetstream.LimitsPolicy, jetstream.WorkQueuePolicy} {
		e := newEstate(t, `jetstream {domain: hub}, authorization {users: [{user: app, password: app}, {user: jetbus, password: jetbus,
			permissions: {subscribe: ["jetbus.>", "_INBOX.jetbus.>"], publish: ["jetbus.topic.>", "_INBOX.>", `+strings.Join(allowed, ", ")+`]}}]}`)
		orders := e.addStream(jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}, Retention: retention})
		audit := e.addStream(jetstream.StreamConfig{Name: "AUDIT", Subjects: []string{"audit.>"}, AllowDirect: retention == jetstream.LimitsPolicy})
		n := e.prepare(nil, streamToEntity("ORDERS", "orders.eu.>", "/topic/prices"), entityToStream("prices/Subscriptions/audit", "AUDIT", "audit.prices"))
		n.cfg.Streamed = []string{"prices"}
		n.start()
		e.fill("orders.eu.1", "1", "end")
		expectAll(t, "AUDIT", audit.upTo("end"), "1")
		expectAll(t, "the topic's stream", e.findStream("JETBUS_TOPIC_prices").upTo("end"), "1")
		if retention == jetstream.WorkQueuePolicy {
			natstest.Await(t, "the acks", func() bool { return orders.state().Msgs == 0 })
		}
		n.bridge.Close()
		expect(t, "a denial", n.log.has("Violation"), false)
	}
}

func TestRoutesReachTheStreamsOfAHubFromALeaf(t *testing.T) {
	addr := natstest.FreeAddr()
	hub := newEstate(t, fmt.Sprintf("jetstream {domain: hub}, leafnodes {listen: %q}", addr))
	in := hub.addStream(jetstream.StreamConfig{Name: "IN", Retention: jetstream.WorkQueuePolicy})
	leaf := newEstate(t, fmt.Sprintf(`jetstream {domain: leaf}, leafnodes {remotes: [{url: "nats://%s"}]}`, addr))
	natstest.Await(t, "the link", func() bool {
		_, err := leaf.Request("$JS.hub.API.INFO", nil, longEnough)
		return err == nil
	})
	n, texts := leaf.prepare(nil, streamToEntity("IN", "", "/topic/t")), numbered(100)
	n.cfg.Domain, n.cfg.Streamed = "hub", []string{"t"}
	hub.fill("in", append(texts, "end")...)
	n.start()
	expectAll(t, "the topic's stream", hub.findStream("JETBUS_TOPIC_t").upTo("end"), texts...)
	natstest.Await(t, "the acks", func() bool { return in.state().Msgs == 0 })
}

func TestAQueueJoinedToAStreamBothWaysCirculatesNothing(t *testing.T) {
	e := newEstate(t, "")
	s := e.addStream(jetstream.StreamConfig{Name: "S"})
	n := e.join(streamToEntity("S", "", "q"), entityToStream("q", "S", ""))
	n.SendAll("q", "ours")
	s.get(1)
	e.fill("s", "theirs")
	dead := n.receive("q/$DeadLetterQueue").next()
	expect(t, "the dead letter", dead.text+" "+dead.properties[jms.ReasonProperty], "theirs NatsRouteLoop")
	expect(t, "messages", s.state().Msgs, 2)
}

func TestALackOfRoomInTheEmbeddedServerNamesItsFlag(t *testing.T) {
	t.Parallel()
	n := newEstate(t, limited("{max_file: 1MB}")).prepareStreamed("t")
	n.cfg.Embedded = true
	_, err := bridge.Start(t.Context(), n.core, n.cfg)
	expectPart(t, fmt.Sprint(err), "--nats-max-disk")
}

func TestAStreamThatIsAwayHoldsUpOnlyItsRoute(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepareStreamed("t")
	n.cfg.Domain = "elsewhere"
	n.start().log.await(`in the domain \"elsewhere\"`)
	_, err := e.store("jetbus.send.queue.q", "served")
	succeed(t, err)
}

func TestARouteWaitsForAStreamOfTheEmbeddedServerAndSaysSoOnce(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepare(nil, streamToEntity("IN", "", "q"), entityToStream("q", "OUT", ""))
	n.cfg.Embedded = true
	attempts := e.listen("$JS.API.STREAM.INFO.IN")
	n.start()
	for range 4 {
		attempts.next()
	}
	e.addStream(jetstream.StreamConfig{Name: "IN"})
	e.fill("in", "1", "end")
	expectAll(t, "OUT", e.addStream(jetstream.StreamConfig{Name: "OUT"}).upTo("end"), "1")
	n.log.await("goes on again")
	expect(t, "warnings", n.log.count("the stream IN does not exist in jetbus's own"), 1)
}
