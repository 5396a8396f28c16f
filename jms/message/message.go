// Package message is the one form that a message has inside the broker: the
// AMQP 1.0 sections that its sender wrote. Those bytes never change. What a
// delivery needs on top, such as a count or a dead-letter reason, is laid over
// them on the way out.
package message

import (
	"errors"
	"fmt"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// MaxMetadata limits all that precedes the body, in bytes.
const MaxMetadata = 1 << 20

// section counts in the order of the wire, from the header's descriptor.
type section uint8

const (
	header section = iota
	deliveryAnnotations
	messageAnnotations
	properties
	applicationProperties
	data
	amqpSequence
	amqpValue
	footer
	sectionCount

	headerDescriptor = 0x70
)

var sectionNames = [sectionCount]string{
	"amqp:header:list", "amqp:delivery-annotations:map", "amqp:message-annotations:map",
	"amqp:properties:list", "amqp:application-properties:map",
	"amqp:data:binary", "amqp:amqp-sequence:list", "amqp:amqp-value:*", "amqp:footer:map",
}

// Message is a view of encoded sections.
type Message struct {
	encoded []byte
	// Section s is encoded[bounds[s]:bounds[s+1]], which is empty if it is absent.
	bounds [sectionCount + 1]uint32

	// Set by Parse alone.
	header Header
	noted  noted
	habits habits
}

// Parse checks a message from outside and takes ownership of its bytes. It
// reads the metadata, so that no later use of it can fail, but not the body.
func Parse(encoded []byte) (Message, error) {
	m, err := split(encoded)
	if err == nil && m.bounds[data] > MaxMetadata {
		return Message{}, jms.Errorf(jms.TooLarge,
			"the message's headers and properties take %d bytes, over the limit of %d", m.bounds[data], MaxMetadata)
	}
	if err == nil {
		err = m.scan()
	}
	if err != nil {
		return Message{}, jms.Errorf(jms.Malformed, "the message is not valid AMQP: %v", err)
	}
	if m.habits.err != nil {
		return Message{}, m.habits.err
	}
	return m, nil
}

// Encoded returns the message's bytes.
func (m *Message) Encoded() []byte { return m.encoded }

// Priority returns the JMS priority, from 0 to [MaxPriority].
func (m *Message) Priority() uint8 { return min(m.header.Priority, MaxPriority) }

// Expires returns when a message that arrives now runs out, or zero for never.
// A time to live wins over an absolute time, which depends on the sender's clock.
func (m *Message) Expires(now jms.Time) jms.Time {
	if m.header.TTL != 0 {
		return now + jms.Time(m.header.TTL)
	}
	return max(m.noted.expiry, 0) // a JMS time to live of Long.MAX_VALUE overflows in the client
}

func split(encoded []byte) (Message, error) {
	m := Message{encoded: encoded}
	r := codec.NewReader(encoded)
	next := header
	for r.More() {
		offset := len(encoded) - len(r.Rest())
		s := readSection(&r)
		repeats := s+1 == next && (s == data || s == amqpSequence)
		mixesBodies := s >= next && next > data && s != footer
		switch {
		case r.Err() != nil:
		case (s < next && !repeats) || mixesBodies:
			r.Fail(fmt.Errorf("section %s cannot follow %s", sectionNames[s], sectionNames[next-1]))
		case s == data:
			r.Binary()
		case s == amqpSequence:
			r.List()
		default:
			r.Raw()
		}
		for ; next <= s; next++ {
			m.bounds[next] = uint32(offset)
		}
	}
	for ; next <= sectionCount; next++ {
		m.bounds[next] = uint32(len(encoded))
	}
	return m, r.Err()
}

func readSection(r *codec.Reader) section {
	code, name := r.Descriptor()
	if name == nil && code >= headerDescriptor && code < headerDescriptor+uint64(sectionCount) {
		return section(code - headerDescriptor)
	}
	for s, known := range sectionNames {
		if string(name) == known {
			return section(s)
		}
	}
	r.Fail(errors.New("a section has an unknown descriptor"))
	return header
}

func appendSection(b []byte, s section) []byte {
	return codec.AppendDescriptor(b, headerDescriptor+uint64(s))
}

func (m *Message) section(s section) []byte { return m.encoded[m.bounds[s]:m.bounds[s+1]] }

var null = codec.AppendNull(nil)

// open returns a reader at the section's value, which is null if it is absent.
func (m *Message) open(s section) codec.Reader {
	if len(m.section(s)) == 0 {
		return codec.NewReader(null)
	}
	r := codec.NewReader(m.section(s))
	r.Descriptor()
	return r
}

// scan checks the metadata, and notes the little that a queue needs of it.
func (m *Message) scan() (err error) {
	if m.header, err = m.readHeader(); err != nil {
		return fmt.Errorf("header: %w", err)
	}
	if m.noted, err = m.scanProperties(); err != nil {
		return fmt.Errorf("properties: %w", err)
	}
	if err = m.eachEntry(deliveryAnnotations, func(_, _, _ []byte) {}); err != nil {
		return fmt.Errorf("delivery-annotations: %w", err)
	}
	if err = m.eachEntry(messageAnnotations, m.habits.noteAnnotation); err != nil {
		return fmt.Errorf("message-annotations: %w", err)
	}
	if err = m.eachEntry(applicationProperties, m.habits.noteProperty); err != nil {
		return fmt.Errorf("application-properties: %w", err)
	}
	return nil
}

// eachEntry visits a map section: the key's text, if it has any, and the
// encodings of key and value.
func (m *Message) eachEntry(s section, visit func(name, key, value []byte)) error {
	if len(m.section(s)) == 0 {
		return nil
	}
	r := m.open(s)
	entries := r.Map()
	for entries.More() {
		key, value := entries.Raw(), entries.Raw()
		var name []byte
		if k := codec.NewReader(key); k.Type() == codec.TypeString || k.Type() == codec.TypeSymbol {
			name = k.TextBytes()
		}
		visit(name, key, value)
	}
	r.End(&entries)
	return r.Err()
}
