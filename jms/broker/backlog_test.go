package broker_test

import (
	"slices"
	"testing"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/namespace"
)

const maxBacklog = namespace.ShortQueue

// withFullIndex runs a test once the queue "deep" has all the messages that may wait.
func withFullIndex(t *testing.T, test func(*fixture, *brokertest.Client)) {
	t.Helper()
	withBroker(t, func(cfg *broker.Config) { cfg.MaxBacklog = maxBacklog }, func(f *fixture) {
		c := f.connect()
		c.SendAll("deep", slices.Repeat([]string{"a"}, maxBacklog)...)
		test(f, c)
	})
}

func (f *fixture) wantIndexFull(address string) {
	f.Helper()
	c := f.connect()
	c.SendText(c.Producer(address), "over", 0)
	f.refused(c, broker.Sent, jms.LimitExceeded, "the memory for their index")
}

func TestAFullIndexRefusesSendsUntilSomeAreConsumed(t *testing.T) {
	withFullIndex(t, func(f *fixture, _ *brokertest.Client) {
		f.wantIndexFull("deep")
		f.restart()
		f.wantIndexFull("deep")

		c := f.connect()
		c.Consumer("deep", peekLock, 1)
		settle(c, f.delivered(c, "a"), jms.Complete)
		c.SendAll("deep", "b")
		f.wantIndexFull("deep")
	})
}

func TestAFullIndexKeepsAReserveForShortQueues(t *testing.T) {
	withFullIndex(t, func(f *fixture, c *brokertest.Client) {
		c.SendAll("short", slices.Repeat([]string{"a"}, maxBacklog/8)...)
		f.wantIndexFull("short")
	})
}

func TestAFullIndexLetsATransactionPassAMessageOn(t *testing.T) {
	withFullIndex(t, func(f *fixture, c *brokertest.Client) {
		l, tx := c.Producer("deep"), c.Transaction(c.Coordinator())
		c.Consumer("deep", peekLock, 1)
		completeIn(c, tx, f.delivered(c, "a"))
		sendIn(c, tx, l, "b")
		c.Commit(tx, 0)
		c.Expect(broker.Sent)
		c.Expect(broker.Discharged)
	})
}
