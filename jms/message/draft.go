package message

import (
	"bytes"
	"sync"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// Draft is a message from a protocol other than AMQP. All of its text must be
// valid UTF-8, or AMQP clients cannot decode the result.
type Draft struct {
	// Header is written as it stands, so set its Priority.
	Header Header
	// DeliveryAnnotations are for the broker, and reach no JMS or STOMP consumer.
	DeliveryAnnotations []Property
	Properties          Properties
	// ToKind and ReplyToKind tell a JMS consumer what the two addresses name.
	ToKind, ReplyToKind jms.Kind
	// Application must not repeat a name.
	Application []Property
	Body        Body
}

// Property is an application property or an annotation whose value is a string.
type Property struct{ Name, Value string }

// metadataBuffers let Build learn a message's size before it allocates.
var metadataBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Build encodes the draft, and keeps no reference to it. The body is copied once.
func (d *Draft) Build() (Message, error) {
	buf := metadataBuffers.Get().(*[]byte)
	defer metadataBuffers.Put(buf)
	*buf = d.appendUpToBody((*buf)[:0])
	m, err := Parse(bytes.Join([][]byte{*buf, d.Body.Data}, nil)) // unlike slices.Concat, it does not zero first
	if err == nil && d.Body.Encoded && len(m.bodySections()) != len(d.Body.Data) {
		return Message{}, jms.Errorf(jms.Malformed, "a body in AMQP's encoding must have body sections and no others")
	}
	return m, err
}

func (d *Draft) appendUpToBody(b []byte) []byte {
	b = d.Header.append(b)
	b = appendStrings(b, deliveryAnnotations, d.DeliveryAnnotations, codec.AppendSymbol)
	b = appendAnnotations(b, d.Body.Type,
		jms.Address{Kind: d.ToKind, Name: d.Properties.To}, jms.Address{Kind: d.ReplyToKind, Name: d.Properties.ReplyTo})
	b = d.Properties.append(b)
	b = appendStrings(b, applicationProperties, d.Application, codec.AppendString)
	switch {
	case d.Body.Encoded:
		return b
	case d.Body.Type == NoBody:
		return codec.AppendNull(appendSection(b, amqpValue))
	case d.Body.Type == TextBody:
		return codec.BeginString(appendSection(b, amqpValue), len(d.Body.Data))
	}
	return codec.BeginBinary(appendSection(b, data), len(d.Body.Data))
}

func appendStrings(b []byte, s section, entries []Property, appendKey func([]byte, string) []byte) []byte {
	if len(entries) == 0 {
		return b
	}
	b, start := codec.BeginMap(appendSection(b, s))
	for _, p := range entries {
		b = codec.AppendString(appendKey(b, p.Name), p.Value)
	}
	return codec.End(b, start, 2*len(entries))
}
