package message

import (
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// View reads single fields of a message, without allocating. It remembers what
// it has found, so that many selectors share the work on one message; for that
// reason it belongs to one goroutine at a time.
type View struct {
	message, changes Message
	deliveries       uint32

	hasHeader, hasFields, hasApplication bool
	fields                               [fieldCount]span
	application                          propertyIndex
}

// The places of the fields in the properties section.
const (
	messageIDField     = 0
	userIDField        = 1
	subjectField       = 3
	correlationIDField = 5
	creationTimeField  = 9
	groupIDField       = 10
	groupSequenceField = 11
	fieldCount         = 13
)

// span is a part of the encoded message.
type span struct{ start, end uint32 }

// ViewOf views a stored message, which [Parse] has checked, with its changes
// laid over it. deliveries counts the earlier deliveries.
func ViewOf(encoded []byte, changes jms.Changes, deliveries uint32) View {
	return View{message: trusted(encoded), changes: trusted(changes), deliveries: deliveries}
}

// View views a message that has just arrived.
func (m *Message) View() View { return View{message: *m, hasHeader: true} }

// Deliveries counts the earlier deliveries.
func (v *View) Deliveries() uint32 { return v.deliveries }

// Durable reports whether the message is persistent.
func (v *View) Durable() bool { return v.header().Durable }

// Priority returns the JMS priority, from 0 to [MaxPriority].
func (v *View) Priority() uint8 { return min(v.header().Priority, MaxPriority) }

// Subject returns the subject, which is JMSType.
func (v *View) Subject() Field { return fieldOf(v.field(subjectField)) }

// GroupID returns the group-id.
func (v *View) GroupID() Field { return fieldOf(v.field(groupIDField)) }

// GroupSequence returns the group-sequence, as a long.
func (v *View) GroupSequence() Field { return fieldOf(v.field(groupSequenceField)) }

// UserID returns the user-id as a string. An empty one is null.
func (v *View) UserID() Field {
	r := codec.NewReader(v.field(userIDField))
	if r.Type() == codec.TypeBinary {
		if id := r.Binary(); len(id) > 0 {
			return Field{Type: StringField, Text: id}
		}
	}
	return Field{}
}

// Created returns the creation-time, or zero.
func (v *View) Created() jms.Time { return jms.Time(fieldOf(v.field(creationTimeField)).Int) }

// AbsoluteExpiry returns the absolute-expiry-time, or zero.
func (v *View) AbsoluteExpiry() jms.Time { return jms.Time(fieldOf(v.field(absoluteExpiryField)).Int) }

// DeliveryTime returns the time before which the sender wants no delivery, or zero.
func (v *View) DeliveryTime() jms.Time {
	for _, name := range [...]string{deliveryTimeAnnotation, scheduledAnnotation} {
		value := v.changes.lookUp(messageAnnotations, name)
		if value == nil {
			value = v.message.lookUp(messageAnnotations, name)
		}
		if at := fieldOf(value); at.Type == LongField {
			return jms.Time(at.Int)
		}
	}
	return 0
}

// Property returns an application property, which is null if it is absent.
func (v *View) Property(name string) Field {
	if changed := v.changes.lookUp(applicationProperties, name); changed != nil {
		return fieldOf(changed)
	}
	if !v.hasApplication {
		v.application.open(&v.message)
		v.hasApplication = true
	}
	return fieldOf(v.application.lookUp(name))
}

func (v *View) header() *Header {
	if !v.hasHeader {
		v.message.header, _ = v.message.readHeader()
		v.hasHeader = true
	}
	return &v.message.header
}

// field returns an encoded field of the properties section, or nothing.
func (v *View) field(place int) []byte {
	section := v.message.section(properties)
	if !v.hasFields {
		r := v.message.open(properties)
		fields := r.List()
		// The list ends where the section does.
		offset := func() uint32 { return uint32(len(section) - len(fields.Rest())) }
		for i := 0; i < fieldCount && fields.More(); i++ {
			start := offset()
			v.fields[i] = span{start, start + uint32(len(fields.Raw()))}
		}
		v.hasFields = true
	}
	return section[v.fields[place].start:v.fields[place].end]
}
