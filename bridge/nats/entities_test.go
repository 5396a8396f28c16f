package nats_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func (e *estate) store(subject, body string, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	js, err := jetstream.New(e.Conn, jetstream.WithDefaultTimeout(longEnough))
	succeed(e.t, err)
	return js.Publish(e.t.Context(), subject, []byte(body), options...)
}

func TestOnePublishersMessagesKeepTheirOrderAcrossSubjects(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	var want []string
	for i := range 20_000 {
		want = append(want, strconv.Itoa(i))
		succeed(t, e.Publish([]string{"jetbus.queue.a.b", "jetbus.send.queue.a.b"}[i%2], []byte(want[i])))
	}
	e.say("jetbus.queue.a.b", "end")
	expectAll(t, "the queue", n.receive("/queue/a.b").upTo("end"), want...)
}

func TestEverySubscriberGetsATopicsMessageOnceWhicheverWayItCameIn(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join(subjectToEntity("ticks", "/topic/prices.eu"), entityToSubject("/queue/out", "jetbus.topic.prices.eu"))
	n.declare("/topic/prices.eu", jms.Settings{})
	n.declare("/queue/on", jms.Settings{ForwardTo: "prices.eu"})
	inCore := n.receive("/topic/prices.eu")
	listeners := []*listener{e.listen("jetbus.topic.prices.eu"), e.listen("jetbus.topic.prices.*"), e.listen("jetbus.topic.>")}

	for way, send := range map[string]func(text string){
		"jms":      func(text string) { n.SendAll("/topic/prices.eu", text) },
		"direct":   func(text string) { e.say("jetbus.topic.prices.eu", text) },
		"acked":    func(text string) { e.say("jetbus.send.topic.prices.eu", text) },
		"route in": func(text string) { e.say("ticks", text) },
		"route on": func(text string) { n.SendAll("/queue/out", text) },
		"forward":  func(text string) { e.say("jetbus.queue.on", text) },
	} {
		send(way)
		expect(t, "the subscriber's message", inCore.next().text, way)
		n.SendAll("/topic/prices.eu", "end")
		expectAll(t, "the subscription", inCore.upTo("end"))
		for _, l := range listeners {
			expectAll(t, l.Subject, l.upTo("end"), way)
		}
	}
}

func TestNamesThatAreNoSubjectAreEscaped(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	all := e.listen("jetbus.topic.>")
	for name, tokens := range map[string]string{"new orders": "new%20orders", ".a..b.": "%.a.%.b.%", "50%": "50%25", "grün/a*": "grün/a*"} {
		n.SendAll("/topic/"+name, "out")
		expect(t, "the subject", all.next().Subject, "jetbus.topic."+tokens)
		e.say("jetbus.queue."+tokens, "in")
		expect(t, "the destination", n.receive("/queue/"+name).next().Properties.To, name)
	}
}

func TestASendIsAcknowledgedOnceStoredAndKnowsARepeat(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	for i, duplicate := range []bool{false, true} {
		ack, err := e.store("jetbus.send.queue.q", "try "+strconv.Itoa(i), jetstream.WithMsgID("order-1"), jetstream.WithMsgTTL(time.Hour))
		succeed(t, err)
		expect(t, "the ack", *ack, jetstream.PubAck{Stream: "JETBUS", Sequence: uint64(i + 1), Duplicate: duplicate})
		expectAll(t, "the queue", n.Texts("/queue/q"), "try 0")
	}
	m := n.receive("/queue/q").next()
	expect(t, "the message id", m.Properties.MessageID.JMSCorrelationID(), "order-1")
	expect(t, "the time to live", m.delivery.Expires.Sub(m.delivery.Enqueued).Round(10*time.Minute), time.Hour)
	expect(t, "the reply-to", m.Properties.ReplyTo, "")
}

func TestARefusedSendGetsJetStreamsError(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.prepare(func(c *broker.Config) { c.NoAutoCreate = true }).start()
	n.declare("/queue/small", jms.Settings{MaxMessageSize: 10})
	n.declare("/queue/closed", jms.Settings{Status: jms.SendDisabled})
	n.declare("/queue/full", jms.Settings{MaxSize: 1})
	_, err := e.store("jetbus.send.queue.full", "fills it")
	succeed(t, err)
	for _, c := range []struct {
		rest    string
		code    jetstream.ErrorCode
		says    string
		options []jetstream.PublishOpt
	}{
		{"queue.missing", 10059, `"missing"`, nil},
		{"queue.small", 10054, "over the limit of 10", nil},
		{"queue.closed", 10077, "disabled", nil},
		{"queue.full", 10077, "maximum size", nil},
		{"queue.%66ull", 10003, `write "full"`, nil},
		{"topic.a::b", 10003, "plain name", nil},
		{"topic.a.#", 10003, "wildcard", nil},
		{"stream.a", 10003, "jetbus.send.queue.NAME", nil},
		{"queue", 10003, "jetbus.send.queue.NAME", nil},
		{"queue.full", 10003, "Nats-Expected-Last-Sequence", []jetstream.PublishOpt{jetstream.WithExpectLastSequence(1)}},
	} {
		_, err := e.store("jetbus.send."+c.rest, "x", c.options...)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); !ok || refusal.ErrorCode != c.code || !strings.Contains(refusal.Description, c.says) {
			t.Errorf("%s: got %v, want the code %d and %q", c.rest, err, c.code, c.says)
		}
	}
	e.say("jetbus.queue.missing", "unseen")
	n.log.await("messages from NATS were refused")
}

