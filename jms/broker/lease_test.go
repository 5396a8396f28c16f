package broker_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"jetbus/durable"
	"jetbus/internal/brokertest"
	"jetbus/internal/memjournal"
	"jetbus/jms"
	"jetbus/jms/broker"
)

var errLapsed = errors.New("lapsed")

// lease can lapse without waking anyone, as it does while a process is frozen.
type lease struct {
	done   chan struct{}
	lapsed atomic.Bool
}

func (l *lease) Done() <-chan struct{} { return l.done }

func (l *lease) Err() error {
	if l.lapsed.Load() {
		return errLapsed
	}
	return nil
}

func TestABrokerWhoseLeaseIsOverSaysNothingMore(t *testing.T) {
	for name, test := range map[string]func(f *fixture, c *brokertest.Client, lapse func(), l *lease){
		"when it is idle": func(_ *fixture, _ *brokertest.Client, lapse func(), l *lease) {
			lapse()
			close(l.done)
		},
		"to a consumer that asks before the lease's timer has run": func(_ *fixture, c *brokertest.Client, lapse func(), _ *lease) {
			consumer := c.Consumer("q", peekLock, 0)
			lapse()
			c.Flow(consumer, 0, 1, false)
			c.Flush()
		},
		"of a send that was on its way to the store": func(f *fixture, c *brokertest.Client, lapse func(), _ *lease) {
			producer, resume := c.Producer("q"), f.stall()
			c.SendText(producer, "b", 0)
			c.Flush()
			lapse()
			resume()
		},
		"while it stops and the store is away": func(f *fixture, c *brokertest.Client, lapse func(), l *lease) {
			producer := c.Producer("q")
			f.stall()
			c.SendText(producer, "b", 0)
			c.Flush()
			go f.broker.Close()
			lapse()
			close(l.done)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, l := &fixture{T: t, journal: memjournal.New(64 << 10)}, &lease{done: make(chan struct{})}
				cfg := brokertest.Config(durable.Config{Journal: f.journal, Capacity: 1 << 30})
				cfg.Lease = l
				var err error
				f.broker, err = broker.Start(context.Background(), cfg)
				f.equal("start", err, nil)
				c := f.connect()
				c.SendAll("q", "a")

				test(f, c, func() { synctest.Wait(); l.lapsed.Store(true) }, l)
				_ = c.ExpectError(broker.Ended, jms.Stopping)
				f.equal("close", f.broker.Close(), errLapsed)
			})
		})
	}
}
