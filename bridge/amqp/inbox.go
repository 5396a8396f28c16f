package amqp

import (
	"io"
	"math/bits"
	"sync"

	"jetbus/bridge/amqp/wire"
)

// inbox holds what was read from the peer and not yet handled. A reader keeps
// its buffer while it waits, so the size follows the bytes that recent reads
// brought, and never the length that a frame claims.
type inbox struct {
	buf        *[]byte
	start, end int
	// expected is how much the next read may bring.
	expected int
}

// readBuffers has a pool for each power of two.
var readBuffers [32]sync.Pool

func (in *inbox) unread() []byte {
	if in.buf == nil {
		return nil
	}
	return (*in.buf)[in.start:in.end]
}

func (in *inbox) consume(n int) { in.start += n }

// next takes a frame, if a whole one is there. It is valid until the next fill.
func (in *inbox) next(maxSize uint32) (f wire.Frame, ok bool, err error) {
	f, size, err := wire.ParseFrame(in.unread(), maxSize)
	in.consume(size)
	return f, size > 0, err
}

// fill reads once. Less than a whole frame may be unread.
func (in *inbox) fill(r io.Reader) error {
	in.resize(min(max(len(in.unread())+2*in.expected, minReadBuffer, len(in.unread())+1), maxReadBuffer))
	n, err := r.Read((*in.buf)[in.end:])
	in.end += n
	if n <= wire.FrameHeaderSize {
		in.expected = 0 // a heartbeat: the peer has gone idle
	} else {
		in.expected = max(n, in.expected*3/4)
	}
	if n > 0 {
		return nil // an error will come again
	}
	return err
}

// resize moves the unread bytes to the front of a buffer of at least size.
func (in *inbox) resize(size int) {
	class := bits.Len(uint(size - 1))
	buf := in.buf
	if buf == nil || len(*buf) != 1<<class {
		if buf, _ = readBuffers[class].Get().(*[]byte); buf == nil {
			buf = new(make([]byte, 1<<class))
		}
	}
	n := copy(*buf, in.unread())
	if buf != in.buf {
		in.release()
	}
	in.buf, in.start, in.end = buf, 0, n
}

func (in *inbox) release() {
	if in.buf != nil {
		readBuffers[bits.Len(uint(len(*in.buf)-1))].Put(in.buf)
		in.buf = nil
	}
}
