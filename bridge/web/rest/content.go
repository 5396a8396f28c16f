package rest

import (
	"encoding/json"
	"time"
	"unicode/utf8"

	"jetbus/bridge/internal/textual"
	"jetbus/bridge/web/api"
	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

var (
	stateNames   = [...]string{jms.Active: "ready", jms.Deferred: "deferred", jms.Scheduled: "scheduled"}
	kindPrefixes = [...]string{jms.AnyKind: "", jms.Queue: "/queue/", jms.Topic: "/topic/"}
)

// messageOf shows a message as a consumer would get it, with its body cut at a limit.
func messageOf(d *jms.Shown, limit int) api.Message {
	received := message.Read(&d.Delivery)
	p := &received.Properties
	m := api.Message{
		Sequence: d.Sequence, State: stateNames[d.State], Enqueued: instant(d.Enqueued), Due: instant(d.Due), Expires: instant(d.Expires),
		DeliveryCount: d.Count, Size: len(d.Encoded), BodyType: textual.BodyTypeNames[received.Body.Type],
		Content: api.Content{
			// In this form, an id reads as its sender wrote it.
			MessageID: p.MessageID.JMSCorrelationID(), CorrelationID: p.CorrelationID.JMSCorrelationID(),
			To: p.To, ReplyTo: kindPrefixes[received.ReplyToKind] + p.ReplyTo, Type: p.Subject, ContentType: p.ContentType,
			GroupID: p.GroupID, Priority: new(received.Priority), Properties: propertiesOf(&received),
		},
	}
	if d.Locked {
		m.State = "locked"
	}
	showBody(&m, received.Body, limit)
	return m
}

// instant converts a time for JSON, which has none past the year 9999.
func instant(t jms.Time) time.Time {
	if t <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(min(t, jms.EndOfTime))).UTC()
}

func propertiesOf(received *message.Received) json.RawMessage {
	all := codec.Map{}
	for name, value := range received.Application() {
		r := codec.NewReader(value)
		all = append(all, codec.Pair{Key: name, Value: r.Value()})
	}
	return message.AppendJSON(nil, all)
}

func showBody(m *api.Message, body message.Body, limit int) {
	data, isText := body.Data, body.Type == message.TextBody
	if value, ok := valueOf(body); ok {
		if data, isText = message.AppendJSON(nil, value), true; len(data) <= limit {
			m.Value = data
			return
		}
	}
	m.Truncated = len(data) > limit
	switch end := min(len(data), limit); {
	case isText:
		for end > 0 && end < len(data) && !utf8.RuneStart(data[end]) {
			end--
		}
		m.Text = new(string(data[:end]))
	case body.Type != message.NoBody:
		m.Bytes = append([]byte{}, data[:end]...)
	}
}

// valueOf decodes a body that is an AMQP value. One that is faulty is left to be shown as bytes.
func valueOf(body message.Body) (value any, ok bool) {
	if body.Type != message.ObjectBody || !body.Encoded {
		return body.Structure()
	}
	r := codec.NewReader(body.Data)
	r.Descriptor()
	value = r.Value()
	return value, r.Err() == nil && !r.More()
}
