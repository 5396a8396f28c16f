package broker_test

import (
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
)

func TestAMessageThatWasLockedStillExpiresAfterTheClockIsSetBack(t *testing.T) {
	var offset time.Duration
	withBroker(t, func(cfg *broker.Config) { cfg.Clock = func() jms.Time { return in(offset) } }, func(f *fixture) {
		f.declare("queue://q", jms.Settings{TimeToLive: time.Second})
		c := f.connect()
		c.SendAll("q", "m")
		c.Consumer("q", peekLock, 1)
		m := f.delivered(c, "m")
		f.pass(2 * time.Second)

		offset = -2 * time.Second
		settle(c, m, jms.Release)
		f.wantPeeked("q", "m")
		f.pass(2 * time.Second)
		f.wantPeeked("q")
	})
}
