package amqp_test

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
)

func drain(handle, seen, more uint32) wire.Flow {
	f := credit(handle, seen, more)
	f.Drain = true
	return f
}

func (p *peer) expectCredit(count, left uint32, drained bool) {
	p.Helper()
	f := expect[wire.Flow](p)
	if f.DeliveryCount != wire.Some(count) || f.LinkCredit != wire.Some(left) || f.Drain != drained || f.NextOutgoingID != p.framesIn {
		p.Fatalf("got %+v, want count %d, credit %d, drain %v", f, count, left, drained)
	}
}

// connectNarrow returns a peer with the smallest frames, and a window of so many.
func (b *bench) connectNarrow(window uint32) *peer {
	p := b.dial()
	p.frameSize, p.window = 512, window
	return p.open(wire.Open{}).begin()
}

func TestCreditIsAbsolute(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a", "b", "c")
		p := b.connect()
		handle := p.consume(receiver("q"), 2)
		p.expectText("a", 0)
		p.expectText("b", 0)
		p.flow(credit(handle, 0, 2)) // repeated, it adds nothing
		p.expectSilence()
		p.flow(credit(handle, 1, 5))
		p.expectText("c", 0)

		stop := credit(handle, 2, 0)
		stop.Echo = true
		p.flow(stop)
		p.expectCredit(3, 0, false)
		b.put("q", "d")
		p.expectSilence()
	})
}

func TestDrainAdvancesTheCountAcrossTheWrap(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a")
		p := b.connect()
		handle, count := p.attach(receiver("q")), uint32(10)
		p.flow(drain(handle, 0, count))
		p.expectText("a", 0)
		p.expectCredit(count, 0, true)
		for range 2 {
			p.flow(drain(handle, count, math.MaxInt32))
			count += math.MaxInt32
			p.expectCredit(count, 0, true)
		}
		b.put("q", "b")
		p.expectSilence()
		p.flow(drain(handle, count, 1))
		p.expectText("b", 0)
		p.expectCredit(9, 0, true)
	})
}

func TestUnlimitedCredit(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a")
		p := b.connect()
		p.consume(receiver("q"), math.MaxUint32)
		p.expectText("a", 0)
	})
}

func TestWindowStopsAMessageHalfWay(t *testing.T) {
	script(t, func(b *bench) {
		body := strings.Repeat("0123456789", 200)
		b.put("q", body)
		p := b.connectNarrow(2)
		p.consume(receiver("q"), 1)
		var got []byte
		for frames, more := 1, true; more; frames++ {
			more = expect[wire.Transfer](p).More
			if got = append(got, p.payload...); frames%2 == 0 {
				p.expectSilence()
				p.flow(wire.Flow{})
			}
		}
		if !bytes.HasSuffix(got, text(body)) || p.framesIn != 5 {
			t.Fatalf("got %q in %d frames", got, p.framesIn)
		}
	})
}

func TestEchoAndDrainWaitOnlyForTheirOwnDeliveries(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a", "b")
		p := b.connectNarrow(0)
		handle, other := p.attach(receiver("q")), p.attach(receiver("empty"))
		p.flow(credit(handle, 0, 1))
		synctest.Wait()
		for range 3 {
			p.flow(wire.Flow{Handle: wire.Some(handle), Echo: true})
		}
		synctest.Wait()
		p.flow(drain(handle, 0, 5))
		p.flow(drain(other, 0, 7))
		p.expectCredit(7, 0, true)
		p.expectSilence()

		p.window = 2
		p.flow(wire.Flow{})
		p.expectText("a", 0)
		p.expectCredit(1, 4, false)
		p.expectText("b", 0)
		p.expectCredit(5, 0, true)
		p.expectSilence()
	})
}

func TestOneFlowAnswersAnEchoAndADrainBehindTheSameDelivery(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a")
		p := b.connectNarrow(0)
		handle := p.consume(receiver("q"), 3)
		for _, f := range []wire.Flow{{Echo: true}, {Drain: true}, {Echo: true}} {
			synctest.Wait()
			f.Handle = wire.Some(handle)
			p.flow(f)
		}
		p.expectSilence()
		p.window = 1
		p.flow(wire.Flow{})
		p.expectText("a", 0)
		p.expectCredit(3, 0, true)
		p.expectSilence()
	})
}

func TestDetachInMidMessageLeavesTheSessionSound(t *testing.T) {
	script(t, func(b *bench) {
		large := strings.Repeat("x", 2000)
		b.put("q", large, "behind it")
		b.put("other", "next")
		p := b.connectNarrow(1)
		other := p.attach(receiver("other"))
		handle := p.consume(receiver("q"), 2)
		equal(p, "more", expect[wire.Transfer](p).More, true)
		p.window = 0
		p.flow(credit(other, 0, 1))
		p.send(&wire.Detach{Handle: handle, Closed: true})
		expect[wire.Detach](p)
		p.window = 9
		p.flow(wire.Flow{})
		equal(p, "the next delivery-id", p.expectText("next", 0).DeliveryID, wire.Some(1))
		b.wantQueue("q", large, "behind it")
	})
}

func TestShutWindowHoldsUpNoOtherSession(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a", "b")
		p := b.connectNarrow(0)
		p.consume(receiver("q"), 1)
		p.expectSilence()
		p.channel, p.window = 1, 1
		p.begin().consume(receiver("q"), 1)
		p.expectText("b", 0)
	})
}

