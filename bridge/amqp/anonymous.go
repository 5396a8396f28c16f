package amqp

import (
	"jetbus/jms"
	"jetbus/jms/message"
)

// anonymousRelay routes the messages of a link that has no target address. It keeps the
// last address, since a pooled producer mostly sends to one.
type anonymousRelay struct {
	text      string
	kind      jms.Kind
	temporary bool
	address   *jms.Address
}

// addressOf returns nil for a message that names no address.
func (r *anonymousRelay) addressOf(m *message.Message) (*jms.Address, error) {
	text, kind, temporary := m.To()
	if string(text) == r.text && kind == r.kind && temporary == r.temporary {
		return r.address, nil
	}
	next := anonymousRelay{text: string(text), kind: kind, temporary: temporary}
	if next.text != "" {
		address, err := parseAddress(next.text, kind, temporary)
		if err != nil {
			return nil, err
		}
		next.address = &address
	}
	*r = next
	return r.address, nil
}
