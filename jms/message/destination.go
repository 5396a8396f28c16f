package message

import (
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

// ToTopic returns the changes after which the message's destination is the
// named topic, to a JMS client too. They are nil if it says so already.
func (v *View) ToTopic(name string) jms.Changes {
	kind := v.Annotation(toAnnotation).Field()
	if string(v.At(ToPlace).Field().Text) == name && (kind.Type == NullField || kind.Int == annotatedTopic) {
		return nil
	}
	return NewChanges(codec.Map{{Key: codec.Symbol(toAnnotation), Value: int8(annotatedTopic)}}, nil, FieldChange{ToPlace, name})
}
