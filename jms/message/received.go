package message

import (
	"iter"

	"jetbus/jms"
)

// Received is a delivery taken apart, for a protocol other than AMQP. It
// aliases the stored message.
type Received struct {
	Durable bool
	// Priority is from 0 to [MaxPriority].
	Priority   uint8
	Properties Properties
	// ReplyToKind is what Properties.ReplyTo names, if its sender said so.
	ReplyToKind jms.Kind
	Body        Body

	application Message
}

// Read takes a delivery apart.
func Read(d *jms.Delivery) Received {
	m := trusted(d.Encoded)
	h, _ := m.readHeader()
	r := Received{Durable: h.Durable, Priority: min(h.Priority, MaxPriority), application: m}
	fields := &m
	if len(d.Changes) > 0 {
		changes := trusted(d.Changes)
		r.application = trusted(appendOverlay(nil, applicationProperties, &m, &changes, dropNulls))
		if len(changes.section(properties)) > 0 {
			changed := trusted(m.appendOutgoingProperties(nil, d))
			fields = &changed
		}
	}
	r.Properties = fields.readProperties()
	r.Body = m.readBody(r.Properties.ContentType)
	if r.Properties.ReplyTo != "" {
		r.ReplyToKind, _ = m.annotatedKind(replyToAnnotation)
	}
	return r
}

// Application yields the application properties, with the delivery's changes
// applied. A key that is not text, which AMQP forbids, is rendered like a value.
func (r *Received) Application() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		more := true
		_ = r.application.eachEntry(applicationProperties, func(_, key, value []byte) {
			more = more && yield(Value(key).String(), value)
		})
	}
}
