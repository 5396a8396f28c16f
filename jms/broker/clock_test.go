package broker_test

import (
	"sync/atomic"
	"testing"
	"time"

	"jetbus/internal/brokertest"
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

func TestALockThatRunsOutWhileTheOwnerIsFrozenSettlesNothing(t *testing.T) {
	var freeze atomic.Int64
	freezeOnReading := func() jms.Time {
		defer time.Sleep(time.Duration(freeze.Swap(0)))
		return in(0)
	}
	withBroker(t, func(cfg *broker.Config) { cfg.Clock = freezeOnReading }, func(f *fixture) {
		c := f.connect()
		c.SendAll("q", "a")
		consumer := c.Consumer("q", serviceBus, 1)
		held := f.delivered(c, "a")
		f.pass(time.Second)

		freeze.Store(int64(3 * serviceBus.LockDuration))
		c.Flow(consumer, 1, 0, false)
		c.Flush()
		f.pass(2 * serviceBus.LockDuration)
		c.SettleAndConfirm(brokertest.Settlement(held, jms.Complete), 0)
		c.Flush()
		f.pass(2 * serviceBus.LockDuration)
		_ = c.ExpectError(broker.Settled, jms.LockLost)
	})
}
