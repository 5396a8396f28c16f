package nats_test

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestHeadersBecomeFieldsAndProperties(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	e.say("jetbus.queue.q", "{}", "content-type", "application/json", "Jetbus-Type", "order", "Jetbus-Priority", "9",
		"Jetbus-Correlation-Id", "c", "Jetbus-Group-Id", "g", "Jetbus-Reply-To", "/topic/back", "Jetbus-Timestamp", "1000",
		"region", "eu", "Accept", "a", "Accept", "b", "Jetbus-Property-region", "twice", "bad", "\xff", "Nats-Request-Info", "{}")
	m := n.receive("/queue/q").next()
	p := m.Properties
	expect(t, "the fields", strings.Join([]string{p.ContentType, p.Subject, p.CorrelationID.JMSCorrelationID(), p.GroupID, p.ReplyTo}, " "),
		"application/json order c g back")
	expect(t, "the priority", m.Priority, 9)
	expect(t, "the timestamp", p.Created, 1000)
	expect(t, "the kind of reply-to", m.ReplyToKind, jms.Topic)
	expect(t, "whether it has an id", strings.HasPrefix(p.MessageID.JMSCorrelationID(), "ID:"), true)
	if want := map[string]string{"region": "twice", "Accept": "a, b", "bad": "\uFFFD"}; !maps.Equal(m.properties, want) {
		t.Errorf("the properties are %q, want %q", m.properties, want)
	}
}

func TestTheBodyTypeGoesByHeadersAndThenByContent(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	q := e.join().receive("/queue/q")
	for _, c := range []struct {
		body    string
		headers []string
		want    message.BodyType
	}{
		{"grün\n", nil, message.TextBody},
		{"", nil, message.TextBody},
		{"\x08\x01", nil, message.BytesBody},
		{"\xff", nil, message.BytesBody},
		{"abc", []string{"Content-Type", "application/octet-stream"}, message.BytesBody},
		{"\x1b[0m", []string{"Content-Type", "text/plain"}, message.TextBody},
		{"abc", []string{"Jetbus-Body-Type", "bytes"}, message.BytesBody},
		{`{"a":1}`, []string{"Jetbus-Body-Type", "map"}, message.MapBody},
		{`[1]`, []string{"Jetbus-Body-Type", "stream"}, message.StreamBody},
	} {
		e.say("jetbus.queue.q", c.body, c.headers...)
		expect(t, "the type of "+c.body, q.next().Body.Type, c.want)
	}
}

func TestABadHeaderIsRefusedByName(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	e.join()
	for name, value := range map[string]string{"Jetbus-Priority": "high", "Jetbus-Body-Type": "xml", "Nats-TTL": "soon", "AMQ_SCHEDULED_DELAY": "x"} {
		ack, err := e.RequestMsg(natsMsg("jetbus.send.queue.q", "", name, value), longEnough)
		succeed(t, err)
		if !strings.Contains(string(ack.Data), `"description":"`+name+" must be") {
			t.Errorf("%s got %s", name, ack.Data)
		}
	}
}

func TestAMessageLeavesWithPlainHeadersAndInstructsNoServer(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	n := e.join()
	heard := e.listen("jetbus.topic.t")
	d := textDraft("", message.Properties{MessageID: message.ParseID("ID:1"), Subject: "quote", Created: 5})
	d.Body = message.MapOf(codec.Map{{Key: "price", Value: 1.5}})
	d.Application = []message.Property{{Name: "city", Value: "Köln"}, {Name: "note", Value: "a\nb"}, {Name: "a b", Value: "1"}, {Name: "Nats-Rollup", Value: "all"}}
	n.send("/topic/t", d)
	m := heard.next()
	expect(t, "the body", string(m.Data), `{"price":1.5}`)
	m.Header.Del("Jetbus-Trail")
	want := map[string]string{
		"Content-Type": "application/json", "Jetbus-Body-Type": "map", "Jetbus-Message-Id": "ID:1", "Jetbus-Type": "quote",
		"Jetbus-Timestamp": "5", "Jetbus-Persistent": "false",
		"city": "Köln", "note": "=?utf-8?b?YQpi?=", "Jetbus-Property-a%20b": "1", "Jetbus-Property-Nats-Rollup": "all",
	}
	if !maps.EqualFunc(m.Header, want, func(got []string, want string) bool { return len(got) == 1 && got[0] == want }) {
		t.Errorf("the headers are %q, want %q", m.Header, want)
	}
}

func TestAMessageCrossesNATSIntact(t *testing.T) {
	t.Parallel()
	n := newEstate(t, "").join(entityToSubject("/queue/out", "jetbus.queue.in"))
	in := n.receive("/queue/in")
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		" a", "a\r\nb: c", "=?utf-8?b?YQ==?=", "%41", "Nats-Msg-Id", "content-type", "Jetbus-Trail", "Jetbus-Property-a", "Status",
	}))
	generate := rapid.Custom(func(t *rapid.T) message.Draft {
		d := textDraft(text.Draw(t, "body"), message.Properties{
			CorrelationID: message.ParseID(text.Draw(t, "id")), Subject: text.Draw(t, "type"), ContentType: text.Draw(t, "content type"),
		})
		d.Header = message.Header{Durable: rapid.Bool().Draw(t, "durable"), Priority: rapid.Uint8Max(9).Draw(t, "priority")}
		d.Body.Type = rapid.SampledFrom([]message.BodyType{message.TextBody, message.BytesBody}).Draw(t, "body type")
		for _, name := range rapid.SliceOfDistinct(text, rapid.ID).Draw(t, "names") {
			d.Application = append(d.Application, message.Property{Name: name, Value: text.Draw(t, "value")})
		}
		return d
	})
	for seed := range 300 {
		d := generate.Example(seed)
		n.send("/queue/out", d)
		m := in.next()
		expect(t, "the header", message.Header{Durable: m.Durable, Priority: m.Priority}, d.Header)
		expect(t, "the body", m.text, string(d.Body.Data))
		expect(t, "its type", m.Body.Type, d.Body.Type)
		expect(t, "the correlation id", m.Properties.CorrelationID.JMSCorrelationID(), d.Properties.CorrelationID.JMSCorrelationID())
		expect(t, "the type", m.Properties.Subject, d.Properties.Subject)
		expect(t, "the content type", m.Properties.ContentType, d.Properties.ContentType)
		expect(t, "the number of properties", len(m.properties), len(d.Application))
		for _, p := range d.Application {
			expect(t, "the property "+p.Name, m.properties[p.Name], p.Value)
		}
	}
}
