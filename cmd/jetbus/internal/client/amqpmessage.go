package client

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/Azure/go-amqp"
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
		ApplicationProperties: map[string]any{},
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
	if m.ReplyTo != "" {
		out.Properties.ReplyTo = &m.ReplyTo
	}
	for kind, prefix := range kindPrefixes {
		if name, ok := strings.CutPrefix(m.ReplyTo, prefix); ok {
			out.Properties.ReplyTo, out.Annotations[replyToAnnotation] = &name, int8(kind)
		}
	}
	for name, value := range m.Properties {
		out.ApplicationProperties[name] = value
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
		in.MessageID, in.CorrelationID = formatID(p.MessageID), formatID(p.CorrelationID)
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
	textual := declared == textMessage || (!annotated && isTextual(m.ContentType))
	if textual && m.Bytes != nil && utf8.Valid(m.Bytes) {
		m.Text, m.Bytes = new(string(m.Bytes)), nil
	}
}

func isTextual(contentType string) bool {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.HasPrefix(media, "text/") || strings.HasSuffix(media, "json") || strings.HasSuffix(media, "xml")
}

// JMS writes an id that is not a string with one of these in front.
const (
	uuidPrefix   = "ID:AMQP_UUID:"
	ulongPrefix  = "ID:AMQP_ULONG:"
	binaryPrefix = "ID:AMQP_BINARY:"
)

func formatID(id any) string {
	switch id := id.(type) {
	case nil:
		return ""
	case amqp.UUID:
		return uuidPrefix + id.String()
	case uint64:
		return ulongPrefix + strconv.FormatUint(id, 10)
	case []byte:
		return fmt.Sprintf("%s%X", binaryPrefix, id)
	default:
		return fmt.Sprint(id)
	}
}

// parseID reverses formatID, so that a reply can quote the id of its request.
func parseID(text string) any {
	rest := text[strings.LastIndexByte(text, ':')+1:]
	n, numberErr := strconv.ParseUint(rest, 10, 64)
	b, hexErr := hex.DecodeString(strings.ReplaceAll(rest, "-", ""))
	switch prefix := strings.TrimSuffix(text, rest); {
	case text == "":
		return nil
	case prefix == ulongPrefix && numberErr == nil:
		return n
	case prefix == binaryPrefix && hexErr == nil:
		return b
	case prefix == uuidPrefix && hexErr == nil && len(b) == len(amqp.UUID{}):
		return amqp.UUID(b)
	default:
		return text
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
