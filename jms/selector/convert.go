package selector

import (
	"bytes"
	"math"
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
// double, and leaves any other value as it is. It checks the syntax and the
// range itself, since strconv allocates its errors.
func asNumber(v value) value {
	if v.Type != message.StringField || len(v.Text) > maxNumberLength {
		return v
	}
	negative, rest := cutSign(v.Text)
	whole, rest := cutDigits(rest)
	if len(whole) > 0 && len(rest) == 0 {
		if n, ok := parseLong(whole, negative); ok {
			return longValue(n)
		}
	}
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	const maxDigits = 308 // before the point, with which no double overflows
	power, ok := parseExponent(rest)
	if !ok || len(whole)+len(fraction) == 0 || power > maxDigits-int64(len(whole)) {
		return v
	}
	f, _ := strconv.ParseFloat(string(v.Text), 64)
	return value{Type: message.DoubleField, Float: f}
}

// parseExponent takes all that follows the digits of a number, which may be nothing.
func parseExponent(text []byte) (power int64, ok bool) {
	if len(text) == 0 {
		return 0, true
	}
	negative, rest := cutSign(text[1:])
	digits, rest := cutDigits(rest)
	power, ok = parseLong(digits, negative)
	return power, ok && (text[0] == 'e' || text[0] == 'E') && len(digits) > 0 && len(rest) == 0
}

func parseLong(digits []byte, negative bool) (n int64, ok bool) {
	// It counts downward, since the least long has no positive counterpart.
	for _, c := range digits {
		digit := int64(c - '0')
		if n < (math.MinInt64+digit)/10 {
			return 0, false
		}
		n = n*10 - digit
	}
	if negative {
		return n, true
	}
	return -n, n != math.MinInt64
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	rest = bytes.TrimLeft(text, "0123456789")
	return text[:len(text)-len(rest)], rest
}
