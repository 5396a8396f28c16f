package amqp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/amqp"
	"jetbus/bridge/amqp/wire"
	"jetbus/internal/brokertest"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

// bench is a real broker and its AMQP bridge, on a fake clock.
type bench struct {
	*testing.T
	broker *broker.Broker
	ctx    context.Context
	cancel context.CancelFunc
}

func script(t *testing.T, run func(*bench), configure ...func(*broker.Config)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(context.Background())
		t.Cleanup(cancel)
		run(&bench{t, brokertest.New(t, append(configure, nil)[0]), ctx, cancel})
	})
}

// peer is a scripted client, for what a real one cannot be made to do. Its
// pipe has no buffer, so the broker's writer waits until the script reads.
type peer struct {
	testing.TB
	nc     net.Conn
	served chan struct{}
	unread []byte

	frameSize uint32 // which the broker must keep to
	channel   uint16
	// window is announced in each flow.
	window                 uint32
	framesIn, framesOut    uint32
	nextHandle, deliveryID uint32
	payload                []byte // of the last frame
}

func (b *bench) dial() *peer {
	client, server := net.Pipe()
	p := &peer{TB: b.T, nc: client, served: make(chan struct{}), frameSize: 1 << 20, window: math.MaxInt32}
	go func() {
		defer close(p.served)
		amqp.NewServer(brokertest.Node(b.broker), zerolog.Nop(), amqp.Extension{}).Serve(b.ctx, server)
	}()
	b.Cleanup(p.hangUp)
	return p
}

// connect returns a peer with a session.
func (b *bench) connect() *peer { return b.dial().open(wire.Open{}).begin() }

func (p *peer) hangUp() {
	p.nc.Close()
	<-p.served
}

func (p *peer) open(o wire.Open) *peer {
	p.Helper()
	o.MaxFrameSize, o.ChannelMax = p.frameSize, math.MaxUint16
	p.write([]byte(wire.HeaderAMQP), frame(&o))
	p.expectHeader(wire.HeaderAMQP)
	expect[wire.Open](p)
	return p
}

func (p *peer) begin() *peer {
	p.Helper()
	p.framesIn, p.framesOut = 0, 0
	p.send(&wire.Begin{IncomingWindow: p.window, HandleMax: math.MaxUint32})
	expect[wire.Begin](p)
	return p
}

func frame(p wire.Performative, payload ...byte) []byte {
	b := append(wire.AppendFrame(nil, wire.FrameAMQP, 0, p), payload...)
	wire.SetFrameSize(b, len(b))
	return b
}

func saslFrame(p wire.Performative) []byte { return wire.AppendFrame(nil, wire.FrameSASL, 0, p) }

func (p *peer) write(parts ...[]byte) {
	p.Helper()
	_ = p.nc.SetWriteDeadline(time.Now().Add(time.Second))
	if _, err := p.nc.Write(slices.Concat(parts...)); err != nil {
		p.Fatalf("write: %v", err)
	}
}

func (p *peer) send(performative wire.Performative, payload ...byte) {
	p.Helper()
	b := frame(performative, payload...)
	b[6], b[7] = byte(p.channel>>8), byte(p.channel)
	if _, ok := performative.(*wire.Transfer); ok {
		p.framesOut++
	}
	p.write(b)
}

func (p *peer) fill(patience time.Duration) error {
	_ = p.nc.SetReadDeadline(time.Now().Add(patience))
	p.unread = slices.Grow(p.unread, 4096)
	n, err := p.nc.Read(p.unread[len(p.unread):cap(p.unread)])
	p.unread = p.unread[:len(p.unread)+n]
	return err
}

func (p *peer) expectHeader(want string) {
	p.Helper()
	if err := p.fill(time.Second); err != nil || !bytes.HasPrefix(p.unread, []byte(want)) {
		p.Fatalf("got %q, error %v; want the header %q", p.unread, err, want)
	}
	p.unread = p.unread[len(want):]
}

