package codec

import (
	"encoding/binary"
	"fmt"
	"math"
)

var be = binary.BigEndian

// AppendNull appends a null.
func AppendNull(b []byte) []byte { return append(b, codeNull) }

// AppendBool appends a boolean.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, codeTrue)
	}
	return append(b, codeFalse)
}

// AppendUbyte appends a ubyte.
func AppendUbyte(b []byte, v uint8) []byte { return append(b, codeUbyte, v) }

// AppendByte appends a signed byte.
func AppendByte(b []byte, v int8) []byte { return append(b, codeByte, byte(v)) }

// AppendUshort appends a ushort.
func AppendUshort(b []byte, v uint16) []byte { return be.AppendUint16(append(b, codeUshort), v) }

// AppendUint appends a uint.
func AppendUint(b []byte, v uint32) []byte {
	switch {
	case v == 0:
		return append(b, codeUint0)
	case v <= math.MaxUint8:
		return append(b, codeSmallUint, byte(v))
	}
	return be.AppendUint32(append(b, codeUint), v)
}

// AppendUlong appends a ulong.
func AppendUlong(b []byte, v uint64) []byte {
	switch {
	case v == 0:
		return append(b, codeUlong0)
	case v <= math.MaxUint8:
		return append(b, codeSmallUlong, byte(v))
	}
	return be.AppendUint64(append(b, codeUlong), v)
}

// AppendTimestamp appends milliseconds since the Unix epoch.
func AppendTimestamp(b []byte, v int64) []byte {
	return be.AppendUint64(append(b, codeTimestamp), uint64(v))
}

// AppendBinary appends a binary.
func AppendBinary(b, v []byte) []byte { return appendVariable(b, codeVbin8, v) }

// AppendString appends a string.
func AppendString[S string | []byte](b []byte, v S) []byte { return appendVariable(b, codeStr8, v) }

// AppendSymbol appends a symbol.
func AppendSymbol(b []byte, v string) []byte { return appendVariable(b, codeSym8, v) }

func appendVariable[S string | []byte](b []byte, code byte, v S) []byte {
	return append(beginVariable(b, code, len(v)), v...)
}

// BeginBinary opens a binary. Its n bytes must follow.
func BeginBinary(b []byte, n int) []byte { return beginVariable(b, codeVbin8, n) }

// BeginString opens a string. Its n bytes must follow.
func BeginString(b []byte, n int) []byte { return beginVariable(b, codeStr8, n) }

func beginVariable(b []byte, code byte, n int) []byte {
	if n <= math.MaxUint8 {
		return append(b, code, byte(n))
	}
	return be.AppendUint32(append(b, code|wide), uint32(n))
}

// AppendSymbols appends an array of symbols, or a null if there are none.
func AppendSymbols(b []byte, symbols []string) []byte {
	if len(symbols) == 0 {
		return AppendNull(b)
	}
	return appendTexts(b, codeSym32, symbols)
}

// AppendDescriptor opens a described value. The value itself must follow.
func AppendDescriptor(b []byte, code uint64) []byte {
	return AppendUlong(append(b, codeDescribed), code)
}

// BeginList opens a list. Append its values, then call [End] with start.
func BeginList(b []byte) (_ []byte, start int) { return begin(b, codeList32) }

// BeginMap opens a map. Append keys and values in turn, then call [End] with start.
func BeginMap(b []byte) (_ []byte, start int) { return begin(b, codeMap32) }

// The lengths of a compound's format code, size and count.
const (
	narrowHeader = 3
	wideHeader   = 9
)

func begin(b []byte, code byte) (_ []byte, start int) {
	return append(b, code, 0, 0, 0, 0, 0, 0, 0, 0), len(b)
}

// End closes a list or map of count values. A map's keys count too.
func End(b []byte, start, count int) []byte {
	content := b[start+wideHeader:]
	if len(content) < math.MaxUint8 {
		b[start], b[start+1], b[start+2] = b[start]&^wide, byte(len(content)+1), byte(count)
		return append(b[:start+narrowHeader], content...)
	}
	be.PutUint32(b[start+1:], uint32(len(content)+4))
	be.PutUint32(b[start+5:], uint32(count))
	return b
}

// AppendValue appends a [Raw], or a value of a type that [Reader.Value]
// returns. Any other type is the caller's mistake, and panics.
func AppendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return AppendNull(b)
	case Raw:
		return append(b, v...)
	case Array:
		return append(b, v.encoded...)
	case Described:
		return AppendValue(AppendValue(append(b, codeDescribed), v.Descriptor), v.Value)
	case []any:
		b, start := BeginList(b)
		for _, item := range v {
			b = AppendValue(b, item)
		}
		return End(b, start, len(v))
	case Map:
		b, start := BeginMap(b)
		for _, p := range v {
			b = AppendValue(AppendValue(b, p.Key), p.Value)
		}
		return End(b, start, 2*len(v))
	}
	return appendScalar(b, value)
}

func appendScalar(b []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		return AppendBool(b, v)
	case uint8:
		return AppendUbyte(b, v)
	case uint16:
		return AppendUshort(b, v)
	case uint32:
		return AppendUint(b, v)
	case uint64:
		return AppendUlong(b, v)
	case int8:
		return AppendByte(b, v)
	case int16:
		return be.AppendUint16(append(b, codeShort), uint16(v))
	case int32:
		if v == int32(int8(v)) {
			return append(b, codeSmallInt, byte(v))
		}
		return be.AppendUint32(append(b, codeInt), uint32(v))
	case int64:
		if v == int64(int8(v)) {
			return append(b, codeSmallLong, byte(v))
		}
		return be.AppendUint64(append(b, codeLong), uint64(v))
	case float32:
		return be.AppendUint32(append(b, codeFloat), math.Float32bits(v))
	case float64:
		return be.AppendUint64(append(b, codeDouble), math.Float64bits(v))
	case Decimal32:
		return append(append(b, codeDecimal32), v[:]...)
	case Decimal64:
		return append(append(b, codeDecimal64), v[:]...)
	case Decimal128:
		return append(append(b, codeDecimal128), v[:]...)
	case Char:
		return be.AppendUint32(append(b, codeChar), uint32(v))
	case Timestamp:
		return AppendTimestamp(b, int64(v))
	case UUID:
		return append(append(b, codeUUID), v[:]...)
	case []byte:
		return AppendBinary(b, v)
	case string:
		return AppendString(b, v)
	case Symbol:
		return AppendSymbol(b, string(v))
	}
	panic(fmt.Sprintf("codec: %T is not an AMQP type", value))
}
