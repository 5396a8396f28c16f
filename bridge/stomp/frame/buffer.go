package frame

import (
	"io"
	"sync"
)

// A quiet connection reads into a small buffer of its own. A busy one borrows a
// large one, and a frame that outgrows that gets memory that goes with it.
const (
	smallBuffer = 2 << 10
	largeBuffer = 64 << 10
)

var largeBuffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}

// buffer keeps the frame in hand in one piece. Filling may move it, so a parser
// holds offsets into unread, not slices of it.
type buffer struct {
	source io.Reader
	unread []byte // lies in space
	space  []byte
	busy   bool // the last read was too much for the small buffer
	err    error
	small  [smallBuffer]byte
}

// fill reads more. The space at most doubles, and only once it is full.
func (b *buffer) fill() error {
	switch n := len(b.unread); {
	case n < smallBuffer && !b.busy:
		b.moveTo(b.small[:])
	case n < largeBuffer && len(b.space) != largeBuffer:
		b.moveTo(largeBuffers.Get().(*[largeBuffer]byte)[:])
	case n == len(b.space):
		b.moveTo(make([]byte, 2*n))
	default:
		b.moveTo(b.space)
	}
	if b.err != nil {
		return b.err
	}
	var n int
	// Less than a large buffer is read past a frame's end, so that a grown space goes with its frame.
	free := b.space[len(b.unread):]
	n, b.err = b.source.Read(free[:min(len(free), largeBuffer)])
	b.unread = b.space[:len(b.unread)+n]
	b.busy = n >= smallBuffer || len(b.unread) == len(b.space)
	return nil
}

// moveTo puts the unread bytes at the start of space.
func (b *buffer) moveTo(space []byte) {
	if len(space) == len(b.space) && cap(b.unread) == cap(space) {
		return // they are there
	}
	old := b.space
	b.space, b.unread = space, space[:copy(space, b.unread)]
	if len(old) == largeBuffer && len(space) != largeBuffer {
		largeBuffers.Put((*[largeBuffer]byte)(old))
	}
}
