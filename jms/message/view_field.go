package message

import (
	"encoding/binary"
	"math"

	"jetbus/jms/message/codec"
)

// FieldType is the JMS type of a [Field].
type FieldType uint8

// The types. The numeric ones are in the order of Java's promotion.
const (
	NullField FieldType = iota
	BoolField
	IntField // also byte, short, ubyte and ushort
	// LongField is also uint, timestamp and ulong, which wraps from 2^63.
	LongField
	FloatField
	DoubleField
	StringField // also symbol
	OtherField  // a value that JMS has no property type for, such as a binary
)

// Field is a value as a [View] reads it. The zero Field is null.
type Field struct {
	Type FieldType
	// Int holds an int or a long, or 1 for true.
	Int int64
	// Float holds a float or a double.
	Float float64
	// Text holds a string. It may alias the message, and need not be valid UTF-8.
	Text []byte
}

// Field decodes the value. An empty one is null.
func (v Value) Field() Field { return fieldOf(v) }

// fieldOf decodes one whole value, as [codec.Reader.Raw] returns it.
func fieldOf(raw []byte) Field {
	if len(raw) == 0 {
		return Field{}
	}
	switch r, data := codec.NewReader(raw), raw[1:]; r.Type() {
	case codec.TypeNull:
		return Field{}
	case codec.TypeString, codec.TypeSymbol:
		return Field{Type: StringField, Text: r.TextBytes()}
	case codec.TypeBoolean:
		if r.Bool() {
			return Field{Type: BoolField, Int: 1}
		}
		return Field{Type: BoolField}
	case codec.TypeByte, codec.TypeShort, codec.TypeInt:
		return Field{Type: IntField, Int: signed(data)}
	case codec.TypeUbyte, codec.TypeUshort:
		return Field{Type: IntField, Int: int64(r.Ulong())}
	case codec.TypeLong, codec.TypeTimestamp:
		return Field{Type: LongField, Int: signed(data)}
	case codec.TypeUint, codec.TypeUlong:
		return Field{Type: LongField, Int: int64(r.Ulong())}
	case codec.TypeFloat:
		return Field{Type: FloatField, Float: float64(math.Float32frombits(binary.BigEndian.Uint32(data)))}
	case codec.TypeDouble:
		return Field{Type: DoubleField, Float: math.Float64frombits(binary.BigEndian.Uint64(data))}
	default:
		return Field{Type: OtherField}
	}
}

func signed(bigEndian []byte) int64 {
	n := int64(int8(bigEndian[0]))
	for _, b := range bigEndian[1:] {
		n = n<<8 | int64(b)
	}
	return n
}
