package wire

import (
	"math"

	"jetbus/jms/message/codec"
)

// Begin begins a session.
type Begin struct {
	// RemoteChannel is set in an answer, to the channel of the begin that it answers.
	RemoteChannel       Optional
	NextOutgoingID      uint32
	IncomingWindow      uint32
	OutgoingWindow      uint32
	HandleMax           uint32
	OfferedCapabilities []string
	DesiredCapabilities []string
	Properties          Map
}

// Parse reads the fields.
func (s *Begin) Parse(f *codec.Reader) error {
	if s.RemoteChannel = (Optional{}); !f.Null() {
		s.RemoteChannel = Some(uint32(f.Ushort()))
	}
	s.NextOutgoingID = mandatory(f, "next-outgoing-id").Uint()
	s.IncomingWindow = mandatory(f, "incoming-window").Uint()
	s.OutgoingWindow = mandatory(f, "outgoing-window").Uint()
	s.HandleMax = readOptional(f).Or(math.MaxUint32)
	s.OfferedCapabilities = f.Symbols()
	s.DesiredCapabilities = f.Symbols()
	s.Properties = readMap(f)
	return failure(CodeBegin, f)
}

// Append writes the performative.
func (s *Begin) Append(b []byte) []byte {
	b, start := begin(b, CodeBegin)
	if s.RemoteChannel.Set {
		b = codec.AppendUshort(b, uint16(s.RemoteChannel.Value))
	} else {
		b = codec.AppendNull(b)
	}
	b = codec.AppendUint(b, s.NextOutgoingID)
	b = codec.AppendUint(b, s.IncomingWindow)
	b = codec.AppendUint(b, s.OutgoingWindow)
	b = codec.AppendUint(b, s.HandleMax)
	b = codec.AppendSymbols(b, s.OfferedCapabilities)
	b = codec.AppendSymbols(b, s.DesiredCapabilities)
	b = s.Properties.append(b)
	return codec.End(b, start, 8)
}

// End ends a session.
type End struct{ Error *Error }

// Parse reads the fields.
func (e *End) Parse(f *codec.Reader) error {
	e.Error = readError(f)
	return failure(CodeEnd, f)
}

// Append writes the performative.
func (e *End) Append(b []byte) []byte {
	b, start := begin(b, CodeEnd)
	return codec.End(e.Error.append(b), start, 1)
}
