package codec_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jetbus/internal/fuzztest"
	"jetbus/jms/message/codec"
)

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

type encoding struct {
	hex   string
	typ   codec.Type
	value any
}

// narrowest has the encodings that the encoders choose.
var narrowest = []encoding{
	{"40", codec.TypeNull, nil},
	{"41", codec.TypeBoolean, true},
	{"42", codec.TypeBoolean, false},
	{"50 ff", codec.TypeUbyte, uint8(255)},
	{"60 ff01", codec.TypeUshort, uint16(0xff01)},
	{"43", codec.TypeUint, uint32(0)},
	{"52 ff", codec.TypeUint, uint32(255)},
	{"70 00000100", codec.TypeUint, uint32(256)},
	{"44", codec.TypeUlong, uint64(0)},
	{"53 ff", codec.TypeUlong, uint64(255)},
	{"80 ffffffffffffffff", codec.TypeUlong, uint64(math.MaxUint64)},
	{"51 80", codec.TypeByte, int8(-128)},
	{"61 fffe", codec.TypeShort, int16(-2)},
	{"54 80", codec.TypeInt, int32(-128)},
	{"71 00000080", codec.TypeInt, int32(128)},
	{"55 7f", codec.TypeLong, int64(127)},
	{"81 ffffffffffffff7f", codec.TypeLong, int64(-129)},
	{"72 3fc00000", codec.TypeFloat, float32(1.5)},
	{"82 c004000000000000", codec.TypeDouble, -2.5},
	{"74 01020304", codec.TypeDecimal32, codec.Decimal32{1, 2, 3, 4}},
	{"84 0100000000000008", codec.TypeDecimal64, codec.Decimal64{0: 1, 7: 8}},
	{"94 01000000000000000000000000000010", codec.TypeDecimal128, codec.Decimal128{0: 1, 15: 16}},
	{"73 0001f600", codec.TypeChar, codec.Char('😀')},
	{"83 0000013167adb8a1", codec.TypeTimestamp, codec.Timestamp(1311704463521)},
	{"98 01000000000000000000000000000010", codec.TypeUUID, codec.UUID{0: 1, 15: 16}},
	{"a0 02 00ff", codec.TypeBinary, []byte{0, 255}},
	{"a0 ff" + strings.Repeat("00", 255), codec.TypeBinary, make([]byte, 255)},
	{"b0 00000100" + strings.Repeat("00", 256), codec.TypeBinary, make([]byte, 256)},
	{"a1 00", codec.TypeString, ""},
	{"a1 02 c3a9", codec.TypeString, "é"},
	{"b1 00000100" + strings.Repeat("61", 256), codec.TypeString, strings.Repeat("a", 256)},
	{"a3 01 61", codec.TypeSymbol, codec.Symbol("a")},
	{"b3 00000100" + strings.Repeat("61", 256), codec.TypeSymbol, codec.Symbol(strings.Repeat("a", 256))},
	{"c0 03 02 41 40", codec.TypeList, []any{true, nil}},
	{"c0 ff fe" + strings.Repeat("40", 254), codec.TypeList, make([]any, 254)},
	{"d0 00000103 000000ff" + strings.Repeat("40", 255), codec.TypeList, make([]any, 255)},
	{"c1 05 02 a30161 43", codec.TypeMap, codec.Map{{Key: codec.Symbol("a"), Value: uint32(0)}}},
	{"d1 00000104 00000100" + strings.Repeat("40", 256), codec.TypeMap, make(codec.Map, 128)},
	{"00 5377 a10161", codec.TypeDescribed, codec.Described{Descriptor: uint64(0x77), Value: "a"}},
}

// others has those that only a peer writes. An array's value is its items.
var others = []encoding{
	{"56 01", codec.TypeBoolean, true},
	{"56 00", codec.TypeBoolean, false},
	{"70 00000001", codec.TypeUint, uint32(1)},
	{"80 0000000000000001", codec.TypeUlong, uint64(1)},
	{"71 ffffffff", codec.TypeInt, int32(-1)},
	{"81 0000000000000001", codec.TypeLong, int64(1)},
	{"b0 00000001 07", codec.TypeBinary, []byte{7}},
	{"b1 00000001 61", codec.TypeString, "a"},
	{"b3 00000001 61", codec.TypeSymbol, codec.Symbol("a")},
	{"45", codec.TypeList, []any{}},
	{"d0 00000005 00000001 41", codec.TypeList, []any{true}},
	{"d1 00000004 00000000", codec.TypeMap, codec.Map{}},
	{"e0 02 00 40", codec.TypeArray, []any{}},
	{"e0 02 02 41", codec.TypeArray, []any{true, true}},
	{"e0 04 02 54 01 ff", codec.TypeArray, []any{int32(1), int32(-1)}},
	{"f0 00000009 00000002 a3 0161 0162", codec.TypeArray, []any{codec.Symbol("a"), codec.Symbol("b")}},
	{"e0 05 01 c0 02 01 41", codec.TypeArray, []any{[]any{true}}},
	{"e0 06 01 00 5301 50 07", codec.TypeArray, []any{codec.Described{Descriptor: uint64(1), Value: uint8(7)}}},
}

