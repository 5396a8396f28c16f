package client

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/Azure/go-amqp"

	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// The JMS mapping's annotations, and their values.
const (
	bodyTypeAnnotation = "x-opt-jms-msg-type"
	replyToAnnotation  = "x-opt-jms-reply-to"

	bytesMessage int8 = 3
	textMessage  int8 = 5
)

// kindPrefixes are indexed by the value of replyToAnnotation.
var kindPrefixes = []string{"/queue/", "/topic/"}

func toAMQP(m *Outgoing, id string) *amqp.Message {
	now := time.Now()
	out := &amqp.Message{
		Header:                &amqp.MessageHeader{Durable: true, Priority: m.Priority},
		Annotations:           amqp.Annotations{bodyTypeAnnotation: bytesMessage},
		Properties:            &amqp.MessageProperties{MessageID: id, CorrelationID: parseID(m.CorrelationID), CreationTime: &now},
		ApplicationProperties: m.Properties,
	}
	if m.isText() {
		out.Value, out.Annotations[bodyTypeAnnotation] = string(m.Body), textMessage
	} else {
		out.Data = [][]byte{m.Body}
	}
	if m.TTL > 0 {
		out.Properties.AbsoluteExpiryTime = new(now.Add(m.TTL))
		if m.TTL.Milliseconds() < math.MaxUint32 {
			out.Header.TTL = m.TTL
		}
	}
	if m.Group != "" {
		out.Properties.GroupID = &m.Group
	}
	if m.Type != "" {
		out.Properties.Subject = &m.Type
	}
	if m.ReplyTo != "" {
		out.Properties.ReplyTo = &m.ReplyTo
	}
	for kind, prefix := range kindPrefixes {
		if name, ok := strings.CutPrefix(m.ReplyTo, prefix); ok {
			out.Properties.ReplyTo, out.Annotations[replyToAnnotation] = &name, int8(kind)
		}
	}
	return out
}

func fromAMQP(m *amqp.Message) *Incoming {
	in := &Incoming{Priority: 4, DeliveryCount: 1, Properties: map[string]any{}}
	if h := m.Header; h != nil {
		in.Priority, in.Persistent, in.DeliveryCount = min(h.Priority, 9), h.Durable, h.DeliveryCount+1
		if h.TTL > 0 {
			in.Expires = instant(time.Now().Add(h.TTL))
		}
	}
	if p := m.Properties; p != nil {
		in.MessageID, in.CorrelationID = encodeID(p.MessageID).JMSMessageID(), encodeID(p.CorrelationID).JMSCorrelationID()
		in.ReplyTo, in.Type, in.ContentType, in.GroupID = orZero(p.ReplyTo), orZero(p.Subject), orZero(p.ContentType), orZero(p.GroupID)
		in.Timestamp = instant(orZero(p.CreationTime))
		if in.Expires.IsZero() {
			in.Expires = instant(orZero(p.AbsoluteExpiryTime))
		}
	}
	if kind, ok := m.Annotations[replyToAnnotation].(int8); ok && in.ReplyTo != "" && uint(kind) < uint(len(kindPrefixes)) {
		in.ReplyTo = kindPrefixes[kind] + in.ReplyTo
	}
	for name, value := range m.ApplicationProperties {
		in.Properties[name] = plain(value)
	}
	in.setBody(m)
	return in
}

func (m *Incoming) setBody(from *amqp.Message) {
	switch value := from.Value.(type) {
	case string:
		m.Text = &value
	case []byte:
		m.Bytes = value
	case nil:
		if from.Sequence != nil {
			m.Value = plain(slices.Concat(from.Sequence...))
		} else if from.Data != nil {
			m.Bytes = bytes.Join(from.Data, nil)
		}
	default:
		m.Value = plain(value)
	}
	declared, annotated := from.Annotations[bodyTypeAnnotation]
	textual := declared == textMessage || (!annotated && message.IsText(m.ContentType))
	if textual && m.Bytes != nil && utf8.Valid(m.Bytes) {
		m.Text, m.Bytes = new(string(m.Bytes)), nil
	}
}

// encodeID gives an id the form in which it is rendered as JMS does.
func encodeID(id any) message.ID {
	switch id := id.(type) {
	case amqp.UUID:
		return codec.AppendValue(nil, codec.UUID(id))
	case string, uint64, []byte:
		return codec.AppendValue(nil, id)
	default:
		return nil
	}
}

// parseID lets a reply quote the id of its request, whatever its type.
func parseID(text string) any {
	r := codec.NewReader(message.ParseID(text))
	id := r.Value()
	if uuid, ok := id.(codec.UUID); ok {
		return amqp.UUID(uuid)
	}
	return id
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
