package message

import (
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// The message annotations of the JMS mapping. Each is a signed byte: Qpid JMS
// cannot decode a message that has another type there.
const (
	bodyTypeAnnotation = "x-opt-jms-msg-type"
	toAnnotation       = "x-opt-jms-dest"
	replyToAnnotation  = "x-opt-jms-reply-to"
)

// The bits of the annotations that give an address its kind.
const (
	annotatedTopic     = 1
	annotatedTemporary = 2
)

func appendAnnotations(b []byte, body BodyType, to, replyTo jms.Address) []byte {
	b, start := codec.BeginMap(appendSection(b, messageAnnotations))
	count := 0
	annotate := func(name string, value int8) {
		b = codec.AppendByte(codec.AppendSymbol(b, name), value)
		count += 2
	}
	annotateKind := func(name string, a jms.Address) {
		var value int8
		if a.Kind == jms.Topic {
			value |= annotatedTopic
		}
		if a.Temporary() {
			value |= annotatedTemporary
		}
		if a.Kind != jms.AnyKind {
			annotate(name, value)
		}
	}
	annotate(bodyTypeAnnotation, int8(body))
	annotateKind(toAnnotation, to)
	annotateKind(replyToAnnotation, replyTo)
	return codec.End(b, start, count)
}

func (m *Message) annotatedKind(annotation string) (kind jms.Kind, temporary bool) {
	value := m.byteAnnotation(annotation)
	switch value &^ annotatedTemporary {
	case 0:
		kind = jms.Queue
	case annotatedTopic:
		kind = jms.Topic
	default:
		return jms.AnyKind, false
	}
	return kind, value&annotatedTemporary != 0
}

// byteAnnotation returns an annotation of the JMS mapping, or else -1.
func (m *Message) byteAnnotation(want string) int8 {
	found := int8(-1)
	_ = m.eachEntry(messageAnnotations, func(name, _, value []byte) {
		if r := codec.NewReader(value); string(name) == want && r.Type() == codec.TypeByte {
			found, _ = r.Value().(int8)
		}
	})
	return found
}
