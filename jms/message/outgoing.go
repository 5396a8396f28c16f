package message

import (
	"math"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// Outgoing returns a delivery as its consumer gets it, in two parts: head,
// which it appends to buf, and then tail, which aliases the stored message.
//
// The header carries the delivery count and the time left to live. Delivery
// annotations were meant for the broker, and are dropped. Unless properties
// were changed, the bare message lies untouched in tail.
func Outgoing(buf []byte, d *jms.Delivery, now jms.Time) (head, tail []byte) {
	m := trusted(d.Encoded)
	head = m.outgoingHeader(d, now).append(buf)
	if len(d.Changes) == 0 {
		return head, m.encoded[m.bounds[messageAnnotations]:]
	}
	changes := trusted(d.Changes)
	head = appendOverlay(head, messageAnnotations, &m, &changes, keepNulls)
	head = m.appendOutgoingProperties(head, d)
	head = appendOverlay(head, applicationProperties, &m, &changes, dropNulls)
	return head, m.encoded[m.bounds[data]:]
}

// appendOutgoingProperties applies the changed fields. It drops the expiry of a
// message that no longer has one, which is a dead letter: a JMS client would
// otherwise discard it unseen.
func (m *Message) appendOutgoingProperties(b []byte, d *jms.Delivery) []byte {
	v := View{message: *m, changes: trusted(d.Changes)}
	dropsExpiry := d.Expires == 0 && v.AbsoluteExpiry() != 0
	if !dropsExpiry && len(v.changes.section(properties)) == 0 {
		return append(b, m.section(properties)...)
	}
	b, start := codec.BeginList(appendSection(b, properties))
	for place := range places {
		field := v.At(place)
		if dropsExpiry && place == AbsoluteExpiryPlace {
			field = nil
		}
		b = appendBytesField(b, field, appendRaw)
	}
	return codec.End(b, start, int(places))
}

func (m *Message) outgoingHeader(d *jms.Delivery, now jms.Time) Header {
	h, _ := m.readHeader()
	h.DeliveryCount = d.Count
	h.FirstAcquirer = h.FirstAcquirer && d.Count == 0
	h.TTL = 0
	if left := d.Expires - now; d.Expires != 0 && left <= math.MaxUint32 {
		h.TTL = uint32(max(left, 1))
	}
	return h
}
