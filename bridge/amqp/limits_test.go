package amqp_test

import (
	"testing"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
)

func maxReserved(bytes int64) func(*broker.Config) {
	return func(cfg *broker.Config) { cfg.MaxReserved = bytes }
}

func TestSessionsAndLinksGiveTheirMemoryBack(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dial().open(wire.Open{})
		for range 50 {
			p.begin().send(&wire.Detach{Handle: p.attach(sender("q")), Closed: true})
			expect[wire.Detach](p)
			p.attach(receiver("q"))
			p.send(&wire.End{})
			expect[wire.End](p)
		}
	}, maxReserved(4<<10))
}

func TestLinksWithoutMemoryAreRefusedAndMustBeDetached(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		for i := range 300 + 256 {
			handle := p.ask(sender("q"))
			if p.expectRefusal(wire.ResourceLimitExceeded, "--memory"); i < 300 {
				p.send(&wire.Detach{Handle: handle, Closed: true})
			}
		}
		p.ask(sender("q"))
		p.expectClose(wire.ResourceLimitExceeded, "never detached")
	}, maxReserved(2<<10))
}

func TestAStalledMessageMakesWayForAnother(t *testing.T) {
	script(t, func(b *bench) {
		stalled, p := b.connect(), b.connect()
		stalled.sendPart(stalled.attach(sender("q")), 2<<20)
		handle := p.attach(sender("q"))
		p.sendPart(handle, 2<<20)
		stalled.expectClose(wire.ResourceLimitExceeded, "half-sent")
		p.send(&wire.Transfer{Handle: handle, Aborted: true})
		p.send(p.transfer(handle), text("m")...)
		p.expectSettled(1, 1, wire.CodeAccepted)
	}, func(cfg *broker.Config) { cfg.MaxHalfRead = 1 << 20 })
}
