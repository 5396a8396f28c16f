package amqp_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

func maxMessageSize(size int) func(*broker.Config) {
	return func(cfg *broker.Config) { cfg.MaxMessageSize = size }
}

// burst returns so many transfers, for one write.
func (p *peer) burst(handle uint32, n int, settled bool) (frames []byte) {
	for range n {
		t := p.transfer(handle)
		t.Settled = settled
		frames = append(frames, frame(t, text("m")...)...)
	}
	return frames
}

func TestAcceptedRangesSplitAtTheWrap(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		first, second := p.attach(sender("a")), p.attach(sender("b"))
		p.flow(wire.Flow{Echo: true}) // the writer waits with this answer while the sends are stored
		synctest.Wait()
		p.deliveryID = math.MaxUint32 - 4
		p.write(p.burst(first, 3, false), p.burst(second, 5, false), p.burst(first, 1, true), p.burst(first, 2, false))
		synctest.Wait()
		expect[wire.Flow](p)
		p.expectSettled(math.MaxUint32-4, math.MaxUint32, wire.CodeAccepted)
		p.expectSettled(0, 2, wire.CodeAccepted)
		p.expectSettled(4, 5, wire.CodeAccepted)
	})
}

func TestInterleavedAndAbortedTransfers(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		first, second := p.attach(sender("q")), p.attach(sender("q"))
		begin := func(handle uint32, payload []byte) {
			t := p.transfer(handle)
			t.More = true
			p.send(t, payload...)
		}
		one, two := text("the first"), text("the second")
		begin(first, one[:4])
		begin(second, text("aborted"))
		p.send(&wire.Transfer{Handle: first, More: true}) // a frame may be empty
		p.send(&wire.Transfer{Handle: second, More: true, Aborted: true}, 1, 2, 3)
		begin(second, two[:1])
		p.send(&wire.Transfer{Handle: second, DeliveryID: wire.Some(2)}, two[1:]...)
		p.expectSettled(2, 2, wire.CodeAccepted)
		p.send(&wire.Transfer{Handle: first}, one[4:]...)
		p.expectSettled(0, 0, wire.CodeAccepted)

		p.flow(wire.Flow{Handle: wire.Some(second), Echo: true})
		f := expect[wire.Flow](p)
		equal(p, "the deliveries counted", f.DeliveryCount.Value, 2)
		equal(p, "the frames counted", f.NextIncomingID.Value, 7)
		b.wantQueue("q", "the second", "the first")
	})
}

func TestALaterFrameMaySettle(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		first := p.transfer(p.attach(sender("q")))
		first.More = true
		p.send(first, text("m")...)
		p.send(&wire.Transfer{Settled: true})
		p.expectSilence()
		b.wantQueue("q", "m")
	})
}

func TestBadMessageIsRejectedAlone(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*wire.Transfer)
		payload   []byte
		condition wire.Condition
		text      string
	}{
		"malformed":     {func(*wire.Transfer) {}, []byte("not AMQP"), wire.DecodeError, "not valid AMQP"},
		"too large":     {func(*wire.Transfer) {}, text(strings.Repeat("x", 993)), wire.MessageSizeExceeded, "limit of 1000 bytes"},
		"batch":         {func(t *wire.Transfer) { t.MessageFormat = wire.Some(0x80013700) }, text("m"), wire.NotImplemented, "0x80013700"},
		"transactional": {func(t *wire.Transfer) { t.State.Transactional = true }, text("m"), wire.UnknownTransaction, "no open transaction"},
		"resumed":       {func(t *wire.Transfer) { t.Resume = true }, text("m"), wire.NotImplemented, "resuming"},
	} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				p := b.connect()
				handle := p.attach(sender("q"))
				bad := p.transfer(handle)
				c.change(bad)
				p.send(bad, c.payload...)
				p.expectRejected(0, c.condition, c.text)

				largest := strings.Repeat("x", 992)
				p.send(p.transfer(handle), text(largest)...)
				p.expectSettled(1, 1, wire.CodeAccepted)

				bad.DeliveryID, bad.Settled = wire.Some(2), true
				p.send(bad, c.payload...)
				p.expectDetach(c.condition, c.text) // a presettled one cannot be rejected
				b.wantQueue("q", largest)
			}, maxMessageSize(1000))
		})
	}
}

