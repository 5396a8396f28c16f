// Package wire reads and writes the frames of AMQP 1.0: parts 2, 3 and 5 of the
// specification, whose names it keeps. It holds no state and does no I/O.
//
// Each performative has Parse, which takes the fields of a [Body], and Append.
// What Parse returns is a copy, unless the field says that it aliases the frame.
package wire

import (
	"encoding/binary"

	"jetbus/jms/message/codec"
)

// The protocol headers, one of which opens each layer of a connection.
const (
	HeaderAMQP = "AMQP\x00\x01\x00\x00"
	HeaderSASL = "AMQP\x03\x01\x00\x00"
)

const (
	// FrameHeaderSize is the size of an empty frame.
	FrameHeaderSize = 8
	// MinMaxFrameSize is the frame size that every peer must accept.
	MinMaxFrameSize = 512
)

// FrameType is the layer that a frame belongs to.
type FrameType uint8

// The frame types.
const (
	FrameAMQP FrameType = iota
	FrameSASL
)

// Frame is a frame whose body is not yet decoded.
type Frame struct {
	Type    FrameType
	Channel uint16
	// Body aliases the input. It is empty in a heartbeat.
	Body []byte
}

// ParseFrame reads the frame that b starts with and returns its size, which is
// zero while b holds only a part of it. A bad header fails without that wait.
func ParseFrame(b []byte, maxSize uint32) (f Frame, size int, err error) {
	if len(b) < FrameHeaderSize {
		return Frame{}, 0, nil
	}
	claimed, offset, kind := binary.BigEndian.Uint32(b), 4*uint32(b[4]), FrameType(b[5])
	switch {
	case claimed > maxSize:
		err = Errorf(FramingError, "a frame of %d bytes is over the limit of %d", claimed, maxSize)
	case claimed < FrameHeaderSize:
		err = Errorf(FramingError, "a frame of %d bytes is smaller than its own header", claimed)
	case offset < FrameHeaderSize || offset > claimed:
		err = Errorf(FramingError, "a frame of %d bytes has a data offset of %d bytes", claimed, offset)
	case kind > FrameSASL:
		err = Errorf(FramingError, "frame type %d is unknown", kind)
	case int(claimed) <= len(b):
		return Frame{kind, binary.BigEndian.Uint16(b[6:]), b[offset:claimed]}, int(claimed), nil
	}
	return Frame{}, 0, err
}

// Body is the body of a frame, split into its parts. They alias the input.
type Body struct {
	Code    Code
	Fields  codec.Reader
	Payload []byte
}

// ParseBody finds which performative a frame carries.
func ParseBody(b []byte) (Body, error) {
	r := codec.NewReader(b)
	code, fields := enter(&r)
	if err := r.Err(); err != nil {
		return Body{}, Errorf(DecodeError, "cannot decode a frame: %v", err)
	}
	return Body{code, fields, r.Rest()}, nil
}

// Performative is what a frame carries before its payload.
type Performative interface {
	Parse(fields *codec.Reader) error
	Append(b []byte) []byte
}

// AppendFrame appends a frame that has no payload.
func AppendFrame(b []byte, kind FrameType, channel uint16, p Performative) []byte {
	start := len(b)
	b = p.Append(AppendEmptyFrame(b, kind, channel))
	SetFrameSize(b[start:], len(b)-start)
	return b
}

// AppendEmptyFrame appends a heartbeat. It is also the header of any other
// frame, once [SetFrameSize] has counted the body in.
func AppendEmptyFrame(b []byte, kind FrameType, channel uint16) []byte {
	return append(b, 0, 0, 0, FrameHeaderSize, FrameHeaderSize/4, byte(kind), byte(channel>>8), byte(channel))
}

// SetFrameSize sets the size, header included, of the frame that b starts with.
func SetFrameSize(b []byte, size int) { binary.BigEndian.PutUint32(b, uint32(size)) }
