package servicebus_test

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"net"
	"slices"
	"strconv"

	goamqp "github.com/Azure/go-amqp"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/message/codec"
)

// amqpValue is the descriptor of that section.
const amqpValue = 0x77

// peer speaks frames, for the habits of the Java and .NET SDKs that go-amqp lacks.
type peer struct {
	*bench
	nc                  net.Conn
	handles, deliveries uint32
	payload             []byte // of the last frame
}

// peer connects as .NET does, and attaches a link to $cbs.
func (b *bench) peer() *peer {
	b.Helper()
	p := &peer{bench: b, nc: b.pipe()}
	b.Cleanup(func() { p.nc.Close() })
	p.exchange(wire.HeaderSASL)
	equal(b, "the mechanisms", read[wire.SASLMechanisms](p, wire.CodeSASLMechanisms).Mechanisms, []string{"PLAIN", "ANONYMOUS", "MSSBCBS"})
	must(p.nc.Write(wire.AppendFrame(nil, wire.FrameSASL, 0, &wire.SASLInit{Mechanism: "MSSBCBS"})))(b)
	equal(b, "the outcome", read[wire.SASLOutcome](p, wire.CodeSASLOutcome).Code, wire.SASLOK)
	p.exchange(wire.HeaderAMQP)
	p.write(&wire.Open{MaxFrameSize: 1 << 16})
	read[wire.Open](p, wire.CodeOpen)
	p.write(&wire.Begin{IncomingWindow: math.MaxInt32, HandleMax: math.MaxUint16})
	p.attachSender(wire.Target{Terminus: wire.Terminus{Address: "$cbs"}})
	return p
}

func (p *peer) take(n uint32) []byte {
	p.Helper()
	b := make([]byte, n)
	must(io.ReadFull(p.nc, b))(p.bench)
	return b
}

func (p *peer) exchange(header string) {
	p.Helper()
	must(io.WriteString(p.nc, header))(p.bench)
	equal(p.bench, "the header", string(p.take(8)), header)
}

func (p *peer) write(performative wire.Performative, payload ...byte) {
	p.Helper()
	frame := append(wire.AppendFrame(nil, wire.FrameAMQP, 0, performative), payload...)
	wire.SetFrameSize(frame, len(frame))
	must(p.nc.Write(frame))(p.bench)
}

// read returns the next performative, which must be of the kind. It passes over begins and flows.
func read[T any, P interface {
	*T
	wire.Performative
}](p *peer, code wire.Code) *T {
	p.Helper()
	for {
		body := must(wire.ParseBody(p.take(binary.BigEndian.Uint32(p.take(wire.FrameHeaderSize)) - wire.FrameHeaderSize)))(p.bench)
		if body.Code == code || !slices.Contains([]wire.Code{wire.CodeBegin, wire.CodeFlow}, body.Code) {
			equal(p.bench, "the performative", body.Code.String(), code.String())
			performative := new(T)
			p.check(P(performative).Parse(&body.Fields))
			p.payload = body.Payload
			return performative
		}
	}
}

// request sends an attach, and does not wait for the answer.
func (p *peer) request(a wire.Attach) (handle uint32) {
	p.Helper()
	a.Handle, a.Name = p.handles, cmp.Or(a.Name, strconv.Itoa(int(p.handles)))
	p.handles++
	p.write(&a)
	return a.Handle
}

func (p *peer) attachSender(target wire.Target) (handle uint32) {
	p.Helper()
	handle = p.request(wire.Attach{Role: wire.Sender, SndSettleMode: wire.Mixed, Target: &target})
	read[wire.Attach](p, wire.CodeAttach)
	return handle
}

func receiving(address string) wire.Attach {
	return wire.Attach{Role: wire.Receiver, RcvSettleMode: wire.Second, Source: &wire.Source{Terminus: wire.Terminus{Address: address}}}
}

func (p *peer) flow(handle, credit uint32, drain bool) {
	p.Helper()
	p.write(&wire.Flow{IncomingWindow: math.MaxInt32, Handle: wire.Some(handle), LinkCredit: wire.Some(credit), Drain: drain})
}

func (p *peer) attachReceiver(a wire.Attach, credit uint32) {
	p.Helper()
	handle := p.request(a)
	read[wire.Attach](p, wire.CodeAttach)
	p.flow(handle, credit, false)
}

func (p *peer) transfer(t wire.Transfer, payload []byte) {
	p.Helper()
	t.DeliveryID, t.DeliveryTag = wire.Some(p.deliveries), []byte{byte(p.deliveries)}
	p.deliveries++
	p.write(&t, payload...)
}

func (p *peer) answer() wire.State {
	p.Helper()
	return read[wire.Disposition](p, wire.CodeDisposition).State
}

func (p *peer) receive() (*wire.Transfer, *goamqp.Message) {
	p.Helper()
	t, m := read[wire.Transfer](p, wire.CodeTransfer), new(goamqp.Message)
	p.check(m.UnmarshalBinary(p.payload))
	return t, m
}

func (p *peer) control(coordinator uint32, c wire.Control) wire.State {
	p.Helper()
	p.transfer(wire.Transfer{Handle: coordinator}, c.Append(codec.AppendDescriptor(nil, amqpValue)))
	return p.answer()
}
