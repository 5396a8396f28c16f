package wire

import "jetbus/jms/message/codec"

// Disposition tells the state of the deliveries from First to Last.
type Disposition struct {
	Role        Role
	First, Last uint32
	Settled     bool
	State       State
}

// Parse reads the fields.
func (d *Disposition) Parse(f *codec.Reader) error {
	d.Role = Role(mandatory(f, "role").Bool())
	d.First = mandatory(f, "first").Uint()
	d.Last = readOptional(f).Or(d.First)
	d.Settled = f.Bool()
	d.State.read(f)
	return failure(CodeDisposition, f)
}

// Append writes the performative.
func (d *Disposition) Append(b []byte) []byte {
	b, start := begin(b, CodeDisposition)
	b = codec.AppendBool(b, bool(d.Role))
	b = codec.AppendUint(b, d.First)
	b = Optional{d.Last, d.Last != d.First}.append(b)
	b = codec.AppendBool(b, d.Settled)
	b = d.State.append(b)
	b = codec.AppendBool(b, false) // batchable
	return codec.End(b, start, 6)
}
