package move

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"jetbus/jms/message/codec"
)

const (
	frameHeaderSize = 8
	// maxFrameSize is far above what go-amqp asks a broker to keep to.
	maxFrameSize = 16 << 20
	transferCode = 0x14
	dataCode     = 0x75
)

// verbatim is a connection on which go-amqp carries messages without looking into them.
//
// It would decode each one and encode it again, which fails for a char, and
// changes symbols, arrays, nulls and the order of maps. So the payload of each
// transfer frame is shown to it as a data section, and from the one data section
// that it sends, only the content goes out.
type verbatim struct {
	net.Conn
	in *bufio.Reader
	// frame is the last that was read, and unread the rest of it.
	frame, unread []byte
	// transfers counts the frames of messages that have come, so that a large one is not taken for silence.
	transfers atomic.Uint64
	// unsent is how much of a message is still to be written.
	unsent int
}

func newVerbatim(conn net.Conn) *verbatim {
	return &verbatim{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10)}
}

func (v *verbatim) Read(p []byte) (int, error) {
	if len(v.unread) == 0 {
		if err := v.readFrame(); err != nil {
			return 0, err
		}
		v.unread = v.frame
	}
	n := copy(p, v.unread)
	v.unread = v.unread[n:]
	return n, nil
}

func (v *verbatim) readFrame() error {
	header, err := v.in.Peek(frameHeaderSize)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header)
	if bytes.HasPrefix(header, []byte("AMQP")) {
		size = frameHeaderSize // a protocol header
	} else if size < frameHeaderSize || size > maxFrameSize {
		return fmt.Errorf("it sends %q, which begins no AMQP frame", header)
	}
	v.frame = slices.Grow(v.frame[:0], int(size))[:size]
	if _, err := io.ReadFull(v.in, v.frame); err != nil {
		return err
	}
	if payload := payloadOf(v.frame); len(payload) > 0 {
		v.transfers.Add(1)
		section := codec.BeginBinary(codec.AppendDescriptor(nil, dataCode), len(payload))
		v.frame = resized(slices.Insert(v.frame, len(v.frame)-len(payload), section...))
	}
	return nil
}

// Write relies on go-amqp's writing one frame in each call.
func (v *verbatim) Write(frame []byte) (int, error) {
	out, payload := frame, payloadOf(frame)
	if len(payload) > 0 && v.unsent == 0 {
		var content []byte
		v.unsent, content = openData(payload)
		out, payload = resized(slices.Concat(frame[:len(frame)-len(payload)], content)), content
	}
	v.unsent -= len(payload)
	if _, err := v.Conn.Write(out); err != nil {
		return 0, err
	}
	return len(frame), nil
}

// openData returns the size of the data section that begins the payload, and as much of its content as is there.
func openData(payload []byte) (size int, content []byte) {
	const vbin8 = 0xa0
	r := codec.NewReader(payload)
	r.Descriptor()
	value := r.Rest()
	if value[0] == vbin8 {
		return int(value[1]), value[2:]
	}
	return int(binary.BigEndian.Uint32(value[1:])), value[5:]
}

// payloadOf returns what follows the performative of a transfer frame, and nothing for any other.
func payloadOf(frame []byte) []byte {
	if len(frame) <= frameHeaderSize || frame[5] != 0 || int(frame[4])*4 > len(frame) {
		return nil
	}
	r := codec.NewReader(frame[int(frame[4])*4:])
	if code, name := r.Descriptor(); code != transferCode && string(name) != "amqp:transfer:list" {
		return nil
	}
	if r.Raw(); r.Err() != nil {
		return nil
	}
	return r.Rest()
}

func resized(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)))
	return frame
}
