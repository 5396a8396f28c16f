package message

import (
	"iter"
	"slices"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// Parts is a message taken apart, for a bridge whose clients need it written
// anew. Its values stay encoded, and alias the message.
type Parts struct {
	Header                                        Header
	DeliveryAnnotations, Annotations, Application Entries
	// The properties that a bridge may replace. Nil is absent.
	MessageID, AbsoluteExpiry, Created Value

	fields [places]Value
	// body has the body sections, and then footerSize bytes of footer.
	body       []byte
	footerSize int
	// bodyOpening is what goes before body, if its own opening was cut off.
	bodyOpening []byte
}

// Entries is a map section.
type Entries []Entry

// Entry is a pair of a map section.
type Entry struct{ Key, Value Value }

// Name returns the key's text, or nil if it has none.
func (e Entry) Name() []byte {
	r := codec.NewReader(e.Key)
	return r.TextBytes()
}

// Get returns the value under a name, or nil.
func (entries Entries) Get(name string) Value {
	for _, e := range entries {
		if string(e.Name()) == name {
			return e.Value
		}
	}
	return nil
}

// Without removes a name, in place.
func (entries Entries) Without(name string) Entries {
	return slices.DeleteFunc(entries, func(e Entry) bool { return string(e.Name()) == name })
}

// PartsOf takes apart checked sections, which may come in pieces, as [Outgoing] returns them.
func PartsOf(pieces ...[]byte) Parts {
	p := Parts{Header: Header{Priority: DefaultPriority}}
	for _, piece := range pieces {
		m := trusted(piece)
		if len(m.section(header)) > 0 {
			p.Header, _ = m.readHeader()
		}
		p.Annotations = m.appendEntries(p.Annotations, messageAnnotations)
		p.Application = m.appendEntries(p.Application, applicationProperties)
		r := m.open(properties)
		for i, fields := 0, r.List(); i < len(p.fields) && fields.More(); i++ {
			if !fields.Null() {
				p.fields[i] = fields.Raw()
			}
		}
		p.body, p.footerSize = piece[m.bounds[data]:], len(m.section(footer))
	}
	p.MessageID, p.AbsoluteExpiry, p.Created = p.fields[MessageIDPlace], p.fields[AbsoluteExpiryPlace], p.fields[CreatedPlace]
	return p
}

func (m *Message) appendEntries(entries Entries, s section) Entries {
	r := m.open(s)
	for pairs := r.Map(); pairs.More(); {
		entries = append(entries, Entry{pairs.Raw(), pairs.Raw()})
	}
	return entries
}

// DeliveryAnnotationsOf returns those that a checked message was sent with.
func DeliveryAnnotationsOf(encoded []byte) Entries {
	m := trusted(encoded)
	return m.appendEntries(nil, deliveryAnnotations)
}

// InOrder returns a message whose delivery annotations come last, as Azure's
// Python SDK writes them, with those in their place. For any other it returns nil.
func InOrder(encoded []byte) []byte {
	var afterHeader, last int
	s := header
	for r := codec.NewReader(encoded); r.More(); {
		last = len(encoded) - len(r.Rest())
		s = readSection(&r)
		if r.Raw(); r.Err() != nil {
			return nil
		}
		if s == header && last == 0 {
			afterHeader = len(encoded) - len(r.Rest())
		}
	}
	if s != deliveryAnnotations {
		return nil
	}
	return slices.Concat(encoded[:afterHeader], encoded[last:], encoded[afterHeader:last])
}

// ChangedProperty returns the value that changes give an application property, or nil.
func ChangedProperty(changes jms.Changes, name string) Value {
	m := trusted(changes)
	return m.appendEntries(nil, applicationProperties).Get(name)
}

// ReplyTo returns the address in the properties.
func (p *Parts) ReplyTo() string {
	r := codec.NewReader(p.fields[ReplyToPlace])
	return r.Text()
}

// Reply returns the parts of a message that answers this one with an encoded value.
func (p *Parts) Reply(value []byte) Parts {
	reply := Parts{Header: Header{Priority: DefaultPriority}, bodyOpening: appendSection(nil, amqpValue), body: value}
	reply.fields[CorrelationIDPlace] = p.MessageID
	return reply
}

// DropBody leaves an empty data section in place of the body.
func (p *Parts) DropBody() { p.setData(0) }

// FlattenJMSBody makes a data section of the body of a message in the JMS
// mapping, if that is text, bytes or nothing.
func (p *Parts) FlattenJMSBody() {
	if p.Annotations.Get(bodyTypeAnnotation) == nil {
		return
	}
	m := trusted(p.body)
	switch r := m.open(amqpValue); {
	case m.bounds[data] < m.bounds[amqpValue]:
	case r.Type() == codec.TypeString:
		p.setData(len(r.TextBytes()))
	case r.Type() == codec.TypeBinary || r.Type() == codec.TypeNull:
		p.setData(len(r.Binary()))
	}
}

// setData makes a data section of the last n bytes before the footer.
func (p *Parts) setData(n int) {
	p.bodyOpening = codec.BeginBinary(appendSection(nil, data), n)
	p.body = p.body[len(p.body)-p.footerSize-n:]
}

// Append returns the message as head, which it appends to b, and then tail,
// which aliases the body. It always has a header and all of the properties.
func (p *Parts) Append(b []byte) (head, tail []byte) {
	p.fields[MessageIDPlace], p.fields[AbsoluteExpiryPlace], p.fields[CreatedPlace] = p.MessageID, p.AbsoluteExpiry, p.Created
	b = p.Header.append(b)
	b = p.DeliveryAnnotations.append(b, deliveryAnnotations)
	b = p.Annotations.append(b, messageAnnotations)
	b, start := codec.BeginList(appendSection(b, properties))
	for _, field := range p.fields {
		b = appendBytesField(b, field, appendRaw)
	}
	b = codec.End(b, start, len(p.fields))
	b = p.Application.append(b, applicationProperties)
	return append(b, p.bodyOpening...), p.body
}

// Encode returns the message in a slice of its own.
func (p *Parts) Encode() []byte {
	var room [512]byte
	return slices.Concat(p.Append(room[:0]))
}

func (entries Entries) append(b []byte, s section) []byte {
	if len(entries) == 0 {
		return b
	}
	b, start := codec.BeginMap(appendSection(b, s))
	for _, e := range entries {
		b = append(append(b, e.Key...), e.Value...)
	}
	return codec.End(b, start, 2*len(entries))
}

// DataSections yields the content of each data section.
func (m *Message) DataSections() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for r := codec.NewReader(m.section(data)); r.More(); {
			if r.Descriptor(); !yield(r.Binary()) {
				return
			}
		}
	}
}