func TestEncode(t *testing.T) {
	for _, e := range narrowest {
		if got := codec.AppendValue([]byte{0xee}, e.value); !bytes.Equal(got, unhex(t, "ee"+e.hex)) {
			t.Errorf("the %s %.40s was written as %.40x", e.typ, e.hex, got[1:])
		}
	}
}

func TestDecode(t *testing.T) {
	for _, e := range slices.Concat(narrowest, others) {
		encoded := unhex(t, e.hex)
		r := codec.NewReader(slices.Concat(encoded, encoded))
		if got := r.Type(); got != e.typ {
			t.Errorf("%.40s has the type %s, want %s", e.hex, got, e.typ)
		}
		if raw := r.Raw(); !bytes.Equal(raw, encoded) {
			t.Errorf("%.40s is raw %.40x", e.hex, raw)
		}
		got := r.Value()
		if array, ok := got.(codec.Array); ok {
			if again := codec.AppendValue(nil, array); !bytes.Equal(again, encoded) {
				t.Errorf("the array %s was written back as %x", e.hex, again)
			}
			got = array.Items
		}
		if !reflect.DeepEqual(got, e.value) || r.Err() != nil || r.More() {
			t.Errorf("%.40s was read as %#v, %v, with %d bytes left", e.hex, got, r.Err(), len(r.Rest()))
		}
	}
}

func failsOnEveryTruncation(t rapid.TB, encoded []byte) {
	for n := range encoded {
		value, raw := codec.NewReader(encoded[:n]), codec.NewReader(encoded[:n])
		if value.Value() != nil || value.Err() == nil || raw.Raw() != nil || raw.Err() == nil {
			t.Fatalf("the first %d bytes of %x were read as a value", n, encoded)
		}
	}
}

func TestTruncation(t *testing.T) {
	for _, e := range slices.Concat(narrowest, others) {
		failsOnEveryTruncation(t, unhex(t, e.hex))
	}
}

func values(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Float32().AsAny(), rapid.Float64().AsAny(),
		rapid.Uint8().AsAny(), rapid.Uint16().AsAny(), rapid.Uint32().AsAny(), rapid.Uint64().AsAny(),
		rapid.Int8().AsAny(), rapid.Int16().AsAny(), rapid.Int32().AsAny(), rapid.Int64().AsAny(),
		rapid.Make[codec.Symbol]().AsAny(), rapid.Make[codec.Char]().AsAny(), rapid.Make[codec.Timestamp]().AsAny(),
		rapid.Make[codec.UUID]().AsAny(), rapid.Make[codec.Decimal32]().AsAny(), rapid.Make[codec.Decimal64]().AsAny(),
		rapid.Make[codec.Decimal128]().AsAny(),
		rapid.Map(rapid.IntRange(0, 300), func(n int) any { return bytes.Repeat([]byte{byte(n)}, n) }),
	}
	if depth == 0 {
		return rapid.OneOf(choices...)
	}
	inner := values(depth - 1)
	pair := rapid.Custom(func(t *rapid.T) codec.Pair {
		return codec.Pair{Key: inner.Draw(t, "key"), Value: inner.Draw(t, "value")}
	})
	return rapid.OneOf(rapid.OneOf(choices...),
		rapid.SliceOfN(inner, 0, 6).AsAny(),
		rapid.Map(rapid.SliceOfN(pair, 0, 4), func(pairs []codec.Pair) any { return codec.Map(pairs) }),
		rapid.Map(pair, func(p codec.Pair) any { return codec.Described{Descriptor: p.Key, Value: p.Value} }))
}

func TestRoundTrip(t *testing.T) {
	generator := values(3)
	rapid.Check(t, func(t *rapid.T) {
		value := generator.Draw(t, "value")
		encoded := codec.AppendValue(nil, value)
		r := codec.NewReader(encoded)
		if got := r.Value(); !reflect.DeepEqual(got, value) || r.Err() != nil || r.More() {
			t.Fatalf("%x was read as %#v, %v", encoded, got, r.Err())
		}
		failsOnEveryTruncation(t, encoded)
	})
}

func FuzzValue(f *testing.F) {
	f.Add([]byte{})
	for _, e := range slices.Concat(narrowest, others) {
		f.Add(unhex(f, e.hex))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		fuzztest.LimitAllocation(t, len(input))
		symbols, raw, r := codec.NewReader(input), codec.NewReader(input), codec.NewReader(input)
		if n := len(symbols.Symbols()); n > len(input) {
			t.Fatalf("%d symbols came of %d bytes", n, len(input))
		}
		raw.Raw()
		value := r.Value()
		if r.Err() != nil {
			return
		}
		if raw.Err() != nil || len(raw.Rest()) != len(r.Rest()) {
			t.Fatalf("Raw left %d bytes and Value %d: %v", len(raw.Rest()), len(r.Rest()), raw.Err())
		}
		encoded := codec.AppendValue(nil, value)
		again := codec.NewReader(encoded)
		if twice := codec.AppendValue(nil, again.Value()); !bytes.Equal(twice, encoded) {
			t.Fatalf("%x was written again as %x: %v", encoded, twice, again.Err())
		}
	})
}
