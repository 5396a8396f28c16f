package amqp_test

import (
	"math"
	"net"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/amqp"
	"jetbus/bridge/amqp/wire"
	"jetbus/internal/brokertest"
	"jetbus/jms/message/codec"
)

// listen serves a broker whose journal is in memory, so that the disk does not
// hide the bridge, and returns a function that opens a session with it.
func listen(b *testing.B) (connect func() *peer) {
	server := amqp.NewServer(brokertest.Node(brokertest.New(b, nil)), zerolog.Nop(), amqp.Extension{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	var serving sync.WaitGroup
	b.Cleanup(serving.Wait)
	b.Cleanup(func() { listener.Close() })
	return func() *peer {
		client, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { client.Close() })
		accepted, err := listener.Accept()
		if err != nil {
			b.Fatal(err)
		}
		serving.Go(func() { server.Serve(b.Context(), accepted) })
		p := &peer{TB: b, nc: client, frameSize: 1 << 20, window: math.MaxInt32}
		return p.open(wire.Open{}).begin()
	}
}

var kibibyte = codec.AppendBinary(codec.AppendDescriptor(nil, 0x75), make([]byte, 1024))

// BenchmarkThrough sends, confirms, receives and accepts 1 KiB messages.
func BenchmarkThrough(b *testing.B) {
	b.Run("1 unconfirmed", func(b *testing.B) { through(b, 1) })
	b.Run("500 unconfirmed", func(b *testing.B) { through(b, 500) })
}

func through(b *testing.B, window uint32) {
	p := listen(b)()
	producer := p.attach(sender("q"))
	p.consume(receiver("q"), math.MaxInt32)
	_ = p.nc.SetDeadline(time.Time{})
	total, in, out := uint32(b.N), make([]byte, 0, 1<<20), []byte(nil)
	var sent, confirmed, received uint32
	b.ReportAllocs()
	b.ResetTimer()
	for confirmed < total || received < total {
		for ; sent < total && sent-min(confirmed, received) < window; sent++ {
			start, t := len(out), wire.Transfer{Handle: producer, DeliveryID: wire.Some(sent)}
			out = append(t.Append(wire.AppendEmptyFrame(out, wire.FrameAMQP, 0)), kibibyte...)
			wire.SetFrameSize(out[start:], len(out)-start)
		}
		in, out = exchange(b, p.nc, in, out), out[:0]
		rest := in
		for f, size, _ := wire.ParseFrame(rest, p.frameSize); size > 0; f, size, _ = wire.ParseFrame(rest, p.frameSize) {
			var d wire.Disposition
			body, _ := wire.ParseBody(f.Body)
			switch rest = rest[size:]; body.Code {
			case wire.CodeTransfer: // accepted one by one, as most clients do
				d = wire.Disposition{Role: wire.Receiver, First: received, Last: received, Settled: true, State: wire.State{Code: wire.CodeAccepted}}
				start := len(out)
				out = d.Append(wire.AppendEmptyFrame(out, wire.FrameAMQP, 0))
				wire.SetFrameSize(out[start:], len(out)-start)
				received++
			case wire.CodeDisposition:
				if err := d.Parse(&body.Fields); err != nil || d.State.Code != wire.CodeAccepted {
					b.Fatalf("a send was answered with %v, error %v", d.State.Error, err)
				}
				confirmed = d.Last + 1
			}
		}
		in = slices.Delete(in, 0, len(in)-len(rest))
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "msgs/s")
}

// exchange writes out, and appends one read to in.
func exchange(b *testing.B, nc net.Conn, in, out []byte) []byte {
	var n int
	var err error
	if len(out) > 0 {
		_, err = nc.Write(out)
	}
	if err == nil {
		n, err = nc.Read(in[len(in):cap(in)])
	}
	if err != nil {
		b.Fatal(err)
	}
	return in[:len(in)+n]
}

// BenchmarkIdleConnection reports what a connection with a session and a
// consumer holds. That includes the client's socket, and no kernel buffer.
// Run it with a count, such as -benchtime 5000x: each takes two descriptors.
func BenchmarkIdleConnection(b *testing.B) {
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	connect, before := listen(b), inUse()
	for b.Loop() {
		connect().consume(receiver("q"), 1000)
	}
	b.ReportMetric((inUse()-before)/float64(b.N), "B/conn")
}
