package rule

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// The descriptors by which the Service Bus SDKs send three types of .NET.
const (
	spanDescriptor = "com.microsoft:timespan"        // ticks
	dateDescriptor = "com.microsoft:datetime-offset" // ticks since the year 1
	uriDescriptor  = "com.microsoft:uri"
)

// decode reads a value of a message.
func decode(encoded message.Value) value {
	r := codec.NewReader(encoded)
	wire := r.Type()
	v := value{kind: otherKind, text: encoded}
	switch f := encoded.Field(); {
	case f.Type == message.NullField:
		return value{}
	case f.Type == message.StringField:
		v = stringValue(f.Text)
	case f.Type == message.BoolField:
		v = boolValue(f.Int != 0)
	case wire == codec.TypeTimestamp:
		v = dateValue(jms.Time(f.Int))
	case wire == codec.TypeUlong && f.Int < 0:
		v = doubleValue(float64(uint64(f.Int)))
	case f.Type == message.IntField || f.Type == message.LongField:
		v = integerValue(f.Int)
	case f.Type == message.FloatField || f.Type == message.DoubleField:
		v = doubleValue(f.Float)
	case wire == codec.TypeChar:
		v = stringValue([]byte(encoded.String()))
	case wire == codec.TypeUUID:
		v = value{kind: guidKind, text: encoded[1:]}
	case wire == codec.TypeDecimal128:
		v = doubleValue(decimal(encoded[1:]))
	case wire == codec.TypeDescribed:
		_, descriptor := r.Descriptor()
		switch f := message.Value(r.Raw()).Field(); {
		case string(descriptor) == spanDescriptor && f.Type == message.LongField:
			v = spanValue(f.Int / ticksPerMillisecond)
		case string(descriptor) == dateDescriptor && f.Type == message.LongField:
			v = dateValue(jms.Time(f.Int/ticksPerMillisecond + minDate))
		case string(descriptor) == uriDescriptor && f.Type == message.StringField:
			v = stringValue(f.Text)
		}
	}
	v.wire = wire
	return v
}

// decimal reads an IEEE 754 decimal128 with a binary coefficient, which is how
// .NET sends a decimal: a sign, 14 bits of exponent and 113 of coefficient.
func decimal(b []byte) float64 {
	const bias, special = 6176, 0x60
	if b[0]&special == special {
		return math.NaN()
	}
	coefficient := new(big.Int).SetBytes(append([]byte{b[1] & 1}, b[2:]...))
	if b[0]&0x80 != 0 {
		coefficient.Neg(coefficient)
	}
	exponent := int(binary.BigEndian.Uint16(b)&0x7fff>>1) - bias
	f, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", coefficient, exponent), 64) // is infinite if out of range
	return f
}

// encodable returns the value as [codec.AppendValue] takes it.
func (v value) encodable() any {
	switch v.kind {
	case boolKind:
		return v.n != 0
	case integerKind:
		return v.encodableInteger()
	case doubleKind:
		if v.wire == codec.TypeFloat && math.Abs(v.float()) <= math.MaxFloat32 {
			return float32(v.float())
		}
		return v.float()
	case stringKind:
		return string(v.text)
	case dateKind:
		if v.wire == codec.TypeDescribed {
			return codec.Described{Descriptor: codec.Symbol(dateDescriptor), Value: (v.n - minDate) * ticksPerMillisecond}
		}
		return codec.Timestamp(v.n)
	case spanKind:
		return codec.Described{Descriptor: codec.Symbol(spanDescriptor), Value: v.n * ticksPerMillisecond}
	case guidKind:
		return codec.UUID(v.text)
	case otherKind:
		return codec.Raw(v.text)
	default:
		return nil
	}
}

func (v value) encodableInteger() any {
	switch v.wire {
	case codec.TypeByte:
		return narrow[int8](v.n)
	case codec.TypeShort:
		return narrow[int16](v.n)
	case codec.TypeInt:
		return narrow[int32](v.n)
	case codec.TypeUbyte:
		return narrow[uint8](v.n)
	case codec.TypeUshort:
		return narrow[uint16](v.n)
	case codec.TypeUint:
		return narrow[uint32](v.n)
	case codec.TypeUlong:
		return narrow[uint64](v.n)
	default:
		return v.n
	}
}

// narrow returns n as a T if it fits one.
func narrow[T int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64](n int64) any {
	if int64(T(n)) == n && (T(n) < 0) == (n < 0) {
		return T(n)
	}
	return n
}
