package wire

import (
	"math"

	"jetbus/jms/message/codec"
)

// Open opens a connection.
type Open struct {
	ContainerID  string
	Hostname     string
	MaxFrameSize uint32
	ChannelMax   uint16
	// IdleTimeout is in milliseconds; zero asks for no heartbeats.
	IdleTimeout         uint32
	OfferedCapabilities []string
	DesiredCapabilities []string
	Properties          Map
}

// Parse reads the fields.
func (o *Open) Parse(f *codec.Reader) error {
	o.ContainerID = mandatory(f, "container-id").Text()
	o.Hostname = f.Text()
	o.MaxFrameSize = readOptional(f).Or(math.MaxUint32)
	if o.ChannelMax = math.MaxUint16; !f.Null() {
		o.ChannelMax = f.Ushort()
	}
	o.IdleTimeout = f.Uint()
	f.Raw() // outgoing-locales
	f.Raw() // incoming-locales
	o.OfferedCapabilities = f.Symbols()
	o.DesiredCapabilities = f.Symbols()
	o.Properties = readMap(f)
	return failure(CodeOpen, f)
}

// Append writes every field, as all performatives here do unless they say
// otherwise: some clients index the list without looking at its length.
func (o *Open) Append(b []byte) []byte {
	b, start := begin(b, CodeOpen)
	b = codec.AppendString(b, o.ContainerID)
	b = appendStringOrNull(b, o.Hostname)
	b = codec.AppendUint(b, o.MaxFrameSize)
	b = codec.AppendUshort(b, o.ChannelMax)
	b = appendUintOrNull(b, o.IdleTimeout)
	b = codec.AppendNull(b) // outgoing-locales
	b = codec.AppendNull(b) // incoming-locales
	b = codec.AppendSymbols(b, o.OfferedCapabilities)
	b = codec.AppendSymbols(b, o.DesiredCapabilities)
	b = o.Properties.append(b)
	return codec.End(b, start, 10)
}

// Close closes a connection.
type Close struct{ Error *Error }

// Parse reads the fields.
func (c *Close) Parse(f *codec.Reader) error {
	c.Error = readError(f)
	return failure(CodeClose, f)
}

// Append writes the performative.
func (c *Close) Append(b []byte) []byte {
	b, start := begin(b, CodeClose)
	return codec.End(c.Error.append(b), start, 1)
}
