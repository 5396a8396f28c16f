package message

import (
	"encoding/base64"
	"fmt"

	"jetbus/jms/message/codec"
)

// Value is the encoded value of an application property.
type Value []byte

// IsNull reports whether the value is null, which to JMS is the same as absent.
func (v Value) IsNull() bool {
	r := codec.NewReader(v)
	return r.Null()
}

// String renders the value for a protocol whose headers are text. A timestamp
// is in milliseconds since the Unix epoch, and a binary in base64. A value that
// has no text, such as a decimal or a list, is its AMQP encoding in base64.
func (v Value) String() string {
	switch r := codec.NewReader(v); r.Type() {
	case codec.TypeNull:
		return ""
	case codec.TypeString, codec.TypeSymbol:
		return r.Text()
	case codec.TypeBinary:
		return base64.StdEncoding.EncodeToString(r.Binary())
	case codec.TypeChar:
		char, _ := r.Value().(codec.Char)
		return string(rune(char))
	case codec.TypeUUID:
		u, _ := r.Value().(codec.UUID)
		return string(codec.AppendUUIDText(nil, u))
	case codec.TypeBoolean, codec.TypeFloat, codec.TypeDouble, codec.TypeTimestamp,
		codec.TypeByte, codec.TypeShort, codec.TypeInt, codec.TypeLong,
		codec.TypeUbyte, codec.TypeUshort, codec.TypeUint, codec.TypeUlong:
		return fmt.Sprint(r.Value())
	default:
		return base64.StdEncoding.EncodeToString(v)
	}
}

// Render is [Value.String] for a decoded value.
func Render(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return Value(codec.AppendValue(nil, value)).String()
}
