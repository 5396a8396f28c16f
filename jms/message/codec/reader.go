package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

var (
	errTruncated = errors.New("a value is cut short")
	errTooDeep   = fmt.Errorf("values are nested more than %d deep", MaxDepth)
)

// Reader decodes a run of values. It remembers its first failure and yields
// nothing after it, so a decoder checks [Reader.Err] once, at the end.
//
// A null reads as the zero value of any type, and so does a field past the end
// of a list, since a sender may cut trailing nulls. Slices alias the input.
type Reader struct {
	buf []byte
	// left counts the values that remain in a list or map; outside one it is negative.
	left int
	err  error
}

// NewReader reads the values in b.
func NewReader(b []byte) Reader { return Reader{buf: b, left: -1} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Fail records err, if it is the first failure.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		*r = Reader{err: err}
	}
}

// More reports whether another value follows.
func (r *Reader) More() bool { return r.left > 0 || (r.left < 0 && len(r.buf) > 0) }

// Rest returns the bytes not yet read.
func (r *Reader) Rest() []byte { return r.buf }

// Type returns the type of the next value without reading it.
func (r *Reader) Type() Type {
	switch {
	case r.left == 0:
		return TypeNull
	case len(r.buf) == 0:
		return TypeInvalid
	}
	return typeOf[r.buf[0]]
}

// Null reads the next value if it is null, and reports whether it was.
func (r *Reader) Null() bool {
	if r.Type() != TypeNull {
		return false
	}
	r.code()
	return true
}

// Raw reads a value of any type and returns its encoding, which is nil past
// the end of a list. It does not look inside lists, maps and arrays.
func (r *Reader) Raw() []byte {
	start := r.buf
	r.skip(r.code(), 0)
	if r.err != nil || len(start) == len(r.buf) {
		return nil
	}
	return start[:len(start)-len(r.buf)]
}

// Bool reads a boolean.
func (r *Reader) Bool() bool { return boolean(r.expect(TypeBoolean)) }

// Ubyte reads an unsigned integer that fits 8 bits.
func (r *Reader) Ubyte() uint8 { return uint8(r.unsigned(TypeUbyte, math.MaxUint8)) }

// Ushort reads an unsigned integer that fits 16 bits.
func (r *Reader) Ushort() uint16 { return uint16(r.unsigned(TypeUshort, math.MaxUint16)) }

// Uint reads an unsigned integer that fits 32 bits.
func (r *Reader) Uint() uint32 { return uint32(r.unsigned(TypeUint, math.MaxUint32)) }

// Ulong reads an unsigned integer.
func (r *Reader) Ulong() uint64 { return r.unsigned(TypeUlong, math.MaxUint64) }

// Timestamp reads milliseconds since the Unix epoch.
func (r *Reader) Timestamp() int64 {
	_, data := r.expect(TypeTimestamp)
	return signed(data)
}

// Binary reads a binary.
func (r *Reader) Binary() []byte {
	_, data := r.expect(TypeBinary)
	return data
}

// Text reads a string or a symbol; clients mix the two up.
func (r *Reader) Text() string { return string(r.TextBytes()) }

// TextBytes is Text without the copy.
func (r *Reader) TextBytes() []byte {
	want := TypeString
	if r.Type() == TypeSymbol {
		want = TypeSymbol
	}
	_, data := r.expect(want)
	return data
}

// Symbols reads a field of multiple symbols: an array of them, or just one.
func (r *Reader) Symbols() []string {
	if r.Null() {
		return nil
	}
	if r.Type() != TypeArray {
		if symbol := r.Text(); r.err == nil {
			return []string{symbol}
		}
		return nil
	}
	code, data := r.expect(TypeArray)
	array := NewReader(data)
	count, element := array.length(code), array.constructor()
	if count > 0 && typeOf[element] != TypeSymbol {
		array.Fail(errors.New("expected an array of symbols"))
	}
	var symbols []string
	for ; count > 0 && array.err == nil; count-- {
		symbols = append(symbols, string(array.data(element)))
	}
	if r.End(&array); r.err != nil {
		return nil
	}
	return symbols
}

// Descriptor reads the descriptor of a described value, which leaves the
// reader at the value itself. A descriptor is a code or else a name.
func (r *Reader) Descriptor() (code uint64, name []byte) {
	if t := r.Type(); t != TypeDescribed {
		r.mismatch(TypeDescribed, t)
		return 0, nil
	}
	if b := r.buf; len(b) >= 3 && b[1] == codeSmallUlong { // as nearly all are
		r.buf = b[3:]
		return uint64(b[2]), nil
	}
	inner := NewReader(r.buf[1:])
	if inner.Type() == TypeSymbol {
		name = inner.TextBytes()
	} else {
		code = inner.Ulong()
	}
	r.buf = inner.buf
	r.Fail(inner.err)
	return code, name
}

