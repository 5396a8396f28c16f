package durable

import (
	"encoding/binary"
	"errors"
)

var errCutShort = errors.New("an item is cut short")

// decoder reads numbers and byte strings. It remembers its first failure, and
// yields zeros after it.
type decoder struct {
	buf []byte
	err error
}

func (d *decoder) more() bool { return len(d.buf) > 0 }

func (d *decoder) fail(err error) {
	if d.err == nil {
		*d = decoder{err: err}
	}
}

func (d *decoder) number() uint64 {
	n, width := binary.Uvarint(d.buf)
	if width <= 0 {
		d.fail(errCutShort)
		return 0
	}
	d.buf = d.buf[width:]
	return n
}

// count reads the number of things that follow, each of at least one byte.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.buf)) {
		d.fail(errCutShort)
		return 0
	}
	return int(n)
}

func (d *decoder) bytes() []byte {
	n := d.count()
	data := d.buf[:n:n]
	d.buf = d.buf[n:]
	return data
}