func (p *peer) readFrame() wire.Frame {
	p.Helper()
	for {
		f, size, err := wire.ParseFrame(p.unread, p.frameSize)
		if size > 0 {
			p.unread = p.unread[size:]
			return f
		}
		if err == nil {
			err = p.fill(time.Hour)
		}
		if err != nil {
			p.Fatalf("waiting for a frame: %v", err)
		}
	}
}

// peek returns the kind of the next frame.
func (p *peer) peek() wire.Code {
	p.Helper()
	f := p.readFrame()
	whole := append(wire.AppendEmptyFrame(nil, f.Type, f.Channel), f.Body...)
	wire.SetFrameSize(whole, len(whole))
	p.unread = append(whole, p.unread...)
	body, _ := wire.ParseBody(f.Body)
	return body.Code
}

// expect reads the next frame, which must be a T.
func expect[T any, P interface {
	*T
	wire.Performative
}](p *peer) P {
	p.Helper()
	performative := P(new(T))
	want, _ := wire.ParseBody(performative.Append(nil))
	f := p.readFrame()
	body, err := wire.ParseBody(f.Body)
	if err == nil && body.Code == want.Code {
		err = performative.Parse(&body.Fields)
	}
	if err != nil || body.Code != want.Code {
		p.Fatalf("got %s %q, error %v; want %s", body.Code, f.Body[:min(200, len(f.Body))], err, want.Code)
	}
	if p.payload = body.Payload; body.Code == wire.CodeTransfer {
		p.framesIn++
	}
	return performative
}

func (p *peer) expectSilence() {
	p.Helper()
	if err := p.fill(time.Second); len(p.unread) > 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
		p.Fatalf("got %q, error %v; want silence", p.unread[:min(200, len(p.unread))], err)
	}
}

func (p *peer) expectEOF() {
	p.Helper()
	if err := p.fill(time.Minute); len(p.unread) > 0 || !errors.Is(err, io.EOF) {
		p.Fatalf("got %q, error %v; want the end", p.unread, err)
	}
}

func (p *peer) expectClose(condition wire.Condition, text string) {
	p.Helper()
	p.wantError(expect[wire.Close](p).Error, condition, text)
	p.expectEOF()
}

func (p *peer) expectDetach(condition wire.Condition, text string) {
	p.Helper()
	d := expect[wire.Detach](p)
	p.wantError(d.Error, condition, text)
	equal(p, "closed", d.Closed, true)
}

func (p *peer) expectRefusal(condition wire.Condition, text string) {
	p.Helper()
	if a := expect[wire.Attach](p); a.Source != nil || a.Target != nil {
		p.Fatalf("got %+v, want no termini", a)
	}
	p.expectDetach(condition, text)
}

func (p *peer) expectSettled(first, last uint32, outcome wire.Code) *wire.Disposition {
	p.Helper()
	d := expect[wire.Disposition](p)
	if d.First != first || d.Last != last || !d.Settled || d.State.Code != outcome {
		p.Fatalf("got %+v (%v), want %d to %d settled as %s", d, d.State.Error, first, last, outcome)
	}
	return d
}

func (p *peer) expectRejected(id uint32, condition wire.Condition, text string) {
	p.Helper()
	p.wantError(p.expectSettled(id, id, wire.CodeRejected).State.Error, condition, text)
}