// sendPart sends size bytes of a delivery that it does not finish.
func (p *peer) sendPart(handle uint32, size int) {
	p.Helper()
	t := p.transfer(handle)
	t.More = true
	part := frame(t, make([]byte, 64<<10)...)
	for range size / (64 << 10) {
		p.write(part)
	}
}

func TestOversizedMessageIsNotBuffered(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		first, second := p.attach(sender("q")), p.attach(sender("q"))
		p.sendPart(first, 80<<20) // kept, this would use up the allowance for half-sent messages
		other := p.transfer(second)
		other.More = true
		p.send(other, text("m")...)
		p.send(&wire.Transfer{Handle: second})
		p.expectSettled(1, 1, wire.CodeAccepted)
		p.send(&wire.Transfer{Handle: first})
		p.expectRejected(0, wire.MessageSizeExceeded, "--max-message-size")
	}, maxMessageSize(1<<20))
}

func TestHalfSentMessagesAreLimited(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		for range 5 {
			p.sendPart(p.attach(sender("q")), 16<<20)
		}
		last := p.attach(sender("q"))
		p.sendPart(last, 64<<10)
		p.send(&wire.Transfer{Handle: last})
		p.expectRejected(5, wire.ResourceLimitExceeded, "half-sent")

		p.send(&wire.Detach{Handle: 0, Closed: true}) // which makes room
		expect[wire.Detach](p)
		next := p.transfer(last)
		next.More = true
		p.send(next, text("m")...)
		p.send(&wire.Transfer{Handle: last})
		p.expectSettled(6, 6, wire.CodeAccepted)
	}, maxMessageSize(16<<20))
}

// congest sends the one message that fills a subscription with a backlog of 1.
func (p *peer) congest(handle uint32) {
	p.write(p.burst(handle, 1, true))
	synctest.Wait()
}

func TestCreditIsRenewedOnlyAsSendsAreAnswered(t *testing.T) {
	script(t, func(b *bench) {
		subscriber, p := b.connect(), b.connect()
		subscription := receiver("topic://t")
		subscription.SndSettleMode = wire.Settled
		subscriber.attach(subscription)
		handle := p.attach(sender("topic://t"))
		p.congest(handle)
		p.write(p.burst(handle, 999, true))
		p.expectSilence() // the full subscription holds the answers back

		subscriber.flow(credit(0, 0, 1000))
		for range 1000 {
			subscriber.receive()
		}
		for granted := uint32(0); granted < 750; {
			f := expect[wire.Flow](p)
			equal(p, "the count", f.DeliveryCount.Value, 1000)
			granted = f.LinkCredit.Value
		}
	}, func(cfg *broker.Config) { cfg.SubscriberBacklog = 1 })
}

func TestSendingWithoutCreditClosesTheLink(t *testing.T) {
	script(t, func(b *bench) {
		b.connect().attach(receiver("topic://t"))
		p := b.connect()
		handle := p.attach(sender("topic://t"))
		p.congest(handle)
		p.write(p.burst(handle, 1000, true))
		p.expectDetach(wire.TransferLimitExceeded, "without credit")
	}, func(cfg *broker.Config) { cfg.SubscriberBacklog = 1 })
}

func TestSenderMayGiveUpCredit(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		p.flow(credit(p.attach(sender("q")), 1000, 0))
		f := expect[wire.Flow](p)
		equal(p, "the count and credit", [2]uint32{f.DeliveryCount.Value, f.LinkCredit.Value}, [2]uint32{1000, 1000})
	})
}

func TestSessionWindowIsReopenedUnasked(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		first := p.transfer(p.attach(sender("q")))
		first.More = true
		p.write(bytes.Repeat(frame(first), 1<<15))
		f := expect[wire.Flow](p)
		equal(p, "the window", [2]uint32{f.NextIncomingID.Value, f.IncomingWindow}, [2]uint32{1 << 15, 1 << 16})
	})
}

