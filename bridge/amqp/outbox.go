package amqp

import (
	"io"
	"net"
	"sync"
)

// outbox collects the frames of one write. A connection has one only while it
// has something to write.
type outbox struct {
	buf []byte
	// borrowed are the payloads that were too large to be worth copying into buf.
	borrowed      []borrowed
	borrowedBytes int
	// finished are the deliveries whose last frame is here.
	finished []delivery

	pieces, unwritten net.Buffers
}

// borrowed is a payload that belongs before buf[at].
type borrowed struct {
	at      int
	payload []byte
}

var outboxes = sync.Pool{New: func() any { return new(outbox) }}

// full reports whether it is time to write. A nil outbox is an empty one.
func (o *outbox) full() bool { return o != nil && len(o.buf)+o.borrowedBytes >= writeBatch }

// addShared adds bytes that will not change.
func (o *outbox) addShared(payload []byte) {
	if len(payload) < minBorrowed {
		o.buf = append(o.buf, payload...)
		return
	}
	o.borrowed = append(o.borrowed, borrowed{len(o.buf), payload})
	o.borrowedBytes += len(payload)
}

func (o *outbox) writeTo(w io.Writer) error {
	if len(o.borrowed) == 0 {
		_, err := w.Write(o.buf)
		return err
	}
	from := 0
	for _, b := range o.borrowed {
		o.pieces = append(o.pieces, o.buf[from:b.at], b.payload)
		from = b.at
	}
	if from < len(o.buf) {
		o.pieces = append(o.pieces, o.buf[from:])
	}
	o.unwritten = o.pieces // WriteTo uses up its receiver
	_, err := o.unwritten.WriteTo(w)
	return err
}

func (o *outbox) release() {
	clear(o.borrowed)
	clear(o.finished)
	clear(o.pieces)
	*o = outbox{buf: o.buf[:0], borrowed: o.borrowed[:0], finished: o.finished[:0], pieces: o.pieces[:0]}
	outboxes.Put(o)
}