func (p *peer) wantError(e *wire.Error, condition wire.Condition, text string) {
	p.Helper()
	if e == nil || e.Condition != condition || !strings.Contains(e.Description, text) {
		p.Fatalf("got error %v, want %s with %q", e, condition, text)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func sender(address string) *wire.Attach {
	return &wire.Attach{Role: wire.Sender, InitialDeliveryCount: wire.Some(0), Target: &wire.Target{Terminus: wire.Terminus{Address: address}}}
}

func receiver(address string) *wire.Attach {
	return &wire.Attach{Role: wire.Receiver, Source: &wire.Source{Terminus: wire.Terminus{Address: address}}}
}

// ask sends an attach under a new handle.
func (p *peer) ask(a *wire.Attach) (handle uint32) {
	p.Helper()
	a.Handle = p.nextHandle
	p.nextHandle++
	if a.Name == "" {
		a.Name = fmt.Sprint("link-", a.Handle)
	}
	p.send(a)
	return a.Handle
}

func (p *peer) attach(a *wire.Attach) (handle uint32) {
	p.Helper()
	handle = p.ask(a)
	if reply := expect[wire.Attach](p); reply.Source == nil && reply.Target == nil {
		p.Fatalf("refused: %v", expect[wire.Detach](p).Error)
	}
	if a.Role == wire.Sender {
		expect[wire.Flow](p)
	}
	return handle
}

// flow sends f with the session's state filled in.
func (p *peer) flow(f wire.Flow) {
	p.Helper()
	f.NextIncomingID, f.IncomingWindow, f.NextOutgoingID = wire.Some(p.framesIn), p.window, p.framesOut
	p.send(&f)
}

func credit(handle, seen, more uint32) wire.Flow {
	return wire.Flow{Handle: wire.Some(handle), DeliveryCount: wire.Some(seen), LinkCredit: wire.Some(more)}
}

// consume attaches a receiver and gives it credit.
func (p *peer) consume(a *wire.Attach, more uint32) (handle uint32) {
	p.Helper()
	handle = p.attach(a)
	p.flow(credit(handle, 0, more))
	return handle
}

// transfer returns the first frame of a new delivery.
func (p *peer) transfer(handle uint32) *wire.Transfer {
	p.deliveryID++
	return &wire.Transfer{Handle: handle, DeliveryID: wire.Some(p.deliveryID - 1), DeliveryTag: []byte("tag")}
}

func (p *peer) settle(first, last uint32, outcome wire.Code) {
	p.Helper()
	p.send(&wire.Disposition{Role: wire.Receiver, First: first, Last: last, Settled: true, State: wire.State{Code: outcome}})
}

// text encodes a message whose body is a string.
func text(body string) []byte { return codec.AppendString(codec.AppendDescriptor(nil, 0x77), body) }

// received is a whole delivery.
type received struct {
	*wire.Transfer
	count uint32 // the header's delivery-count
	rest  []byte // what follows the header
}

func (p *peer) receive() received {
	p.Helper()
	first := expect[wire.Transfer](p)
	payload := slices.Clone(p.payload)
	for t := first; t.More; payload = append(payload, p.payload...) {
		t = expect[wire.Transfer](p)
	}
	r := codec.NewReader(payload)
	header := r.Value().(codec.Described).Value.([]any)
	return received{first, header[4].(uint32), r.Rest()}
}

func (p *peer) expectText(body string, count uint32) received {
	p.Helper()
	d := p.receive()
	if !bytes.Equal(d.rest, text(body)) || d.count != count {
		p.Fatalf("got %.40q with count %d, want %.40q with count %d", d.rest, d.count, body, count)
	}
	return d
}

// put stores messages, over a connection of its own.
func (b *bench) put(address string, bodies ...string) {
	b.Helper()
	p := b.connect()
	handle := p.attach(sender(address))
	for _, body := range bodies {
		t := p.transfer(handle)
		for rest := text(body); len(rest) > 0; {
			n := min(len(rest), 100_000)
			t.More = n < len(rest)
			p.send(t, rest[:n]...)
			rest = rest[n:]
		}
		p.expectSettled(t.DeliveryID.Value, t.DeliveryID.Value, wire.CodeAccepted)
	}
	p.hangUp()
}

// wantQueue empties a queue, which must have just these messages to give.
func (b *bench) wantQueue(address string, bodies ...string) {
	b.Helper()
	synctest.Wait()
	p := b.connect()
	a := receiver(address)
	a.SndSettleMode = wire.Settled
	p.consume(a, 1000)
	for _, body := range bodies {
		if got := p.receive().rest; !bytes.HasSuffix(got, text(body)) {
			b.Fatalf("got %.80q, want %.40q", got, body)
		}
	}
	p.expectSilence()
	p.hangUp()
}
