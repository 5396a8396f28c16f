package rule

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/message/codec"
)

type kind uint8

const (
	nullKind kind = iota // unknown as well
	boolKind
	integerKind
	doubleKind
	stringKind
	dateKind
	spanKind
	guidKind
	otherKind // such as a binary, which compares with nothing
)

func (k kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a double", "a string", "a date", "a time span", "a GUID", "a value of another type"}[k]
}

// value is the result of an expression.
type value struct {
	kind kind
	// wire is the type that the value had in the message, and keeps if it is set.
	wire codec.Type
	// n is an integer, 1 for true, the bits of a double, or the milliseconds of a date or a span.
	n int64
	// text is a string, a GUID's 16 bytes, or the encoding of another value.
	text []byte
}

// The ranges of .NET's DateTime and TimeSpan, in milliseconds. The maxima stand for never.
const (
	minDate = -62135596800000
	maxDate = jms.EndOfTime
	maxSpan = math.MaxInt64 / ticksPerMillisecond

	ticksPerMillisecond = 10_000
)

func integerValue(n int64) value    { return value{kind: integerKind, n: n} }
func doubleValue(f float64) value   { return value{kind: doubleKind, n: int64(math.Float64bits(f))} }
func stringValue(text []byte) value { return value{kind: stringKind, text: text} }
func spanValue(ms int64) value      { return value{kind: spanKind, n: min(max(ms, -maxSpan), maxSpan)} }
func dateValue(t jms.Time) value {
	return value{kind: dateKind, n: min(max(int64(t), minDate), maxDate)}
}

func boolValue(b bool) value {
	if b {
		return value{kind: boolKind, n: 1}
	}
	return value{kind: boolKind}
}

// constantOf converts the value of a [jms.NamedValue].
func constantOf(v any) (value, error) {
	switch v := v.(type) {
	case bool:
		return boolValue(v), nil
	case int32:
		return value{kind: integerKind, wire: codec.TypeInt, n: int64(v)}, nil
	case int64:
		return integerValue(v), nil
	case float64:
		return doubleValue(v), nil
	case string:
		if !utf8.ValidString(v) {
			return value{}, errors.New("is not valid UTF-8")
		}
		return stringValue([]byte(v)), nil
	case jms.Time:
		return dateValue(v), nil
	case time.Duration:
		return spanValue(v.Milliseconds()), nil
	case [16]byte:
		return value{kind: guidKind, text: v[:]}, nil
	default:
		return value{}, fmt.Errorf("must be a boolean, a number, a string, a date, a time span or a GUID, not %T", v)
	}
}

func (v value) isNumber() bool { return v.kind == integerKind || v.kind == doubleKind }

func (v value) float() float64 {
	if v.kind == doubleKind {
		return math.Float64frombits(uint64(v.n))
	}
	return float64(v.n)
}

// whole returns a double that is a whole number as an integer, and any other value as it is.
func (v value) whole() value {
	if f := v.float(); v.kind == doubleKind && f == math.Trunc(f) && f >= math.MinInt64 && f < math.MaxInt64 {
		return integerValue(int64(f))
	}
	return v
}

// order compares two values, if they have an order. Those that it finds equal
// must have the same [value.canonical], or the index would miss a rule.
func order(a, b value) (sign int, ok bool) {
	if a.kind != b.kind {
		a, b = a.canonical(), b.canonical()
	}
	switch {
	case a.isNumber() && b.isNumber() && (a.kind == doubleKind || b.kind == doubleKind):
		x, y := a.float(), b.float()
		if a.kind != b.kind && x == y {
			// The double is 2^63, which the greatest integers round up to.
			return cmp.Compare(a.kind, b.kind), true
		}
		return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
	case a.kind != b.kind || a.kind == nullKind || a.kind == otherKind:
		return 0, false
	case a.kind == stringKind || a.kind == guidKind:
		return bytes.Compare(a.text, b.text), true
	default:
		return cmp.Compare(a.n, b.n), true
	}
}

// maxStandIn is longer than any date, span or GUID. Trying to read a string as one copies it.
const maxStandIn = 64

// canonical returns the form in which a value meets those of another kind. The
// language has no literals for dates, spans and GUIDs, so strings stand for them.
func (v value) canonical() value {
	if v.kind != stringKind {
		return v.whole()
	}
	if len(v.text) > maxStandIn {
		return v
	}
	for _, k := range [...]kind{guidKind, dateKind, spanKind} {
		if parsed, ok := parse(v.text, k); ok {
			return parsed
		}
	}
	return v
}
