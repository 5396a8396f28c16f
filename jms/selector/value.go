package selector

import (
	"bytes"
	"math"

	"jetbus/jms/message"
)

// value is the result of an expression. Null stands for unknown as well.
type value = message.Field

// intValue wraps as Java's int does.
func intValue(n int64) value     { return value{Type: message.IntField, Int: int64(int32(n))} }
func longValue(n int64) value    { return value{Type: message.LongField, Int: n} }
func stringValue(s string) value { return value{Type: message.StringField, Text: []byte(s)} }

// truth is ordered so that AND is the minimum and OR the maximum.
type truth int8

const (
	isFalse truth = iota - 1
	isUnknown
	isTrue
)

func truthOf(b bool) truth {
	if b {
		return isTrue
	}
	return isFalse
}

func (t truth) not() truth { return -t }

func (t truth) value() value {
	switch t {
	case isTrue:
		return value{Type: message.BoolField, Int: 1}
	case isFalse:
		return value{Type: message.BoolField}
	default:
		return value{}
	}
}

func isNumber(v *value) bool { return v.Type >= message.IntField && v.Type <= message.DoubleField }

// promote converts a number to a float or a double that is at least as wide.
func promote(v *value, to message.FieldType) float64 {
	switch {
	case v.Type >= message.FloatField:
		return v.Float
	case to == message.FloatField:
		return float64(float32(v.Int))
	default:
		return float64(v.Int)
	}
}

// compare is FALSE for unlike types whatever the operator, <> included.
func compare(operator op, a, b *value) truth {
	switch {
	case a.Type == message.NullField || b.Type == message.NullField:
		return isUnknown
	case isNumber(a) && isNumber(b):
		if t := max(a.Type, b.Type); t >= message.FloatField {
			return truthOf(holds(operator, promote(a, t), promote(b, t)))
		}
		return truthOf(holds(operator, a.Int, b.Int))
	case a.Type != b.Type || a.Type == message.OtherField || (operator != opEqual && operator != opNotEqual):
		return isFalse
	case a.Type == message.StringField:
		return truthOf(bytes.Equal(a.Text, b.Text) == (operator == opEqual))
	default:
		return truthOf(holds(operator, a.Int, b.Int))
	}
}

func holds[T int64 | float64](operator op, a, b T) bool {
	switch operator {
	case opEqual:
		return a == b
	case opNotEqual:
		return a != b
	case opLess:
		return a < b
	case opLessOrEqual:
		return a <= b
	case opGreater:
		return a > b
	default:
		return a >= b
	}
}

func applySign(sign op, v value) value {
	switch {
	case !isNumber(&v):
		return value{}
	case sign == opPlus:
		return v
	case v.Type == message.IntField:
		return intValue(-v.Int)
	default:
		return value{Type: v.Type, Int: -v.Int, Float: -v.Float}
	}
}

// calculate is unknown unless both operands are numbers.
func calculate(operator op, a, b *value) value {
	if !isNumber(a) || !isNumber(b) {
		return value{}
	}
	t := max(a.Type, b.Type)
	if t >= message.FloatField {
		return calculateApproximate(operator, t, promote(a, t), promote(b, t))
	}
	var n int64
	switch {
	case b.Int == 0 && (operator == opDivide || operator == opRemainder):
		return value{}
	case operator == opRemainder:
		n = a.Int % b.Int
	default:
		n = apply(operator, a.Int, b.Int)
	}
	if t == message.IntField {
		return intValue(n)
	}
	return longValue(n)
}

func calculateApproximate(operator op, t message.FieldType, a, b float64) value {
	switch {
	case operator == opRemainder: // is exact, so a float's needs no rounding
		return value{Type: t, Float: math.Mod(a, b)}
	case t == message.FloatField:
		return value{Type: t, Float: float64(apply(operator, float32(a), float32(b)))}
	default:
		return value{Type: t, Float: apply(operator, a, b)}
	}
}

func apply[T int64 | float32 | float64](operator op, a, b T) T {
	switch operator {
	case opAdd:
		return a + b
	case opSubtract:
		return a - b
	case opMultiply:
		return a * b
	default:
		return a / b
	}
}
