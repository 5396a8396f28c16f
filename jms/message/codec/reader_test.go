package codec_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"jetbus/jms/message/codec"
)

func TestFields(t *testing.T) {
	b, start := codec.BeginList(codec.AppendDescriptor(nil, 0x12))
	b = codec.AppendBool(b, true)
	b = codec.AppendUlong(b, 200) // any unsigned type will do if the value fits
	b = codec.AppendUshort(b, 300)
	b = codec.AppendNull(b)
	b = codec.AppendUbyte(b, 9)
	b = codec.AppendTimestamp(b, -5)
	b = append(codec.BeginBinary(b, 1), 7)
	b = codec.AppendSymbol(b, "symbol")
	b = append(codec.BeginString(b, 1), 's')
	b = codec.AppendSymbols(b, []string{"a", "b"})
	b = codec.AppendSymbol(b, "lone")
	b = codec.AppendSymbols(b, nil)
	b = codec.AppendBool(codec.End(b, start, 12), true)

	r := codec.NewReader(b)
	code, _ := r.Descriptor()
	f := r.List()
	got := []any{
		code, f.Bool(), f.Ubyte(), f.Ushort(), f.Uint(), f.Ulong(), f.Timestamp(), f.Binary(), f.Text(), f.Text(),
		f.Symbols(), f.Symbols(), f.Symbols(),
		f.More(), f.Uint(), f.Text(), f.Null(), f.Raw(), // past the end
	}
	r.End(&f)
	want := []any{
		uint64(0x12), true, uint8(200), uint16(300), uint32(0), uint64(9), int64(-5), []byte{7}, "symbol", "s",
		[]string{"a", "b"}, []string{"lone"}, []string(nil),
		false, uint32(0), "", true, []byte(nil),
	}
	if !reflect.DeepEqual(got, want) || !r.Bool() || r.Err() != nil {
		t.Errorf("got %#v, %v\nwant %#v", got, r.Err(), want)
	}
}

func TestNamedDescriptor(t *testing.T) {
	r := codec.NewReader(unhex(t, "00 a30161 41"))
	if _, name := r.Descriptor(); string(name) != "a" || !r.Bool() || r.More() {
		t.Errorf("the descriptor is %q: %v", name, r.Err())
	}
}

func TestMapGet(t *testing.T) {
	m := codec.Map{{Key: uint64(1), Value: 1}, {Key: codec.Symbol("a"), Value: 2}, {Key: "b", Value: 3}}
	if got := []any{m.Get("a"), m.Get("b"), m.Get("")}; !slices.Equal(got, []any{2, 3, nil}) {
		t.Errorf("got %v", got)
	}
}

func TestFailures(t *testing.T) {
	value := func(r *codec.Reader) { r.Value() }
	symbols := func(r *codec.Reader) { r.Symbols() }
	for _, test := range []struct {
		hex  string
		read func(*codec.Reader)
		says string
	}{
		{"ff", value, "0xff is not a format code"},
		{"ff", func(r *codec.Reader) { r.Bool() }, "0xff is not a format code"},
		{"a1 00", func(r *codec.Reader) { r.Uint() }, "expected uint, found string"},
		{"54 01", func(r *codec.Reader) { r.Ulong() }, "expected ulong, found int"},
		{"60 0100", func(r *codec.Reader) { r.Ubyte() }, "256 is too large for a ubyte"},
		{"45", func(r *codec.Reader) { r.Descriptor() }, "expected described, found list"},
		{"b0 ffffffff 00", value, "cut short"},
		{"c0 03 01 a1 05 6161616161", value, "cut short"}, // a value may not reach out of its list
		{"d0 00000005 ffffffff 40", value, "claims 4294967295 values in 1 bytes"},
		{"c1 02 01 40", value, "a key without a value"},
		{"f0 00000005 ffffffff 40", value, "more than 296 parts"},
		{"f0 00000005 00010000 41", value, "more than 296 parts"},
		{"f0 00000005 ffffffff 40", symbols, "expected an array of symbols"},
		{"f0 00000007 ffffffff a3 0161", symbols, "cut short"},
		{strings.Repeat("00", 1000), value, "nested"},
		{strings.Repeat("00", 1000), func(r *codec.Reader) { r.Raw() }, "nested"},
	} {
		r := codec.NewReader(unhex(t, test.hex+"41"))
		test.read(&r)
		if err := r.Err(); err == nil || !strings.Contains(err.Error(), test.says) {
			t.Errorf("%.40s: %v, want %q", test.hex, err, test.says)
		}
		if first := r.Err(); r.More() || r.Bool() || r.Value() != nil || !reflect.DeepEqual(r.Err(), first) {
			t.Errorf("%.40s: the reader went on after its failure", test.hex)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	var value any
	for depth := 1; depth <= codec.MaxDepth+1; depth++ {
		value = []any{value}
		r := codec.NewReader(codec.AppendValue(nil, value))
		if r.Value(); (r.Err() != nil) != (depth > codec.MaxDepth) {
			t.Fatalf("at depth %d: %v", depth, r.Err())
		}
	}
}

func TestAppendValuePanicsOnForeignType(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("an int of no stated width was encoded")
		}
	}()
	codec.AppendValue(nil, 1)
}
