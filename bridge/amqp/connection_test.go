package amqp_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/bridge/amqp/wire"
)

var heartbeat = wire.AppendEmptyFrame(nil, wire.FrameAMQP, 0)

func TestMalformedFrameEndsOnlyItsConnection(t *testing.T) {
	onChannel := func(channel uint16, p wire.Performative) []byte {
		return wire.AppendFrame(nil, wire.FrameAMQP, channel, p)
	}
	for text, c := range map[string]struct {
		frames    []byte
		condition wire.Condition
	}{
		"4294967295 bytes is over the limit of 131072": {[]byte("\xff\xff\xff\xff\x02\x00\x00\x00"), wire.FramingError},
		"smaller than its own header":                  {[]byte("\x00\x00\x00\x00\x02\x00\x00\x00"), wire.FramingError},
		"SASL frame came after open":                   {saslFrame(&wire.SASLInit{Mechanism: "PLAIN"}), wire.FramingError},
		"over the channel-max":                         {onChannel(8192, &wire.Begin{}), wire.FramingError},
		"over the handle-max":                          {frame(&wire.Attach{Handle: 1 << 16}), wire.FramingError},
		"descriptor 0x7f is unknown":                   {[]byte("\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x53\x7f\x45"), wire.DecodeError},
		"flow: the mandatory field incoming-window":    {[]byte("\x00\x00\x00\x0c\x02\x00\x00\x00\x00\x53\x13\x45"), wire.DecodeError},
		"open has no place":                            {frame(&wire.Open{}), wire.IllegalState},
		"channel 0, which has a session":               {frame(&wire.Begin{}), wire.IllegalState},
		"channel 5, which has no session":              {onChannel(5, &wire.End{}), wire.IllegalState},
		"begin answers channel 1":                      {onChannel(1, &wire.Begin{RemoteChannel: wire.Some(1)}), wire.IllegalState},
		"handle 0 is attached already":                 {frame(sender("q")), wire.HandleInUse},
		"has no delivery-id":                           {frame(&wire.Transfer{}), wire.InvalidField},
		"delivery 2 began before delivery 1": {
			append(frame(&wire.Transfer{DeliveryID: wire.Some(1), More: true}), frame(&wire.Transfer{DeliveryID: wire.Some(2)})...),
			wire.InvalidField,
		},
	} {
		t.Run(text, func(t *testing.T) {
			script(t, func(b *bench) {
				bystander, p := b.connect(), b.connect()
				p.attach(sender("q"))
				p.write(c.frames, make([]byte, 1<<20)) // the rest is read, so that it cannot reset the socket
				p.expectClose(c.condition, text)
				bystander.attach(sender("q"))
			})
		})
	}
}

func TestSendsBeforeAMalformedFrameAreConfirmed(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		p.write(frame(p.transfer(p.attach(sender("q"))), text("kept")...), []byte("nonsense"))
		p.expectSettled(0, 0, wire.CodeAccepted)
		p.expectClose(wire.FramingError, "over the limit")
	})
}

func TestHeartbeatsKeepAnIdleConnection(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dial().open(wire.Open{IdleTimeout: 30_000}).begin()
		for range 1000 {
			start := time.Now()
			equal(p, "the size of a heartbeat's body", len(p.readFrame().Body), 0)
			equal(p, "the gap", time.Since(start), 15*time.Second)
			p.write(wire.AppendEmptyFrame(nil, wire.FrameAMQP, 9)) // valid on any channel
		}
		p.attach(sender("q"))
	})
}

func TestMissedHeartbeatsCloseTheConnection(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "held")
		p := b.connect()
		p.consume(receiver("q"), 1)
		p.receive()
		start := time.Now()
		p.wantError(expect[wire.Close](p).Error, wire.ResourceLimitExceeded, "nothing arrived for 2m0s")
		equal(p, "the wait", time.Since(start).Truncate(2*time.Second), 2*time.Minute)

		p = b.connect()
		p.consume(receiver("q"), 1)
		p.expectText("held", 1)
	})
}