// List enters a list. Hand the returned reader to [Reader.End] afterwards.
func (r *Reader) List() Reader { return r.enter(r.expect(TypeList)) }

// Map enters a map, whose keys and values alternate. Hand the returned reader
// to [Reader.End] afterwards.
func (r *Reader) Map() Reader { return r.enter(r.expect(TypeMap)) }

// End takes over the failure of a list or map. Its unread values are skipped.
func (r *Reader) End(inner *Reader) { r.Fail(inner.err) }

func (r *Reader) enter(code byte, data []byte) Reader {
	if code == codeNull || code == codeList0 {
		return Reader{}
	}
	inner := NewReader(data)
	count := inner.length(code)
	switch {
	case count > uint64(len(inner.buf)):
		inner.Fail(fmt.Errorf("a %s claims %d values in %d bytes", typeOf[code], count, len(inner.buf)))
	case typeOf[code] == TypeMap && count%2 != 0:
		inner.Fail(errors.New("a map has a key without a value"))
	case inner.err == nil:
		inner.left = int(count)
	}
	r.Fail(inner.err)
	return inner
}

func (r *Reader) unsigned(want Type, limit uint64) uint64 {
	found := want
	if t := r.Type(); t >= TypeUbyte && t <= TypeUlong {
		found = t
	}
	_, data := r.expect(found)
	n := unsigned(data)
	if n > limit {
		r.Fail(fmt.Errorf("%d is too large for a %s", n, want))
		return 0
	}
	return n
}

// expect reads a value of the wanted type, or a null.
func (r *Reader) expect(want Type) (code byte, data []byte) {
	if r.left == 0 {
		return codeNull, nil
	}
	if t := r.Type(); t != want && t != TypeNull {
		r.mismatch(want, t)
		return codeNull, nil
	}
	code = r.code()
	if data = r.data(code); r.err != nil {
		return codeNull, nil
	}
	return code, data
}

func (r *Reader) mismatch(want, found Type) {
	if found == TypeInvalid {
		r.data(r.code()) // names the cause better
	}
	r.Fail(fmt.Errorf("expected %s, found %s", want, found))
}

// code reads the format code that opens the next value.
func (r *Reader) code() byte {
	if r.left == 0 {
		return codeNull
	}
	if r.left > 0 {
		r.left--
	}
	return r.constructor()
}

// constructor reads a format code that does not count as a value of its own.
func (r *Reader) constructor() byte {
	if len(r.buf) == 0 {
		r.Fail(errTruncated)
		return codeNull
	}
	code := r.buf[0]
	r.buf = r.buf[1:]
	return code
}

// data reads what follows a format code, whose high nibble gives the width.
func (r *Reader) data(code byte) []byte {
	switch t := typeOf[code]; {
	case t == TypeInvalid || t == TypeDescribed:
		r.Fail(fmt.Errorf("0x%02x is not a format code", code))
		return nil
	case code < codeUbyte:
		return nil
	case code < codeVbin8:
		return r.take(1 << (code>>4 - codeUbyte>>4))
	}
	return r.take(r.length(code))
}

func (r *Reader) length(code byte) uint64 {
	if code&wide != 0 {
		return unsigned(r.take(4))
	}
	return unsigned(r.take(1))
}

// take is the one place where a length from outside meets the buffer.
func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.buf)) {
		r.Fail(errTruncated)
		return nil
	}
	b := r.buf[:n:n]
	r.buf = r.buf[n:]
	return b
}

func (r *Reader) skip(code byte, depth int) {
	switch {
	case code != codeDescribed:
		r.data(code)
	case depth == MaxDepth:
		r.Fail(errTooDeep)
	default:
		r.skip(r.constructor(), depth+1)
		r.skip(r.constructor(), depth+1)
	}
}

func boolean(code byte, data []byte) bool { return code == codeTrue || unsigned(data) != 0 }

func unsigned(data []byte) uint64 {
	switch len(data) {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.BigEndian.Uint16(data))
	case 4:
		return uint64(binary.BigEndian.Uint32(data))
	case 8:
		return binary.BigEndian.Uint64(data)
	}
	return 0
}

func signed(data []byte) int64 {
	unused := 64 - 8*len(data)
	return int64(unsigned(data)<<unused) >> unused
}
