package message

import (
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// Properties is the properties section. A zero field is absent.
type Properties struct {
	MessageID       ID
	UserID          []byte
	To              string
	Subject         string // JMSType
	ReplyTo         string
	CorrelationID   ID
	ContentType     string
	ContentEncoding string
	AbsoluteExpiry  jms.Time
	Created         jms.Time
	GroupID         string
	GroupSequence   uint32
	ReplyToGroupID  string
}

// Place is the position of a field in the properties section.
type Place uint8

// The places, in the order of [Properties].
const (
	MessageIDPlace Place = iota
	UserIDPlace
	ToPlace
	SubjectPlace
	ReplyToPlace
	CorrelationIDPlace
	ContentTypePlace
	ContentEncodingPlace
	AbsoluteExpiryPlace
	CreatedPlace
	GroupIDPlace
	GroupSequencePlace
	ReplyToGroupIDPlace
	places
)

// noted is the little that a queue needs of the properties.
type noted struct {
	expiry             jms.Time
	correlation, group uint32
	endsGroup          bool
}

// Keys returns the [Key]s of the correlation id and the group id, and whether
// the message ends its group, which ActiveMQ's clients say by the sequence number -1.
func (m *Message) Keys() (correlation, group uint32, endsGroup bool) {
	return m.noted.correlation, m.noted.group, m.noted.endsGroup
}

// scanProperties checks the properties section. Unlike readProperties, it
// copies no text.
func (m *Message) scanProperties() (n noted, err error) {
	if len(m.section(properties)) == 0 {
		return n, nil
	}
	r := m.open(properties)
	fields := r.List()
	fields.Raw()       // message-id
	fields.Binary()    // user-id
	fields.TextBytes() // to
	fields.TextBytes() // subject
	fields.TextBytes() // reply-to
	n.correlation = ID(fields.Raw()).key()
	fields.TextBytes() // content-type
	fields.TextBytes() // content-encoding
	n.expiry = jms.Time(fields.Timestamp())
	fields.Timestamp() // creation-time
	n.group = Key(fields.TextBytes())
	n.endsGroup = int32(fields.Uint()) < 0 && n.group != 0
	fields.TextBytes() // reply-to-group-id
	r.End(&fields)
	return n, r.Err()
}

// To returns the address in the properties, and the kind that the sender gave it.
func (m *Message) To() (address []byte, kind jms.Kind, temporary bool) {
	r := m.open(properties)
	fields := r.List()
	fields.Raw() // message-id
	fields.Raw() // user-id
	kind, temporary = m.annotatedKind(toAnnotation)
	return fields.TextBytes(), kind, temporary
}

func (m *Message) readProperties() Properties {
	r := m.open(properties)
	fields := r.List()
	return Properties{
		MessageID:       fields.Raw(),
		UserID:          fields.Binary(),
		To:              fields.Text(),
		Subject:         fields.Text(),
		ReplyTo:         fields.Text(),
		CorrelationID:   fields.Raw(),
		ContentType:     fields.Text(),
		ContentEncoding: fields.Text(),
		AbsoluteExpiry:  jms.Time(fields.Timestamp()),
		Created:         jms.Time(fields.Timestamp()),
		GroupID:         fields.Text(),
		GroupSequence:   fields.Uint(),
		ReplyToGroupID:  fields.Text(),
	}
}

func (p *Properties) append(b []byte) []byte {
	b, start := codec.BeginList(appendSection(b, properties))
	b = appendBytesField(b, p.MessageID, appendRaw)
	b = appendBytesField(b, p.UserID, codec.AppendBinary)
	b = appendField(b, p.To, codec.AppendString)
	b = appendField(b, p.Subject, codec.AppendString)
	b = appendField(b, p.ReplyTo, codec.AppendString)
	b = appendBytesField(b, p.CorrelationID, appendRaw)
	b = appendField(b, p.ContentType, codec.AppendSymbol)
	b = appendField(b, p.ContentEncoding, codec.AppendSymbol)
	b = appendField(b, int64(p.AbsoluteExpiry), codec.AppendTimestamp)
	b = appendField(b, int64(p.Created), codec.AppendTimestamp)
	b = appendField(b, p.GroupID, codec.AppendString)
	b = appendField(b, p.GroupSequence, codec.AppendUint)
	b = appendField(b, p.ReplyToGroupID, codec.AppendString)
	return codec.End(b, start, 13)
}

// appendField appends a value, or a null in place of the zero value.
func appendField[T comparable](b []byte, v T, appendValue func([]byte, T) []byte) []byte {
	var zero T
	if v == zero {
		return codec.AppendNull(b)
	}
	return appendValue(b, v)
}

func appendBytesField(b, v []byte, appendValue func(b, v []byte) []byte) []byte {
	if len(v) == 0 {
		return codec.AppendNull(b)
	}
	return appendValue(b, v)
}

func appendRaw(b, v []byte) []byte { return append(b, v...) }
