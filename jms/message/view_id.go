package message

import (
	"slices"
	"strconv"

	"jetbus/jms/message/codec"
)

// MessageID returns JMSMessageID, as [ID.JMSMessageID] renders it, or null.
// The text aliases the message where it can, and is otherwise appended to buf,
// which is returned.
func (v *View) MessageID(buf []byte) (Field, []byte) {
	return renderID(buf, v.At(MessageIDPlace), noPrefixPrefix)
}

// CorrelationID returns JMSCorrelationID, as [ID.JMSCorrelationID] renders it,
// or null. It uses buf as [View.MessageID] does.
func (v *View) CorrelationID(buf []byte) (Field, []byte) {
	return renderID(buf, v.At(CorrelationIDPlace), "")
}

// RawMessageID returns the bytes by which duplicate detection knows the message
// id: a string's text, or else the encoding. It is nil if the id is absent or empty.
func (v *View) RawMessageID() []byte {
	id := v.At(MessageIDPlace)
	r := codec.NewReader(id)
	switch t := r.Type(); {
	case t == codec.TypeString || t == codec.TypeSymbol:
		id = r.TextBytes()
	case t == codec.TypeNull || (t == codec.TypeBinary && len(r.Binary()) == 0):
		return nil
	}
	if len(id) == 0 {
		return nil
	}
	return id
}

// renderID puts barePrefix before a string that does not start with "ID:".
func renderID(buf, id []byte, barePrefix string) (Field, []byte) {
	start := len(buf)
	switch r := codec.NewReader(id); r.Type() {
	case codec.TypeString, codec.TypeSymbol:
		text, prefix := r.TextBytes(), ""
		if !hasPrefix(text, idPrefix) {
			prefix = barePrefix
		} else if hasTypePrefix(text) {
			prefix = stringPrefix
		}
		if prefix == "" {
			return Field{Type: StringField, Text: text}, buf
		}
		buf = append(append(buf, prefix...), text...)
	case codec.TypeUlong:
		buf = strconv.AppendUint(append(buf, ulongPrefix...), r.Ulong(), 10)
	case codec.TypeBinary:
		buf = appendUpperHex(append(buf, binaryPrefix...), r.Binary())
	case codec.TypeUUID:
		buf = codec.AppendUUIDText(append(buf, uuidPrefix...), codec.UUID(id[1:]))
	default:
		return Field{}, buf
	}
	return Field{Type: StringField, Text: buf[start:]}, buf
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasTypePrefix(text []byte) bool {
	// The longest prefix is short enough for the conversion to stay on the stack.
	prefix, _ := cutTypePrefix(string(text[:min(len(text), len(noPrefixPrefix))]))
	return prefix != ""
}

func appendUpperHex(buf, data []byte) []byte {
	const digits = "0123456789ABCDEF"
	buf = slices.Grow(buf, 2*len(data))
	for _, b := range data {
		buf = append(buf, digits[b>>4], digits[b&0xf])
	}
	return buf
}
