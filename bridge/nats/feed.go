package nats

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"jetbus/jms"
	"jetbus/jms/message"
)

// feed publishes the messages of a topic or pattern as they pass, at most once.
// While NATS is away it drops them, since waiting would slow the topic's publishers.
type feed struct {
	*sender
	// audience is nil on a route, whose subject is there to be read.
	audience *audience
	// missed counts the messages that were dropped since NATS went away. It is zero while that is there.
	missed atomic.Int64
}

// startFeed returns once it has subscribed.
func (b *bridge) startFeed(ctx context.Context, s *sender, a *audience) error {
	f, options := &feed{sender: s, audience: a}, jms.ConsumerOptions{ReceiveAndDelete: true, Subscription: jms.Subscription{Expendable: true}}
	c, err := b.consume(ctx, s.from, options)
	if err != nil {
		return err
	}
	first := c.Conn
	context.AfterFunc(b.ctx, func() { first.Close(jms.Clean) }) // the task may never run
	b.keep(s.log, func(progressed func()) (err error) {
		if c == nil {
			if c, err = b.consume(b.ctx, s.from, options); err != nil {
				return err
			}
		}
		progressed()
		err = f.drain(c)
		c.Close(jms.Clean)
		c = nil
		return fmt.Errorf("NATS subscribers miss messages: %w", err)
	})
	return nil
}

func (f *feed) drain(c *consumer) error {
	for {
		batch, err := c.receive(f.ctx)
		if err != nil {
			return err
		}
		if f.audience != nil && f.missed.Load() == 0 {
			batch = f.audience.heard(batch)
		}
		for i := range batch {
			f.pass(&batch[i])
		}
	}
}

func (f *feed) pass(d *jms.Delivery) {
	if n := f.missed.Load(); n > 0 && f.missed.CompareAndSwap(n, n+1) {
		return
	}
	switch _, err := f.publish(d); {
	case err == nil || errors.Is(err, errBeenThere):
	case errors.Is(err, ErrUnavailable):
		f.log.Warn().Err(err).Msg("NATS subscribers miss the messages of topics until NATS is back")
		f.missed.Store(1)
		f.tasks.Go(f.awaitReturn)
	default:
		f.warnings.Warn().Err(err).Str("topic", message.Read(d).Properties.To).Msg("NATS subscribers miss a message")
	}
}

// awaitReturn has a goroutine of its own, since any call on a connection to a silent server can take seconds.
func (f *feed) awaitReturn() {
	for f.ctx.Err() == nil && flush(f.ctx, f.nc) != nil {
		pause(f.ctx, probePause)
	}
	f.log.Warn().Int64("count", f.missed.Swap(0)).Msg("NATS subscribers missed messages while NATS was away")
}