func TestPeerThatNeverReadsIsStoppedThenDropped(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		echoes := bytes.Repeat(frame(&wire.Flow{Echo: true}), 200_000)
		_ = p.nc.SetWriteDeadline(time.Now().Add(time.Minute))
		if n, err := p.nc.Write(echoes); !errors.Is(err, os.ErrDeadlineExceeded) || n > 1<<20 {
			t.Fatalf("the broker read %d bytes of questions, error %v", n, err)
		}
		start := time.Now()
		<-p.served
		equal(p, "the further wait", time.Since(start).Truncate(time.Minute), time.Minute)
	})
}

func TestHowAConsumerLeavesDecidesTheCount(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(*peer)
		count uint32
	}{
		"detach":           {func(p *peer) { p.send(&wire.Detach{Closed: true}); expect[wire.Detach](p) }, 0},
		"end":              {func(p *peer) { p.send(&wire.End{}); expect[wire.End](p) }, 0},
		"close":            {func(p *peer) { p.send(&wire.Close{}); expect[wire.Close](p) }, 0},
		"close with error": {func(p *peer) { p.send(&wire.Close{Error: &wire.Error{Condition: wire.InternalError}}) }, 1},
		"lost":             {(*peer).hangUp, 1},
	} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				b.put("q", "held")
				p, next := b.connect(), b.connect()
				p.consume(receiver("q"), 1)
				p.receive()
				c.leave(p)
				next.consume(receiver("q"), 1)
				next.expectText("held", c.count)
			})
		})
	}
}

func TestBrokerStopClosesWithForced(t *testing.T) {
	script(t, func(b *bench) {
		p, late := b.connect(), b.dial()
		if err := b.broker.Close(); err != nil {
			t.Fatal(err)
		}
		p.expectClose(wire.ConnectionForced, "shutting down")
		late.open(wire.Open{}).expectClose(wire.ConnectionForced, "shutting down")
	})
}

func TestCancelEndsEveryConnectionWithinASecond(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", strings.Repeat("x", 1<<20))
		handshaking, idle, stuck := b.dialSASL(), b.connect(), b.connect()
		stuck.consume(receiver("q"), 1)
		synctest.Wait()

		start := time.Now()
		b.cancel()
		<-handshaking.served
		idle.wantError(expect[wire.Close](idle).Error, wire.ConnectionForced, "shutting down")
		equal(b, "the wait", time.Since(start), 0)
		<-idle.served
		<-stuck.served
		equal(b, "the wait", time.Since(start), time.Second)
	})
}

func TestCloseThatIsNeverReadTimesOut(t *testing.T) {
	script(t, func(b *bench) {
		p, start := b.connect(), time.Now()
		p.send(&wire.Close{})
		<-p.served
		equal(p, "the wait", time.Since(start), 30*time.Second)
	})
}

func TestChannelsKeepToThePeersMaximum(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dial()
		p.write([]byte(wire.HeaderAMQP), frame(&wire.Open{MaxFrameSize: 512, ChannelMax: 0}))
		p.expectHeader(wire.HeaderAMQP)
		expect[wire.Open](p)
		for p.channel = range 3 {
			p.send(&wire.Begin{})
			equal(p, "the channel that is answered", expect[wire.Begin](p).RemoteChannel, wire.Some(uint32(p.channel)))
			p.send(&wire.End{})
			equal(p, "the broker's channel", p.readFrame().Channel, 0)
		}
		p.begin().channel++
		p.send(&wire.Begin{})
		p.expectClose(wire.ResourceLimitExceeded, "channels are in use")
	})
}

func TestAnswersKeepToASmallFrameSize(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dial()
		p.frameSize = 512
		p.open(wire.Open{}).begin()
		p.ask(sender(strings.Repeat("é", 500) + "::s"))
		p.expectRefusal(wire.NotAllowed, "éé") // cut to fit
		p.ask(sender(strings.Repeat("q", 600)))
		p.expectClose(wire.FrameSizeTooSmall, "max-frame-size of 512")
	})
}

func TestADetachAfterTheEndIsIgnored(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		handle := p.attach(receiver("q"))
		p.write(frame(&wire.End{}), frame(&wire.Detach{Handle: handle}), frame(&wire.Close{}))
		expect[wire.End](p)
		equal(t, "the close's error", expect[wire.Close](p).Error, nil)
	})
}
