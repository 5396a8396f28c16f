package message

import "jetbus/jms/message/codec"

// JMS priorities.
const (
	DefaultPriority = 4
	MaxPriority     = 9
)

// Header is the header section.
type Header struct {
	Durable  bool
	Priority uint8
	// TTL is in milliseconds; zero means no limit.
	TTL           uint32
	FirstAcquirer bool
	DeliveryCount uint32
}

func (m *Message) readHeader() (Header, error) {
	r := m.open(header)
	fields := r.List()
	h := Header{Durable: fields.Bool(), Priority: DefaultPriority}
	if !fields.Null() {
		h.Priority = fields.Ubyte()
	}
	h.TTL = fields.Uint()
	h.FirstAcquirer = fields.Bool()
	h.DeliveryCount = fields.Uint()
	r.End(&fields)
	return h, r.Err()
}

func (h Header) append(b []byte) []byte {
	b, start := codec.BeginList(appendSection(b, header))
	b = codec.AppendBool(b, h.Durable)
	b = codec.AppendUbyte(b, h.Priority)
	if h.TTL == 0 {
		b = codec.AppendNull(b)
	} else {
		b = codec.AppendUint(b, h.TTL)
	}
	b = codec.AppendBool(b, h.FirstAcquirer)
	b = codec.AppendUint(b, h.DeliveryCount)
	return codec.End(b, start, 5)
}