// everyType has each AMQP type in each of its encodings, most of which no
// encoder would choose, so any decoding and encoding on the way would show.
var everyType = []string{
	"\x40", "\x41", "\x42", "\x56\x01", // null, boolean
	"\x50\x01", "\x60\x00\x01", "\x43", "\x52\x00", "\x70\x00\x00\x00\x01", // ubyte, ushort, uint
	"\x44", "\x53\x00", "\x80\x00\x00\x00\x00\x00\x00\x00\x01", // ulong
	"\x51\xff", "\x61\xff\xff", "\x54\xff", "\x71\x00\x00\x00\x01", // byte, short, int
	"\x55\xff", "\x81\x00\x00\x00\x00\x00\x00\x00\x01", // long
	"\x72\x7f\xa0\x00\x01", "\x82\x7f\xf0\x00\x00\x00\x00\x00\x01", // float and double, as signalling NaNs
	"\x741234", "\x8412345678", "\x941234567812345678", // the decimals
	"\x73\x00\x01\xf6\x80", "\x83\x00\x00\x01\x31\x67\xad\xb8\xa1", "\x980123456789abcdef", // char, timestamp, uuid
	"\xa0\x01b", "\xb0\x00\x00\x00\x01b", "\xa1\x02é", "\xb1\x00\x00\x00\x01s", "\xa3\x01y", "\xb3\x00\x00\x00\x01y", // binary, string, symbol
	"\x45", "\xc0\x01\x00", "\xd0\x00\x00\x00\x05\x00\x00\x00\x01\x40", // list
	"\xc1\x03\x02\x41\x42", "\xd1\x00\x00\x00\x04\x00\x00\x00\x00", // map
	"\xe0\x04\x02\x50\x01\x02", "\xf0\x00\x00\x00\x09\x00\x00\x00\x01\x00\x53\x01\x50\x01", // array
	"\x00\xa3\x03a:b\x00\x53\x01\x40", // described, twice over
}

func TestBareMessagePassesThroughByteForByte(t *testing.T) {
	var values []any
	var named codec.Map
	for i, encoded := range everyType {
		values = append(values, codec.Raw(encoded))
		named = append(named, codec.Pair{Key: strings.Repeat("k", i+1), Value: codec.Raw(encoded)})
	}
	section := func(descriptor, value any) []byte {
		return codec.AppendValue(nil, codec.Described{Descriptor: descriptor, Value: value})
	}
	bare := slices.Concat(
		section(codec.Symbol("amqp:properties:list"), []any{codec.UUID{1}, []byte("user"), codec.Raw("\xb1\x00\x00\x00\x01q"), nil, nil}),
		section(uint64(0x74), named),
		section(uint64(0x76), values),
		section(codec.Raw("\x80\x00\x00\x00\x00\x00\x00\x00\x76"), []any{make([]byte, 3000)}),
		section(uint64(0x78), codec.Map{{Key: codec.Symbol("x-digest"), Value: []byte("footer")}}),
	)
	script(t, func(b *bench) {
		p := b.dial()
		p.frameSize = 512
		p.open(wire.Open{}).begin()
		p.send(p.transfer(p.attach(sender("q"))), append(section(uint64(0x70), []any{true}), bare...)...)
		p.expectSettled(0, 0, wire.CodeAccepted)
		p.consume(receiver("q"), 2)
		if got := p.receive().rest; !bytes.Equal(got, bare) {
			t.Fatalf("got\n%q, want\n%q", got, bare)
		}
		p.send(&wire.Disposition{Role: wire.Receiver, Settled: true, State: wire.State{Code: wire.CodeModified, MessageAnnotations: someMap}})
		if got, want := p.receive().rest, append(codec.AppendDescriptor(nil, 0x72), someMap...); !bytes.Equal(got, append(want, bare...)) {
			t.Fatalf("with an annotation added, got\n%q", got)
		}
	})
}
