package selector

import (
	"bytes"
	"strconv"

	"jetbus/jms/message"
)

// maxNumberLength is in bytes. Go converts as many to a string without allocating.
const maxNumberLength = 32

// convertPair readies the operands of a comparison or of arithmetic. Only = and
// <> have a meaning for two strings, or for booleans.
func convertPair(operator op, a, b *value) {
	equality := operator == opEqual || operator == opNotEqual
	for _, pair := range [...][2]*value{{a, b}, {b, a}} {
		switch v, other := pair[0], pair[1]; {
		case v.Type != message.StringField:
		case other.Type == message.BoolField:
			*v = asBoolean(*v)
		case !equality || isNumber(other):
			*v = asNumber(*v)
			// "0.1" is how the float 0.1f is written, which the double 0.1 does not equal.
			if v.Type == message.DoubleField && other.Type == message.FloatField {
				*v = value{Type: message.FloatField, Float: float64(float32(v.Float))}
			}
		}
	}
}

// asBoolean reads a string that is true or false, and leaves any other value as it is.
func asBoolean(v value) value {
	switch {
	case v.Type != message.StringField:
	case bytes.EqualFold(v.Text, []byte("true")):
		return isTrue.value()
	case bytes.EqualFold(v.Text, []byte("false")):
		return isFalse.value()
	}
	return v
}

// asNumber reads a string that is a decimal number as a long, or else as a
// double, and leaves any other value as it is.
func asNumber(v value) value {
	// strconv would also take "NaN" and hexadecimal, and allocates an error for each word.
	if v.Type != message.StringField || len(v.Text) == 0 || len(v.Text) > maxNumberLength || len(bytes.TrimLeft(v.Text, "0123456789+-.eE")) > 0 {
		return v
	}
	if !bytes.ContainsAny(v.Text, ".eE") {
		if n, err := strconv.ParseInt(string(v.Text), 10, 64); err == nil {
			return longValue(n)
		}
	}
	if f, err := strconv.ParseFloat(string(v.Text), 64); err == nil {
		return value{Type: message.DoubleField, Float: f}
	}
	return v
}
