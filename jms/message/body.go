package message

import (
	"mime"
	"strings"
	"unicode/utf8"

	"jetbus/jms/message/codec"
)

// BodyType is the JMS type of a message, numbered as in x-opt-jms-msg-type.
type BodyType int8

// The six types of JMS message.
const (
	NoBody BodyType = iota
	ObjectBody
	MapBody
	BytesBody
	StreamBody
	TextBody
)

// SerializedObject is the content type by which Qpid JMS knows a Java object's bytes.
const SerializedObject = "application/x-java-serialized-object"

// Body is a message's body as one run of bytes.
type Body struct {
	Type BodyType
	// Data is valid UTF-8 in a text body. It may alias the stored message.
	Data []byte
	// Encoded is set for a body that has structure, such as a map. Data is then
	// the AMQP body sections as their sender wrote them.
	Encoded bool
}

// MapOf returns the body of a MapMessage.
func MapOf(entries codec.Map) Body {
	return Body{Type: MapBody, Data: codec.AppendValue(appendSection(nil, amqpValue), entries), Encoded: true}
}

// StreamOf returns the body of a StreamMessage.
func StreamOf(items []any) Body {
	return Body{Type: StreamBody, Data: codec.AppendValue(appendSection(nil, amqpSequence), items), Encoded: true}
}

// Structure decodes a map to a [codec.Map], and a stream to a list. It reports
// false for another body, and for one that is faulty or past the codec's limits.
func (b Body) Structure() (value any, ok bool) {
	r := codec.NewReader(b.Data)
	switch {
	case b.Type == MapBody && !b.Encoded:
		return codec.Map{}, true
	case b.Type == MapBody:
		r.Descriptor()
		value = r.Value()
		return value, r.Err() == nil
	case b.Type != StreamBody:
		return nil, false
	}
	// The sections become one list, so that the codec's limit holds for all together.
	joined, start := codec.BeginList(nil)
	count := 0
	for r.More() {
		r.Descriptor()
		items := r.List()
		for ; items.More(); count++ {
			joined = append(joined, items.Raw()...)
		}
		r.End(&items)
	}
	all := codec.NewReader(codec.End(joined, start, count))
	value = all.Value()
	return value, r.Err() == nil && all.Err() == nil
}

func (m *Message) bodySections() []byte { return m.encoded[m.bounds[data]:m.bounds[footer]] }

// AMQPValue returns the encoded value of an amqp-value body, and otherwise a null.
func (m *Message) AMQPValue() []byte {
	r := m.open(amqpValue)
	return r.Rest()
}

// IsText reports whether a content type names text, JSON or XML that is in
// UTF-8, as far as it says.
func IsText(contentType string) bool {
	switch contentType {
	case "", "application/octet-stream":
		return false
	case "text/plain", "application/json":
		return true
	}
	media, parameters, err := mime.ParseMediaType(contentType)
	if charset := strings.ToLower(parameters["charset"]); err != nil ||
		(charset != "" && charset != "utf-8" && charset != "us-ascii") {
		return false
	}
	return strings.HasPrefix(media, "text/") || media == "application/json" || media == "application/xml" ||
		strings.HasSuffix(media, "+json") || strings.HasSuffix(media, "+xml")
}

// readBody goes by the sections. The sender's annotation, or without one the
// content type, only decides between the types that the sections allow.
func (m *Message) readBody(contentType string) Body {
	declared := BodyType(m.byteAnnotation(bodyTypeAnnotation))
	if declared < 0 && contentType == SerializedObject {
		declared = ObjectBody
	}
	encoded := func(t BodyType) Body {
		if declared == ObjectBody {
			t = ObjectBody
		}
		return Body{Type: t, Data: m.bodySections(), Encoded: true}
	}
	switch value := m.open(amqpValue); {
	case len(m.section(amqpSequence)) > 0:
		return encoded(StreamBody)
	case len(m.section(data)) > 0:
		if declared < 0 && IsText(contentType) {
			declared = TextBody
		}
		return flatBody(m.joinData(), declared)
	case value.Type() == codec.TypeBinary:
		return flatBody(value.Binary(), declared)
	case value.Type() == codec.TypeString && declared != ObjectBody:
		return flatBody(value.TextBytes(), TextBody)
	case value.Type() == codec.TypeMap:
		return encoded(MapBody)
	case value.Type() == codec.TypeList:
		return encoded(StreamBody)
	case value.Type() != codec.TypeNull:
		return encoded(ObjectBody)
	case declared > NoBody && declared <= TextBody:
		return Body{Type: declared}
	default:
		return Body{}
	}
}

func flatBody(b []byte, declared BodyType) Body {
	if declared == ObjectBody || (declared == TextBody && utf8.Valid(b)) {
		return Body{Type: declared, Data: b}
	}
	return Body{Type: BytesBody, Data: b}
}

// joinData copies only if there are several data sections.
func (m *Message) joinData() []byte {
	r := m.open(data)
	joined := r.Binary() // has no spare capacity, so append leaves the message alone
	for r.More() {
		r.Descriptor()
		joined = append(joined, r.Binary()...)
	}
	return joined
}