func TestRangesSpanLinksAndUnknownIDs(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a", "b", "c", "d", "e", "f")
		p := b.connect()
		tags := map[string]bool{}
		for range 2 {
			p.consume(receiver("q"), 3)
			for range 3 {
				tag := p.receive().DeliveryTag
				equal(p, "the size of a tag", len(tag), 16)
				tags[string(tag)] = true
			}
		}
		equal(p, "the number of different tags", len(tags), 6)
		p.settle(math.MaxUint32-9, 0, wire.CodeAccepted)
		p.settle(2, 3, wire.CodeRejected)
		p.settle(5, math.MaxInt32, wire.CodeAccepted)
		p.send(&wire.Disposition{Role: wire.Sender, First: 1, Last: 4, Settled: true, State: wire.State{Code: wire.CodeAccepted}})
		p.settle(0, math.MaxUint32, wire.CodeReleased)
		b.wantQueue("q", "b", "e")
		b.wantQueue("q/$DeadLetterQueue", "c", "d")
	})
}

func TestUnsettledOutcomeIsConfirmedInKind(t *testing.T) {
	for _, mode := range []wire.ReceiverSettleMode{wire.First, wire.Second} {
		for _, outcome := range []wire.Code{wire.CodeAccepted, wire.CodeRejected, wire.CodeReleased, wire.CodeModified} {
			script(t, func(b *bench) {
				b.put("q", "a", "b")
				p, a := b.connect(), receiver("q")
				a.RcvSettleMode = mode
				p.consume(a, 2)
				p.receive()
				p.receive()
				p.send(&wire.Disposition{Role: wire.Receiver, Last: 1, State: wire.State{Code: wire.CodeReceived}})
				p.expectSilence()
				p.send(&wire.Disposition{Role: wire.Receiver, Last: 1, State: wire.State{Code: outcome}})
				d := p.expectSettled(0, 1, outcome)
				equal(p, "the role", d.Role, wire.Sender)
				equal(p, "the error", d.State.Error, nil)
			})
		}
	}
}

func TestLostLockIsRejected(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a")
		p := b.connect()
		p.consume(receiver("q"), 1)
		p.receive()
		time.Sleep(11 * time.Second)
		p.send(&wire.Disposition{Role: wire.Receiver, State: wire.State{Code: wire.CodeAccepted}})
		p.expectRejected(0, wire.PreconditionFailed, "lock")
		b.wantQueue("q", "a")
	}, func(cfg *broker.Config) { cfg.Defaults.LockDuration = 10 * time.Second })
}

func TestSettlingWithoutAnOutcomeTakesTheDefault(t *testing.T) {
	for outcome, count := range map[wire.Code]uint32{0: 1, wire.CodeReleased: 0} {
		script(t, func(b *bench) {
			b.put("q", "a")
			p, a := b.connect(), receiver("q")
			a.Source.DefaultOutcome.Code = outcome
			p.consume(a, 2)
			p.receive()
			p.settle(0, 0, 0)
			p.expectText("a", count)
		})
	}
}

func TestDispositionForALinkThatIsGone(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a")
		p := b.connect()
		handle := p.consume(receiver("q"), 1)
		p.receive()
		p.send(&wire.Detach{Handle: handle, Closed: true})
		expect[wire.Detach](p)
		p.consume(receiver("q"), 1)
		p.expectText("a", 0)
		p.settle(0, 0, wire.CodeReleased)
		p.settle(1, 1, wire.CodeAccepted)
		p.expectSilence()
		b.wantQueue("q")
	})
}

func TestDeletedMessagesLeaveBeforeTheDetach(t *testing.T) {
	script(t, func(b *bench) {
		large := strings.Repeat("x", 300_000)
		b.put("q", large, large, "last")
		p, a := b.connect(), receiver("q")
		a.SndSettleMode = wire.Settled
		handle := p.consume(a, 3)
		synctest.Wait()
		p.send(&wire.Detach{Handle: handle, Closed: true})
		synctest.Wait()
		for _, body := range []string{large, large, "last"} {
			equal(p, "settled", p.expectText(body, 0).Settled, true)
		}
		expect[wire.Detach](p)
		b.wantQueue("q")
	})
}

func TestConsumerThatDoesNotReadLeavesMessagesToOthers(t *testing.T) {
	script(t, func(b *bench) {
		stuck, p := b.connect(), b.connect()
		stuck.consume(receiver("q"), 1000)
		large := strings.Repeat("x", 1<<20)
		for range 32 {
			b.put("q", large)
		}
		p.consume(receiver("q"), 1)
		p.expectText(large, 0)
		for range 31 { // and once it reads, it gets the rest
			stuck.expectText(large, 0)
		}
	})
}

func TestSessionWorksAfterItsBuffersAreTrimmed(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "a", "b", strings.Repeat("c", 600))
		p := b.connectNarrow(3)
		p.consume(receiver("q"), 3)
		p.expectText("a", 0)
		p.expectText("b", 0)
		expect[wire.Transfer](p)
		time.Sleep(time.Minute)
		p.flow(wire.Flow{})
		equal(p, "more", expect[wire.Transfer](p).More, false)
		p.send(&wire.Disposition{Role: wire.Receiver, Last: 2, State: wire.State{Code: wire.CodeAccepted}})
		p.expectSettled(0, 2, wire.CodeAccepted)
	})
}
