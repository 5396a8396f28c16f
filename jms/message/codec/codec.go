// Package codec reads and writes the AMQP 1.0 type system (part 1 of the
// specification). Both stored messages and AMQP frames are made of it.
//
// Encoders append to a byte slice, in the narrowest encoding. The [Reader]
// takes every encoding, and checks each length against the bytes that remain.
// Neither uses reflection, and only [Reader.Value] and the methods that return
// strings allocate.
package codec

// MaxDepth limits the nesting of lists, maps, arrays and described values.
const MaxDepth = 100

// Format codes, named as in the specification.
const (
	codeDescribed  = 0x00
	codeNull       = 0x40
	codeTrue       = 0x41
	codeFalse      = 0x42
	codeUint0      = 0x43
	codeUlong0     = 0x44
	codeList0      = 0x45
	codeUbyte      = 0x50
	codeByte       = 0x51
	codeSmallUint  = 0x52
	codeSmallUlong = 0x53
	codeSmallInt   = 0x54
	codeSmallLong  = 0x55
	codeBoolean    = 0x56
	codeUshort     = 0x60
	codeShort      = 0x61
	codeUint       = 0x70
	codeInt        = 0x71
	codeFloat      = 0x72
	codeChar       = 0x73
	codeDecimal32  = 0x74
	codeUlong      = 0x80
	codeLong       = 0x81
	codeDouble     = 0x82
	codeTimestamp  = 0x83
	codeDecimal64  = 0x84
	codeDecimal128 = 0x94
	codeUUID       = 0x98
	codeVbin8      = 0xa0
	codeStr8       = 0xa1
	codeSym8       = 0xa3
	codeVbin32     = 0xb0
	codeStr32      = 0xb1
	codeSym32      = 0xb3
	codeList8      = 0xc0
	codeMap8       = 0xc1
	codeList32     = 0xd0
	codeMap32      = 0xd1
	codeArray8     = 0xe0
	codeArray32    = 0xf0

	// wide turns the 8-bit form of a variable-width code into the 32-bit one.
	wide = 0x10
)

// Type is an AMQP type, whichever way it is encoded.
type Type uint8

// The types. TypeInvalid stands for a format code that is none.
const (
	TypeInvalid Type = iota
	TypeNull
	TypeBoolean
	TypeUbyte
	TypeUshort
	TypeUint
	TypeUlong
	TypeByte
	TypeShort
	TypeInt
	TypeLong
	TypeFloat
	TypeDouble
	TypeDecimal32
	TypeDecimal64
	TypeDecimal128
	TypeChar
	TypeTimestamp
	TypeUUID
	TypeBinary
	TypeString
	TypeSymbol
	TypeList
	TypeMap
	TypeArray
	TypeDescribed
)

var typeNames = [...]string{
	"invalid", "null", "boolean", "ubyte", "ushort", "uint", "ulong", "byte", "short", "int", "long",
	"float", "double", "decimal32", "decimal64", "decimal128", "char", "timestamp", "uuid",
	"binary", "string", "symbol", "list", "map", "array", "described",
}

func (t Type) String() string { return typeNames[t] }

var typeOf = [256]Type{
	codeDescribed: TypeDescribed, codeNull: TypeNull,
	codeTrue: TypeBoolean, codeFalse: TypeBoolean, codeBoolean: TypeBoolean,
	codeUbyte: TypeUbyte, codeUshort: TypeUshort,
	codeUint0: TypeUint, codeSmallUint: TypeUint, codeUint: TypeUint,
	codeUlong0: TypeUlong, codeSmallUlong: TypeUlong, codeUlong: TypeUlong,
	codeByte: TypeByte, codeShort: TypeShort,
	codeSmallInt: TypeInt, codeInt: TypeInt,
	codeSmallLong: TypeLong, codeLong: TypeLong,
	codeFloat: TypeFloat, codeDouble: TypeDouble,
	codeDecimal32: TypeDecimal32, codeDecimal64: TypeDecimal64, codeDecimal128: TypeDecimal128,
	codeChar: TypeChar, codeTimestamp: TypeTimestamp, codeUUID: TypeUUID,
	codeVbin8: TypeBinary, codeVbin32: TypeBinary,
	codeStr8: TypeString, codeStr32: TypeString,
	codeSym8: TypeSymbol, codeSym32: TypeSymbol,
	codeList0: TypeList, codeList8: TypeList, codeList32: TypeList,
	codeMap8: TypeMap, codeMap32: TypeMap,
	codeArray8: TypeArray, codeArray32: TypeArray,
}
