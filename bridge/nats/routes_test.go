package nats_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	bridge "jetbus/bridge/nats"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestARouteFromAWildcardNamesTheSubjectAndLeavesReservedOnesAlone(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepare(nil, subjectToEntity(">", "/queue/all"))
	n.cfg.Prefix = "jetbus.ns.billing"
	n.start()
	for _, subject := range []string{"$JETBUS.journal.default", "$JS.x", "_INBOX.x", "jetbus.topic.t", "jetbus.ns.billing.topic.t", "sensors.7"} {
		e.say(subject, "on "+subject, "NatsSubject", "stale")
	}
	m := n.receive("/queue/all").next()
	expect(t, "the first message", m.text, "on sensors.7")
	expect(t, "its subject", m.properties["NatsSubject"], "sensors.7")
}

func TestAQueueGroupSharesASubjectAndItsRequestsAreAnswered(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	route := subjectToEntity("work", "/queue/work")
	route.From.QueueGroup = "workers"
	n := e.join(route)
	other, err := e.QueueSubscribeSync("work", "workers")
	succeed(t, err)
	for _, text := range numbered(200) {
		e.say("work", text)
	}
	theirs, _, err := other.Pending()
	succeed(t, errors.Join(err, other.Unsubscribe()))
	inbox := e.ask("work", "request")
	work := n.receive("/queue/work")
	for range 200 - theirs {
		expect(t, "a plain message's reply-to", work.next().Properties.ReplyTo, "")
	}
	n.SendAll(work.next().Properties.ReplyTo, "done")
	expect(t, "the answer", string(inbox.next().Data), "done")
}

func TestEachKindOfEntityIsRoutedToASubjectInOrder(t *testing.T) {
	t.Parallel()
	for from, to := range map[string]string{"/queue/q": "/queue/q", "t::s": "/topic/t", "/topic/t": "/topic/t", "/topic/t.*": "/topic/t.eu"} {
		e := newEstate(t, "")
		out := e.listen("out")
		n := e.join(entityToSubject(from, "out"))
		n.SendAll(to, append(numbered(2000), "end", "last")...)
		expectAll(t, from, out.upTo("end"), numbered(2000)...)
		if topic := out.next().Header.Get("Jetbus-Topic"); (topic == "t.eu") != (from == "/topic/t.*") {
			t.Errorf("from %s, the topic is given as %q", from, topic)
		}
		n.bridge.Close()
		if from == "/queue/q" || from == "t::s" {
			expectAll(t, from, n.Texts(from))
		}
	}
}

func TestAJMSRequestorCallsANATSService(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	service := e.listen("svc")
	n := e.join(entityToSubject("/queue/quotes", "svc"))
	replyTo := jms.TemporaryAddress(jms.Queue, "mine")
	answers := receiver{brokertest.Connect(t, n.core)}
	answers.Consumer(replyTo.Name, jms.ConsumerOptions{Temporary: true, ReceiveAndDelete: true}, 10)
	number := message.ID(codec.AppendUlong(nil, 7))
	for want, p := range map[string]message.Properties{
		"ID:AMQP_ULONG:7": {MessageID: number, ReplyTo: replyTo.Name},
		"mine":            {MessageID: number, ReplyTo: replyTo.Name, CorrelationID: message.ParseID("mine")},
	} {
		n.send("/queue/quotes", textDraft("gold", p))
		request := service.next()
		succeed(t, request.RespondMsg(&nats.Msg{Data: []byte("42"), Header: request.Header}))
		answer := answers.next()
		expect(t, "the answer", answer.text, "42")
		expect(t, "its correlation id", answer.Properties.CorrelationID.JMSCorrelationID(), want)
		expect(t, "its reply-to", answer.Properties.ReplyTo, "")
	}
}

func TestARequestWithNoRespondersIsAnsweredAndDeadLettered(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join(entityToSubject("/queue/quotes", "svc"))
	n.SendAll("/queue/quotes", "no request")
	n.send("/queue/quotes", textDraft("gold", message.Properties{MessageID: message.ParseID("ID:1"), ReplyTo: "answers"}))
	answer := n.receive("/queue/answers").next()
	expect(t, "the status", answer.properties["Status"], "503")
	expect(t, "the description", answer.properties["Description"], nats.ErrNoResponders.Error())
	expect(t, "the correlation id", answer.Properties.CorrelationID.JMSCorrelationID(), "ID:1")
	dead := n.receive("quotes/$DeadLetterQueue").next()
	expect(t, "the dead letter", dead.text+" "+dead.properties[jms.ReasonProperty], "gold NatsNoResponders")

	if _, err := e.Request("jetbus.queue.quotes", nil, longEnough); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("a NATS request by way of the queue got %v", err)
	}
}

