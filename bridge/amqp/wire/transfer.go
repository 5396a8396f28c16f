package wire

import "jetbus/jms/message/codec"

// Transfer carries a message, or a part of one, in its frame's payload.
type Transfer struct {
	Handle     uint32
	DeliveryID Optional
	// DeliveryTag aliases the frame.
	DeliveryTag   []byte
	MessageFormat Optional
	Settled       bool
	More          bool
	State         State
	Resume        bool
	Aborted       bool
}

// Parse reads the fields.
func (t *Transfer) Parse(f *codec.Reader) error {
	t.Handle = mandatory(f, "handle").Uint()
	t.DeliveryID = readOptional(f)
	t.DeliveryTag = f.Binary()
	t.MessageFormat = readOptional(f)
	t.Settled = f.Bool()
	t.More = f.Bool()
	if !f.More() { // where most senders stop
		t.State, t.Resume, t.Aborted = State{}, false, false
		return failure(CodeTransfer, f)
	}
	f.Ubyte() // rcv-settle-mode
	t.State.read(f)
	t.Resume = f.Bool()
	t.Aborted = f.Bool()
	return failure(CodeTransfer, f)
}

// Append writes the performative. Its size does not depend on More.
func (t *Transfer) Append(b []byte) []byte {
	b, start := begin(b, CodeTransfer)
	b = codec.AppendUint(b, t.Handle)
	b = t.DeliveryID.append(b)
	b = appendBinaryOrNull(b, t.DeliveryTag)
	b = t.MessageFormat.append(b)
	b = codec.AppendBool(b, t.Settled)
	b = codec.AppendBool(b, t.More)
	b = codec.AppendNull(b) // rcv-settle-mode
	b = t.State.append(b)
	b = codec.AppendBool(b, t.Resume)
	b = codec.AppendBool(b, t.Aborted)
	b = codec.AppendBool(b, false) // batchable
	return codec.End(b, start, 11)
}
