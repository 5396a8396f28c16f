package amqp_test

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"testing/synctest"

	"jetbus/bridge/amqp/wire"
	"jetbus/internal/fuzztest"
	"jetbus/jms/message/codec"
)

// FuzzConnection feeds a connection any bytes. The broker must answer in whole
// frames, let go of the connection in the end, and still serve the next client.
func FuzzConnection(f *testing.F) {
	consumer := receiver("q")
	consumer.Name, consumer.Handle = "consumer", 1
	flow := drain(1, 0, 5)
	flow.IncomingWindow, flow.Echo = 2, true
	f.Add(conversation, uint8(255))
	f.Add(slices.Concat(
		[]byte(wire.HeaderAMQP),
		frame(&wire.Open{MaxFrameSize: 512, ChannelMax: 1, IdleTimeout: 30_000}),
		frame(&wire.Begin{IncomingWindow: 1, HandleMax: 3}),
		frame(sender("q")),
		frame(consumer),
		frame(&wire.Transfer{DeliveryID: wire.Some(0), More: true}, text("split")[:3]...),
		frame(&wire.Transfer{}, text("split")[3:]...),
		frame(&wire.Transfer{DeliveryID: wire.Some(1), Settled: true}, text(string(make([]byte, 600)))...),
		frame(&wire.Transfer{DeliveryID: wire.Some(2), Aborted: true}),
		frame(&flow),
		heartbeat,
		frame(&wire.Disposition{Role: wire.Receiver, State: wire.State{Code: wire.CodeModified, MessageAnnotations: someMap}}),
		frame(&wire.Disposition{Role: wire.Receiver, Last: 9, Settled: true, State: wire.State{Code: wire.CodeRejected}}),
		frame(&wire.Detach{Handle: 1}),
		frame(&wire.End{}),
		frame(&wire.Close{}),
	), uint8(15))

	coordinator, relay, dynamic := sender(""), sender(""), selecting(receiver(""), "a IS NULL")
	coordinator.Target.Coordinator, dynamic.Source.Dynamic = true, true
	relay.Name, relay.Handle, dynamic.Handle = "relay", 1, 2
	control := func(id uint32, c wire.Control) []byte {
		return frame(&wire.Transfer{DeliveryID: wire.Some(id)}, c.Append(codec.AppendDescriptor(nil, 0x77))...)
	}
	inTransaction := wire.State{Transactional: true, TxnID: []byte{0, 0, 0, 1}}
	toQueue := codec.AppendValue(codec.AppendDescriptor(nil, 0x73), []any{nil, nil, "q"})
	f.Add(slices.Concat(
		[]byte(wire.HeaderAMQP),
		frame(&wire.Open{MaxFrameSize: 4096, ChannelMax: 1, ContainerID: "c"}),
		frame(&wire.Begin{IncomingWindow: 9, HandleMax: 9}),
		frame(coordinator),
		frame(relay),
		frame(dynamic),
		control(0, wire.Control{Code: wire.CodeDeclare}),
		frame(&wire.Transfer{Handle: 1, DeliveryID: wire.Some(1), State: inTransaction}, toQueue...),
		frame(&wire.Disposition{Role: wire.Receiver, Settled: true, State: inTransaction}),
		control(2, wire.Control{Code: wire.CodeDischarge, TxnID: inTransaction.TxnID}),
		frame(&wire.Attach{Name: "s|global", Handle: 3, Role: wire.Receiver}),
		frame(&wire.Detach{Handle: 2, Closed: true}),
	), uint8(15))

	f.Fuzz(func(t *testing.T, input []byte, chunk uint8) {
		fuzztest.LimitAllocation(t, len(input))
		script(t, func(b *bench) {
			p := b.dial()
			output := make(chan []byte)
			go func() {
				all, _ := io.ReadAll(p.nc)
				output <- all
			}()
			for part := range slices.Chunk(input, 1+2*int(chunk)) {
				if _, err := p.nc.Write(part); err != nil {
					break
				}
				synctest.Wait()
			}
			p.hangUp()
			wantWholeFrames(b, <-output)
			b.put("queue://after-the-fuzzed-connection", "m")
		})
	})
}

func wantWholeFrames(t testing.TB, output []byte) {
	for closed := false; len(output) > 0; {
		if bytes.HasPrefix(output, []byte("AMQP")) {
			output = output[len(wire.HeaderAMQP):]
			continue
		}
		f, size, err := wire.ParseFrame(output, 128<<10)
		if size == 0 || closed {
			t.Fatalf("the output goes on with %q, error %v", output, err)
		}
		body, err := wire.ParseBody(f.Body)
		if err != nil && len(f.Body) > 0 {
			t.Fatal(err)
		}
		closed, output = body.Code == wire.CodeClose, output[size:]
	}
}
