package wire

import (
	"bytes"
	"fmt"

	"jetbus/jms/message/codec"
)

// Optional is a uint field whose absence means something other than zero.
type Optional struct {
	Value uint32
	Set   bool
}

// Some returns a field that is present.
func Some(v uint32) Optional { return Optional{v, true} }

// Or returns the value, or fallback if it is absent.
func (o Optional) Or(fallback uint32) uint32 {
	if o.Set {
		return o.Value
	}
	return fallback
}

func readOptional(r *codec.Reader) Optional {
	if r.Null() {
		return Optional{}
	}
	return Some(r.Uint())
}

func (o Optional) append(b []byte) []byte {
	if !o.Set {
		return codec.AppendNull(b)
	}
	return codec.AppendUint(b, o.Value)
}

// Map is a map field, nil if it is absent or empty. It stays encoded, since
// most are never looked at and decoding can multiply their size.
type Map []byte

// NewMap encodes a map.
func NewMap(entries codec.Map) Map {
	if len(entries) == 0 {
		return nil
	}
	return codec.AppendValue(nil, entries)
}

// Entries returns the map's entries with their values as [codec.Raw]. A key of
// text is a [codec.Symbol], since clients mix strings and symbols up; any other
// is raw too.
func (m Map) Entries() (pairs codec.Map) {
	if m == nil {
		return nil
	}
	r := codec.NewReader(m)
	for entries := r.Map(); entries.More(); {
		var key any
		if t := entries.Type(); t == codec.TypeString || t == codec.TypeSymbol {
			key = codec.Symbol(entries.Text())
		} else {
			key = codec.Raw(entries.Raw())
		}
		pairs = append(pairs, codec.Pair{Key: key, Value: codec.Raw(entries.Raw())})
	}
	return pairs
}

// Has reports whether the map has a key of this text.
func (m Map) Has(key string) bool { return m.Entries().Get(key) != nil }

// Text returns the string or symbol under a key, or else "".
func (m Map) Text(key string) string {
	value, _ := m.Entries().Get(key).(codec.Raw)
	r := codec.NewReader(value)
	return r.Text()
}

// Long returns the long under a key, or zero.
func (m Map) Long(key string) int64 {
	value, _ := m.Entries().Get(key).(codec.Raw)
	r := codec.NewReader(value)
	n, _ := r.Value().(int64)
	return n
}

// readMap checks the entries, so that no later use of them can fail.
func readMap(r *codec.Reader) Map {
	start := r.Rest()
	entries := r.Map()
	if !entries.More() {
		return nil
	}
	for entries.More() {
		entries.Raw()
	}
	if r.End(&entries); r.Err() != nil {
		return nil
	}
	return bytes.Clone(start[:len(start)-len(r.Rest())])
}

func (m Map) append(b []byte) []byte {
	if m == nil {
		return codec.AppendNull(b)
	}
	return append(b, m...)
}

// mandatory returns r, which it fails if the next field is null.
func mandatory(r *codec.Reader, name string) *codec.Reader {
	if r.Type() == codec.TypeNull {
		r.Fail(fmt.Errorf("the mandatory field %s is missing", name))
	}
	return r
}

// readChoice reads a ubyte that counts from zero to highest.
func readChoice(r *codec.Reader, name string, fallback, highest uint8) uint8 {
	if r.Null() {
		return fallback
	}
	v := r.Ubyte()
	if v > highest {
		r.Fail(fmt.Errorf("%d is not a %s", v, name))
	}
	return v
}

func appendStringOrNull(b []byte, v string) []byte {
	if v == "" {
		return codec.AppendNull(b)
	}
	return codec.AppendString(b, v)
}

func appendSymbolOrNull(b []byte, v string) []byte {
	if v == "" {
		return codec.AppendNull(b)
	}
	return codec.AppendSymbol(b, v)
}

func appendBinaryOrNull(b, v []byte) []byte {
	if v == nil {
		return codec.AppendNull(b)
	}
	return codec.AppendBinary(b, v)
}

func appendUintOrNull(b []byte, v uint32) []byte { return Optional{v, v != 0}.append(b) }
