package codec

import (
	"fmt"
	"math"
)

// MaxValues limits how many values one call of [Reader.Value] builds.
const MaxValues = 1 << 20

// The elements of an array of nulls, zeros or the like take no bytes. So that a few
// bytes cannot cost megabytes, a value has no more parts than its size pays for.
const (
	freeValues    = 256
	valuesPerByte = 4
)

// The AMQP types that Go has no type for. The others are nil, bool, the sized
// integers and floats, []byte, string, and []any for a list.
type (
	// Symbol is a name from a constrained domain.
	Symbol string
	// Char is one Unicode character.
	Char rune
	// Timestamp counts milliseconds since the Unix epoch.
	Timestamp int64
	// UUID is in the byte order of RFC 4122.
	UUID [16]byte
	// Decimal32 is an IEEE 754 decimal, left as it is encoded.
	Decimal32 [4]byte
	// Decimal64 is an IEEE 754 decimal, left as it is encoded.
	Decimal64 [8]byte
	// Decimal128 is an IEEE 754 decimal, left as it is encoded.
	Decimal128 [16]byte
	// Raw is a value that is already encoded. It is written as it stands.
	Raw []byte
	// Map keeps its order, and takes keys of any type.
	Map []Pair
	// Pair is one entry of a Map.
	Pair struct{ Key, Value any }
	// Described is a value with a descriptor that gives it a meaning.
	Described struct{ Descriptor, Value any }
	// Array is a decoded array. Its encoding is kept so that it can be written again.
	Array struct {
		Items   []any
		encoded Raw
	}
)

// Get returns the value under a key that is a string or a symbol, or else nil.
func (m Map) Get(key string) any {
	for _, p := range m {
		if name, ok := TextOf(p.Key); ok && name == key {
			return p.Value
		}
	}
	return nil
}

// TextOf returns the text of a string or a symbol.
func TextOf(v any) (string, bool) {
	if symbol, ok := v.(Symbol); ok {
		return string(symbol), true
	}
	text, ok := v.(string)
	return text, ok
}

// Value reads a value of any type.
func (r *Reader) Value() any {
	ahead := *r
	limit := min(freeValues+valuesPerByte*min(len(ahead.Raw()), MaxValues), MaxValues)
	b := builder{limit: limit, budget: limit}
	v := b.value(r, r.code(), 0)
	if r.err != nil {
		return nil
	}
	return v
}

type builder struct{ limit, budget int }

func (b *builder) value(r *Reader, code byte, depth int) any {
	if b.budget--; b.budget < 0 {
		r.Fail(fmt.Errorf("a value has more than %d parts, which is the limit for its size", b.limit))
	}
	if depth > MaxDepth {
		r.Fail(errTooDeep)
	}
	if code == codeDescribed && r.err == nil {
		descriptor := b.value(r, r.constructor(), depth+1)
		return Described{descriptor, b.value(r, r.constructor(), depth+1)}
	}
	start := r.buf
	data := r.data(code)
	if r.err != nil {
		return nil
	}
	switch typeOf[code] {
	case TypeList:
		return b.list(r, code, data, depth)
	case TypeMap:
		items := b.list(r, code, data, depth)
		pairs := make(Map, len(items)/2)
		for i := range pairs {
			pairs[i] = Pair{items[2*i], items[2*i+1]}
		}
		return pairs
	case TypeArray:
		encoded := append(Raw{code}, start[:len(start)-len(r.buf)]...)
		b.budget -= len(encoded) / 256 // so that nested arrays cannot multiply their input
		return Array{b.array(r, code, data, depth), encoded}
	default:
		return scalar(code, data)
	}
}

func (b *builder) list(r *Reader, code byte, data []byte, depth int) []any {
	inner := r.enter(code, data)
	items := []any{}
	for inner.More() {
		items = append(items, b.value(&inner, inner.code(), depth+1))
	}
	r.End(&inner)
	return items
}

// array reads elements that share one constructor, descriptors included.
func (b *builder) array(r *Reader, code byte, data []byte, depth int) []any {
	inner := NewReader(data)
	count := inner.length(code)
	var descriptors []any
	element := inner.constructor()
	for ; element == codeDescribed; element = inner.constructor() {
		depth++
		descriptors = append(descriptors, b.value(&inner, inner.constructor(), depth))
	}
	items := []any{}
	for ; count > 0 && inner.err == nil; count-- {
		item := b.value(&inner, element, depth+1)
		for i := len(descriptors) - 1; i >= 0; i-- {
			b.budget--
			item = Described{descriptors[i], item}
		}
		items = append(items, item)
	}
	r.End(&inner)
	return items
}

func scalar(code byte, data []byte) any {
	switch typeOf[code] {
	case TypeBoolean:
		return boolean(code, data)
	case TypeUbyte:
		return uint8(unsigned(data))
	case TypeUshort:
		return uint16(unsigned(data))
	case TypeUint:
		return uint32(unsigned(data))
	case TypeUlong:
		return unsigned(data)
	case TypeByte:
		return int8(signed(data))
	case TypeShort:
		return int16(signed(data))
	case TypeInt:
		return int32(signed(data))
	case TypeLong:
		return signed(data)
	case TypeFloat:
		return math.Float32frombits(uint32(unsigned(data)))
	case TypeDouble:
		return math.Float64frombits(unsigned(data))
	case TypeDecimal32:
		return Decimal32(data)
	case TypeDecimal64:
		return Decimal64(data)
	case TypeDecimal128:
		return Decimal128(data)
	case TypeChar:
		return Char(signed(data))
	case TypeTimestamp:
		return Timestamp(signed(data))
	case TypeUUID:
		return UUID(data)
	case TypeBinary:
		return data
	case TypeString:
		return string(data)
	case TypeSymbol:
		return Symbol(data)
	default:
		return nil
	}
}
