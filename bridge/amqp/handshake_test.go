package amqp_test

import (
	"slices"
	"testing"
	"time"

	"jetbus/bridge/amqp/wire"
)

func (b *bench) dialSASL() *peer {
	b.Helper()
	p := b.dial()
	p.write([]byte(wire.HeaderSASL))
	p.expectHeader(wire.HeaderSASL)
	if got := expect[wire.SASLMechanisms](p).Mechanisms; !slices.Equal(got, []string{"PLAIN", "ANONYMOUS"}) {
		b.Fatalf("the mechanisms are %v", got)
	}
	return p
}

func TestWrongHeaderGetsASupportedOne(t *testing.T) {
	script(t, func(b *bench) {
		for _, header := range []string{"AMQP\x00\x00\x09\x01", "AMQP\x02\x01\x00\x00", "GET / HTTP/1.1\r\n\r\n"} {
			p := b.dial()
			p.write([]byte(header))
			p.expectHeader(wire.HeaderSASL)
			p.expectEOF()
		}
		p := b.dialSASL()
		p.write(saslFrame(&wire.SASLInit{Mechanism: "ANONYMOUS"}), []byte(wire.HeaderSASL))
		expect[wire.SASLOutcome](p)
		p.expectHeader(wire.HeaderAMQP)
		p.expectEOF()
	})
}

func TestSASLOutcomes(t *testing.T) {
	plain := func(response string) []byte {
		return saslFrame(&wire.SASLInit{Mechanism: "PLAIN", InitialResponse: []byte(response)})
	}
	for name, c := range map[string]struct {
		frame []byte
		want  wire.SASLCode
	}{
		"anonymous":         {saslFrame(&wire.SASLInit{Mechanism: "ANONYMOUS", InitialResponse: []byte("trace")}), wire.SASLOK},
		"plain":             {plain("\x00user\x00secret"), wire.SASLOK},
		"plain as oneself":  {plain("user\x00user\x00secret"), wire.SASLOK},
		"plain as another":  {plain("admin\x00user\x00secret"), wire.SASLAuth},
		"plain in one part": {plain("user"), wire.SASLAuth},
		"unknown mechanism": {saslFrame(&wire.SASLInit{Mechanism: "CRAM-MD5"}), wire.SASLAuth},
		"empty frame":       {wire.AppendEmptyFrame(nil, wire.FrameSASL, 0), wire.SASLSysPerm},
		"open too early":    {frame(&wire.Open{}), wire.SASLSysPerm},
	} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				p := b.dialSASL()
				p.write(c.frame)
				equal(p, "the outcome", expect[wire.SASLOutcome](p).Code, c.want)
				if c.want != wire.SASLOK {
					p.expectEOF()
					return
				}
				p.expectSilence() // the AMQP header waits for the client's
				p.open(wire.Open{})
			})
		})
	}
}

func TestPlainWithoutAnInitialResponse(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dialSASL()
		p.write(saslFrame(&wire.SASLInit{Mechanism: "PLAIN"}))
		expect[wire.SASLChallenge](p)
		p.write(saslFrame(&wire.SASLResponse{Response: []byte("\x00user\x00secret")}))
		equal(p, "the outcome", expect[wire.SASLOutcome](p).Code, wire.SASLOK)
	})
}

// conversation sends one message and closes, without waiting for any answer.
var conversation = slices.Concat(
	[]byte(wire.HeaderSASL),
	saslFrame(&wire.SASLInit{Mechanism: "ANONYMOUS"}),
	[]byte(wire.HeaderAMQP),
	frame(&wire.Open{MaxFrameSize: 512}),
	frame(&wire.Begin{}),
	frame(sender("q")),
	frame(&wire.Transfer{DeliveryID: wire.Some(0)}, text("pipelined")...),
	frame(&wire.Detach{Closed: true}),
	frame(&wire.End{}),
	frame(&wire.Close{}),
)

func TestEverythingPipelined(t *testing.T) {
	for name, chunk := range map[string]int{"at once": len(conversation), "byte by byte": 1} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				p := b.dial()
				go func() {
					for part := range slices.Chunk(conversation, chunk) {
						_, _ = p.nc.Write(part) // the answers below show that all arrived
					}
				}()
				p.expectHeader(wire.HeaderSASL)
				expect[wire.SASLMechanisms](p)
				expect[wire.SASLOutcome](p)
				p.expectHeader(wire.HeaderAMQP)
				expect[wire.Open](p)
				expect[wire.Begin](p)
				expect[wire.Attach](p)
				if p.peek() == wire.CodeFlow { // unless the detach was there first
					expect[wire.Flow](p)
				}
				p.expectSettled(0, 0, wire.CodeAccepted)
				equal(p, "the detach's error", expect[wire.Detach](p).Error, nil)
				equal(p, "the end's error", expect[wire.End](p).Error, nil)
				equal(p, "the close's error", expect[wire.Close](p).Error, nil)
				p.expectEOF()
				b.wantQueue("q", "pipelined")
			})
		})
	}
}

func TestBadOpenIsAnsweredWithOpenAndClose(t *testing.T) {
	for text, c := range map[string]struct {
		frame     []byte
		condition wire.Condition
	}{
		"expected open, found begin":          {frame(&wire.Begin{}), wire.IllegalState},
		"max-frame-size of 511":               {frame(&wire.Open{MaxFrameSize: 511}), wire.InvalidField},
		"idle-time-out of 1ms":                {frame(&wire.Open{MaxFrameSize: 512, IdleTimeout: 1}), wire.InvalidField},
		"32769 bytes is over the limit of 32": {[]byte("\x00\x00\x80\x01\x02\x00\x00\x00"), wire.FramingError},
	} {
		script(t, func(b *bench) {
			p := b.dial()
			p.write([]byte(wire.HeaderAMQP), c.frame)
			p.expectHeader(wire.HeaderAMQP)
			equal(p, "the warning", expect[wire.Open](p).Properties.Has("amqp:connection-establishment-failed"), true)
			p.expectClose(c.condition, text)
		})
	}
}

func TestHandshakeTimesOut(t *testing.T) {
	script(t, func(b *bench) {
		start := time.Now()
		for _, p := range []*peer{b.dial(), b.dialSASL()} {
			p.expectEOF()
			equal(p, "the wait", time.Since(start), 30*time.Second)
		}
	})
}

func TestOpenMayComeLongAfterSASL(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dialSASL()
		p.write(saslFrame(&wire.SASLInit{Mechanism: "ANONYMOUS"}))
		expect[wire.SASLOutcome](p)
		time.Sleep(72 * time.Hour)
		p.open(wire.Open{}).begin()
	})
}
