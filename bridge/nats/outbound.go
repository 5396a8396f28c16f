package nats

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"

	"jetbus/bridge/internal/textual"
	"jetbus/jms"
	"jetbus/jms/message"
)

// natsMsgOf maps a delivery from an entity to a message for a subject, with no
// reply subject. It fails with [errLoop] for one that must not go there again.
// Its body may alias the delivery.
func (b *bridge) natsMsgOf(d *jms.Delivery, from jms.Address, subject string) (*nats.Msg, error) {
	m := message.Read(d)
	return b.natsMsgOfReceived(d, &m, from, subject)
}

func (b *bridge) natsMsgOfReceived(d *jms.Delivery, m *message.Received, from jms.Address, subject string) (*nats.Msg, error) {
	p := &m.Properties
	if from.Wildcard() {
		from.Name = p.To
	}
	t, err := storedTrail(d).at(b.entityPlace(from)).to(placeOf(subject))
	if err != nil {
		return nil, fmt.Errorf("%w: subject %q", err, subject)
	}
	out := &nats.Msg{Subject: subject, Header: nats.Header{}, Data: m.Body.Data}
	values := make([]string, 0, 8) // shared, where Header.Set would allocate for each
	set := func(name, value string) {
		values = append(values, value)
		out.Header[name] = slices.Clip(values[len(values)-1:])
	}
	text := func(name, value string) {
		if value != "" {
			set(name, encodeValue(value))
		}
	}
	number := func(name string, n, absent int64) {
		if n != absent {
			set(name, strconv.FormatInt(n, 10))
		}
	}
	contentType := p.ContentType
	if json := textual.JSON(m.Body, nil); json != nil {
		out.Data, contentType = json, textual.JSONType
	} else if m.Body.Encoded {
		text(hdrBodyEncoding, textual.AMQPEncoding)
	}
	text(hdrTrail, string(t))
	text(hdrBodyType, textual.BodyTypeNames[m.Body.Type])
	text(hdrContentType, contentType)
	text(hdrContentEncoding, p.ContentEncoding)
	text(hdrMessageID, p.MessageID.JMSCorrelationID())
	text(hdrCorrelationID, p.CorrelationID.JMSCorrelationID())
	text(hdrReplyTo, replyToText(m))
	text(hdrType, p.Subject)
	text(hdrGroupID, p.GroupID)
	number(hdrGroupSequence, int64(int32(p.GroupSequence)), 0)
	number(hdrPriority, int64(m.Priority), message.DefaultPriority)
	number(hdrTimestamp, int64(cmp.Or(min(max(p.Created, 0), jms.EndOfTime), d.Enqueued)), 0)
	number(hdrExpires, int64(d.Expires), 0)
	if !m.Durable {
		text(hdrPersistent, "false")
	}
	for name, value := range m.Application() {
		if !value.IsNull() {
			set(headerOf(name), encodeValue(value.String()))
		}
	}
	return out, nil
}

// replyToText returns a message's reply-to with its kind, as [jms.ParseAddress] reads it.
func replyToText(m *message.Received) string {
	if m.Properties.ReplyTo == "" {
		return ""
	}
	a, err := jms.ParseAddress(m.Properties.ReplyTo, m.ReplyToKind)
	if err != nil || a.Kind == jms.AnyKind {
		return m.Properties.ReplyTo
	}
	return "/" + kindWords[a.Kind] + "/" + a.String()
}