func TestAnswersFindTheirRequestsWithoutACorrelationID(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"queue", "topic"} {
		e := newEstate(t, "")
		n := e.join()
		requests := n.receive("/" + kind + "/svc")
		first, second := e.ask("jetbus."+kind+".svc", "1"), e.ask("jetbus."+kind+".svc", "2")
		one, two := requests.next(), requests.next()
		expect(t, "the kind of reply-to", one.ReplyToKind, jms.Queue)
		n.SendAll(two.Properties.ReplyTo, "to 2", "end")
		n.SendAll(one.Properties.ReplyTo, "to 1", "more to 1", "end")
		expectAll(t, "the first inbox", first.upTo("end"), "to 1", "more to 1")
		expectAll(t, "the second inbox", second.upTo("end"), "to 2")
	}
}

func TestARequestThatCanGetNoAnswerIsToldSo(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "max_payload: 4096")
	n := e.join()
	n.declare("/queue/closed", jms.Settings{Status: jms.SendDisabled})
	if _, err := e.Request("jetbus.queue.closed", nil, longEnough); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("a refused request got %v", err)
	}
	inbox := e.ask("jetbus.queue.svc", "")
	n.SendAll(n.receive("/queue/svc").next().Properties.ReplyTo, strings.Repeat("x", 5000))
	if _, err := inbox.NextMsg(longEnough); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("a request whose answer is too large got %v", err)
	}
	n.log.await("max_payload is 4096")
}

func TestTheOldestRequestMakesRoomAtTheLimit(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	requests := n.receive("/queue/svc")
	e.ask("jetbus.queue.svc", "oldest")
	second := e.ask("jetbus.queue.svc", "second")
	for range 10_000 - 2 {
		succeed(t, e.PublishRequest("jetbus.queue.svc", "_INBOX.nobody", nil))
	}
	e.ask("jetbus.queue.svc", "end")
	oldest, next := requests.next(), requests.next()
	requests.upTo("end")
	n.SendAll(next.Properties.ReplyTo, "in time")
	expect(t, "the answer", string(second.next().Data), "in time")
	n.OpenProducer(brokertest.Address(oldest.Properties.ReplyTo), jms.ProducerOptions{}, nil)
	_ = n.ExpectError(broker.Opened, jms.NotFound)
	n.log.await("the oldest will get none")
}

func TestNoAnswerGoesToAPrivateSubject(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	private := e.listen("$JETBUS.journal.default")
	succeed(t, e.PublishRequest("jetbus.send.queue.q", private.Subject, []byte("acked")))
	succeed(t, e.PublishRequest("jetbus.queue.q", private.Subject, []byte("asked")))
	_, err := e.store("jetbus.send.queue.q", "later")
	succeed(t, err)
	e.say(private.Subject, "end")
	expectAll(t, "the private subject", private.upTo("end"))
	q := n.receive("/queue/q")
	expect(t, "the reply-to", q.next().Properties.ReplyTo+q.next().Properties.ReplyTo, "")
}

func TestASubscriberInNATSAnswersARequestOnATopic(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	ask := func(text string) {
		n.send("/topic/who", textDraft(text, message.Properties{MessageID: message.ParseID("ID:" + text), ReplyTo: "answers"}))
	}
	ask("unheard")
	sentinel := e.listen("jetbus.topic.sentinel")
	n.SendAll("/topic/sentinel", "passed")
	sentinel.next()

	who := e.listen("jetbus.topic.who")
	ask("heard")
	request := who.next()
	e.say(request.Reply[:len(request.Reply)-8], "to a subject that was not given out")
	succeed(t, request.Respond([]byte("me")))
	answer := n.receive("/queue/answers").next()
	expect(t, "the first answer", answer.text, "me")
	expect(t, "its correlation id", answer.Properties.CorrelationID.JMSCorrelationID(), "ID:heard")
	n.log.await("no request has this reply subject")
}

func TestAnAccountMayForbidTheEntitiesSubjects(t *testing.T) {
	t.Parallel()
	e := newEstate(t, `authorization { users: [{user: app, password: app}, {user: jetbus, password: jetbus, permissions: {subscribe: {deny: "jetbus.topic.>"}}}] }`)
	n := e.join()
	expect(t, "whether the warning names the subject", strings.Contains(n.log.await("cannot reach queues and topics"), "jetbus.topic."), true)
	_, err := e.store("jetbus.send.queue.q", "still works")
	succeed(t, err)
}

func TestAConsumerThatDeliversToAnEntitysSubjectIsRefused(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	s := e.addStream(jetstream.StreamConfig{Name: "S"})
	e.fill("s", "keeps its own subject")
	e.listen("jetbus.queue.q")
	_, err := s.CreatePushConsumer(t.Context(), jetstream.ConsumerConfig{DeliverSubject: "jetbus.queue.q"})
	succeed(t, err)
	expectPart(t, n.log.await("is refused"), "use a route from its stream")
}

func TestTheBridgesSubscriptionIsInNoList(t *testing.T) {
	t.Parallel()
	n := newEstate(t, "").join()
	topics := func() (names []string) {
		for _, d := range n.Answer(broker.List{Address: jms.Address{Kind: jms.Topic}, Page: jms.Page{Top: 100}}).Entities {
			names = append(names, d.Address.Name)
		}
		return names
	}
	for _, name := range numbered(50) { // so that a change is merged into the list
		n.declare("/topic/"+name, jms.Settings{})
	}
	declared := slices.Sorted(slices.Values(numbered(50)))
	for range 2 {
		expectAll(t, "the list", topics(), declared...)
		one, two := n.Consumer("/topic/#", jms.ConsumerOptions{}, 0), n.Consumer("/topic/#", jms.ConsumerOptions{}, 0)
		expectAll(t, "the list with users' subscriptions", topics(), append([]string{"#"}, declared...)...)
		n.Detach(one)
		n.Detach(two)
	}
}
