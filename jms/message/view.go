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
	fields                               [places]span
	application                          propertyIndex
}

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
func (v *View) Subject() Field { return fieldOf(v.At(SubjectPlace)) }

// GroupID returns the group-id.
func (v *View) GroupID() Field { return fieldOf(v.At(GroupIDPlace)) }

// SessionID returns the group-id, and whether there is one. It may be empty.
func (v *View) SessionID() (id []byte, ok bool) {
	group := v.GroupID()
	return group.Text, group.Type == StringField
}

// Keys is [Message.Keys] with the changes applied.
func (v *View) Keys() (correlation, group uint32, endsGroup bool) {
	group = Key(v.GroupID().Text)
	return ID(v.At(CorrelationIDPlace)).key(), group, int32(v.GroupSequence().Int) < 0 && group != 0
}

// GroupSequence returns the group-sequence, as a long.
func (v *View) GroupSequence() Field { return fieldOf(v.At(GroupSequencePlace)) }

// UserID returns the user-id as a string. An empty one is null.
func (v *View) UserID() Field {
	r := codec.NewReader(v.At(UserIDPlace))
	if r.Type() == codec.TypeBinary {
		if id := r.Binary(); len(id) > 0 {
			return Field{Type: StringField, Text: id}
		}
	}
	return Field{}
}

// Created returns the creation-time, or zero.
func (v *View) Created() jms.Time { return jms.Time(fieldOf(v.At(CreatedPlace)).Int) }

// AbsoluteExpiry returns the absolute-expiry-time, or zero.
func (v *View) AbsoluteExpiry() jms.Time { return jms.Time(fieldOf(v.At(AbsoluteExpiryPlace)).Int) }

// DeliveryTime returns the time before which the sender wants no delivery, or zero.
func (v *View) DeliveryTime() jms.Time {
	for _, name := range [...]string{deliveryTimeAnnotation, scheduledAnnotation} {
		if at := fieldOf(v.Annotation(name)); at.Type == LongField {
			return jms.Time(at.Int)
		}
	}
	return 0
}

// Annotation returns a message annotation, which is empty or null if it is absent.
func (v *View) Annotation(name string) Value {
	if changed := v.changes.lookUp(messageAnnotations, name); changed != nil {
		return changed
	}
	return v.message.lookUp(messageAnnotations, name)
}

// EachProperty visits the application properties. It allocates if any were changed.
func (v *View) EachProperty(visit func(name []byte, value Value)) {
	m := &v.message
	if len(v.changes.section(applicationProperties)) > 0 {
		changed := trusted(appendOverlay(nil, applicationProperties, m, &v.changes, dropNulls))
		m = &changed
	}
	_ = m.eachEntry(applicationProperties, func(name, _, value []byte) {
		if name != nil {
			visit(name, value)
		}
	})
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

// At returns a field of the properties section, which is empty or null if it is absent.
func (v *View) At(place Place) Value {
	if changed := v.changes.changedField(place); changed != nil {
		return changed
	}
	section := v.message.section(properties)
	if !v.hasFields {
		r := v.message.open(properties)
		fields := r.List()
		// The list ends where the section does.
		offset := func() uint32 { return uint32(len(section) - len(fields.Rest())) }
		for i := 0; i < len(v.fields) && fields.More(); i++ {
			start := offset()
			v.fields[i] = span{start, start + uint32(len(fields.Raw()))}
		}
		v.hasFields = true
	}
	return section[v.fields[place].start:v.fields[place].end]
}
