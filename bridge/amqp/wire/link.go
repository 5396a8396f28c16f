package wire

import "jetbus/jms/message/codec"

// Role is the end of a link that a frame speaks for.
type Role bool

// The roles.
const (
	Sender   Role = false
	Receiver Role = true
)

// SenderSettleMode says whether deliveries leave already settled.
type SenderSettleMode uint8

// The sender's modes.
const (
	Unsettled SenderSettleMode = iota
	Settled
	Mixed
)

// ReceiverSettleMode says whether the receiver settles before the sender or after.
type ReceiverSettleMode uint8

// The receiver's modes.
const (
	First ReceiverSettleMode = iota
	Second
)

// Attach attaches a link to a session.
type Attach struct {
	Name          string
	Handle        uint32
	Role          Role
	SndSettleMode SenderSettleMode
	RcvSettleMode ReceiverSettleMode
	Source        *Source
	Target        *Target
	// Unsettled lists the deliveries of a link that is being resumed.
	Unsettled            Map
	IncompleteUnsettled  bool
	InitialDeliveryCount Optional
	// MaxMessageSize is zero for no limit.
	MaxMessageSize      uint64
	OfferedCapabilities []string
	DesiredCapabilities []string
	Properties          Map
}

// Parse reads the fields.
func (a *Attach) Parse(f *codec.Reader) error {
	a.Name = mandatory(f, "name").Text()
	a.Handle = mandatory(f, "handle").Uint()
	a.Role = Role(mandatory(f, "role").Bool())
	a.SndSettleMode = SenderSettleMode(readChoice(f, "snd-settle-mode", uint8(Mixed), uint8(Mixed)))
	a.RcvSettleMode = ReceiverSettleMode(readChoice(f, "rcv-settle-mode", uint8(First), uint8(Second)))
	a.Source = readSource(f)
	a.Target = readTarget(f)
	a.Unsettled = readMap(f)
	a.IncompleteUnsettled = f.Bool()
	a.InitialDeliveryCount = readOptional(f)
	a.MaxMessageSize = f.Ulong()
	a.OfferedCapabilities = f.Symbols()
	a.DesiredCapabilities = f.Symbols()
	a.Properties = readMap(f)
	return failure(CodeAttach, f)
}

// Append writes the performative.
func (a *Attach) Append(b []byte) []byte {
	b, start := begin(b, CodeAttach)
	b = codec.AppendString(b, a.Name)
	b = codec.AppendUint(b, a.Handle)
	b = codec.AppendBool(b, bool(a.Role))
	b = codec.AppendUbyte(b, uint8(a.SndSettleMode))
	b = codec.AppendUbyte(b, uint8(a.RcvSettleMode))
	b = a.Source.append(b)
	b = a.Target.append(b)
	b = a.Unsettled.append(b)
	b = codec.AppendBool(b, a.IncompleteUnsettled)
	b = a.InitialDeliveryCount.append(b)
	if a.MaxMessageSize == 0 {
		b = codec.AppendNull(b)
	} else {
		b = codec.AppendUlong(b, a.MaxMessageSize)
	}
	b = codec.AppendSymbols(b, a.OfferedCapabilities)
	b = codec.AppendSymbols(b, a.DesiredCapabilities)
	b = a.Properties.append(b)
	return codec.End(b, start, 14)
}

// Detach detaches a link from its session.
type Detach struct {
	Handle uint32
	Closed bool
	Error  *Error
}

// Parse reads the fields.
func (d *Detach) Parse(f *codec.Reader) error {
	d.Handle = mandatory(f, "handle").Uint()
	d.Closed = f.Bool()
	d.Error = readError(f)
	return failure(CodeDetach, f)
}

// Append writes the performative.
func (d *Detach) Append(b []byte) []byte {
	b, start := begin(b, CodeDetach)
	b = codec.AppendUint(b, d.Handle)
	b = codec.AppendBool(b, d.Closed)
	b = d.Error.append(b)
	return codec.End(b, start, 3)
}