func TestWhatNATSWillNotTakeIsDeadLetteredWithTheReason(t *testing.T) {
	t.Parallel()
	e := newEstate(t, `max_payload: 4096
		authorization { users: [{user: app, password: app}, {user: jetbus, password: jetbus, permissions: {publish: {deny: secret}}}] }`)
	out := e.listen("out")
	n := e.join(entityToSubject("/queue/q", "out"), entityToSubject("/queue/denied", "secret"))
	n.SendAll("/queue/q", "before", strings.Repeat("x", 4000), "after", "end")
	expectAll(t, "the subject", out.upTo("end"), "before", "after")
	large, denied := n.receive("q/$DeadLetterQueue"), n.receive("denied/$DeadLetterQueue")
	check := func(from receiver, reason, says string) {
		t.Helper()
		if p := from.next().properties; p[jms.ReasonProperty] != reason || !strings.Contains(p[jms.DescriptionProperty], says) {
			t.Errorf("a dead letter has %v, want %s and %q", p, reason, says)
		}
	}
	check(large, "NatsMessageTooLarge", "max_payload is 4096")
	for range 2 {
		n.SendAll("/queue/denied", "x")
		check(denied, "NatsPermissionDenied", `"secret"`)
	}
}

func TestAMistakeStopsTheStartAndNamesItsRoute(t *testing.T) {
	t.Parallel()
	e := newEstate(t, `authorization { users: [{user: app, password: app}, {user: jetbus, password: jetbus, permissions: {subscribe: {deny: secret}}}] }`)
	for says, route := range map[string]bridge.Route{
		"Permissions Violation": subjectToEntity("secret", "/queue/q"),
		`"nowhere"`:             subjectToEntity("in", "/queue/nowhere"),
		`"nothing"`:             entityToSubject("/queue/nothing", "out"),
		"wildcard":              entityToSubject("/queue/q", "out.*"),
	} {
		n := e.prepare(func(c *broker.Config) { c.NoAutoCreate = true }, route)
		n.declare("/queue/q", jms.Settings{})
		_, err := bridge.Start(t.Context(), n.core, n.cfg)
		if err == nil || errors.Is(err, bridge.ErrUnavailable) || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), route.Name) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
	n := e.prepare(nil)
	n.cable.setCut(true)
	if _, err := bridge.Start(t.Context(), n.core, n.cfg); !errors.Is(err, bridge.ErrUnavailable) {
		t.Errorf("without NATS got %v", err)
	}
}

func TestABacklogWaitsUntilTheBridgeHasSubscribed(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepare(nil, entityToSubject("/queue/a", "s"), subjectToEntity("s", "/queue/b"), entityToSubject("/queue/b", "jetbus.queue.c"))
	n.SendAll("/queue/a", "1", "2", "end")
	expectAll(t, "the last queue", n.start().receive("/queue/c").upTo("end"), "1", "2")
}

func TestARouteWaitsForADisabledEntity(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	out := e.listen("out")
	n := e.prepare(nil, entityToSubject("/queue/q", "out"))
	n.declare("/queue/q", jms.Settings{Status: jms.ReceiveDisabled})
	n.start().SendAll("/queue/q", "waited")
	n.log.await("disabled for receiving")
	n.declare("/queue/q", jms.Settings{})
	expect(t, "the message", string(out.next().Data), "waited")
}

func TestAServicesErrorHasNamesThatJMSCanRead(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	service, n := e.listen("svc"), e.join(entityToSubject("/queue/quotes", "svc"))
	n.send("/queue/quotes", textDraft("tin", message.Properties{ReplyTo: "answers"}))
	e.say(service.next().Reply, "", "Nats-Service-Error-Code", "400", "Nats-Service-Error", "bad metal")
	p := n.receive("/queue/answers").next().properties
	expect(t, "the error", p["Status"]+" "+p["Description"], "400 bad metal")
}
