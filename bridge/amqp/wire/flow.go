package wire

import "jetbus/jms/message/codec"

// Flow updates a session's windows and, if it has a handle, a link's credit.
type Flow struct {
	NextIncomingID Optional
	IncomingWindow uint32
	NextOutgoingID uint32
	OutgoingWindow uint32
	Handle         Optional
	DeliveryCount  Optional
	LinkCredit     Optional
	Available      Optional
	Drain          bool
	Echo           bool
	Properties     Map
}

// Parse reads the fields.
func (w *Flow) Parse(f *codec.Reader) error {
	w.NextIncomingID = readOptional(f)
	w.IncomingWindow = mandatory(f, "incoming-window").Uint()
	w.NextOutgoingID = mandatory(f, "next-outgoing-id").Uint()
	w.OutgoingWindow = mandatory(f, "outgoing-window").Uint()
	w.Handle = readOptional(f)
	w.DeliveryCount = readOptional(f)
	w.LinkCredit = readOptional(f)
	w.Available = readOptional(f)
	w.Drain = f.Bool()
	w.Echo = f.Bool()
	w.Properties = readMap(f)
	return failure(CodeFlow, f)
}

// Append writes the performative.
func (w *Flow) Append(b []byte) []byte {
	b, start := begin(b, CodeFlow)
	b = w.NextIncomingID.append(b)
	b = codec.AppendUint(b, w.IncomingWindow)
	b = codec.AppendUint(b, w.NextOutgoingID)
	b = codec.AppendUint(b, w.OutgoingWindow)
	b = w.Handle.append(b)
	b = w.DeliveryCount.append(b)
	b = w.LinkCredit.append(b)
	b = w.Available.append(b)
	b = codec.AppendBool(b, w.Drain)
	b = codec.AppendBool(b, w.Echo)
	b = w.Properties.append(b)
	return codec.End(b, start, 11)
}
