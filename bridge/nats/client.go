package nats

import (
	"context"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// client is a task's connection to the core. It belongs to one goroutine.
type client struct {
	*broker.Conn
	events []broker.Event
}

// connect opens a connection to the core, which the caller must close.
func (b *bridge) connect() (*client, error) {
	conn, err := b.core.Connect(broker.Self)
	if err != nil {
		return nil, err
	}
	return &client{Conn: conn}, nil
}

// take returns the events that are there, which are good until the next call. It fails once the core has hung up.
func (c *client) take() ([]broker.Event, error) {
	c.events = c.Take(c.events)
	if last := len(c.events) - 1; last >= 0 && c.events[last].Kind == broker.Ended {
		return c.events[:last], jms.ErrStopping
	}
	return c.events, nil
}

// next flushes the commands, and waits for events to [client.take].
func (c *client) next(ctx context.Context) ([]broker.Event, error) {
	for c.Flush(); ; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.Ready():
		}
		if events, err := c.take(); len(events) > 0 || err != nil {
			return events, err
		}
	}
}

// opened waits for the answer to the opening of the first link. It drops any other event.
func (c *client) opened(ctx context.Context) error {
	for {
		events, err := c.next(ctx)
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Kind == broker.Opened {
				return e.Err
			}
		}
	}
}

// consumer is a client with one link to receive on.
type consumer struct {
	*client
	link  *broker.Link
	seen  uint32
	batch []jms.Delivery
}

// consume opens a consumer, which the caller must close. It gets nothing before [consumer.receive].
func (b *bridge) consume(ctx context.Context, from jms.Address, options jms.ConsumerOptions) (*consumer, error) {
	c, err := b.connect()
	if err != nil {
		return nil, err
	}
	link := c.OpenConsumer(from, options, nil)
	if err := c.opened(ctx); err != nil {
		c.Close(jms.Clean)
		return nil, err
	}
	return &consumer{client: c, link: link}, nil
}

// receive waits for up to maxBatch deliveries, which are good until the next call. It fails once the core has closed the link.
func (c *consumer) receive(ctx context.Context) ([]jms.Delivery, error) {
	for i := range c.batch {
		c.Written(c.link, &c.batch[i])
	}
	clear(c.batch)
	c.batch = c.batch[:0]
	c.Flow(c.link, c.seen, maxBatch, false)
	for len(c.batch) == 0 {
		events, err := c.next(ctx)
		if err != nil {
			return nil, err
		}
		for i := range events {
			switch e := &events[i]; e.Kind {
			case broker.Delivered:
				c.batch = append(c.batch, e.Delivery)
			case broker.Closed:
				return nil, e.Err
			}
		}
	}
	c.seen += uint32(len(c.batch))
	return c.batch, nil
}

// checkSendable says why nothing can be sent to an entity, if that is so. It counts as a first use.
func (b *bridge) checkSendable(ctx context.Context, to jms.Address) error {
	c, err := b.connect()
	if err != nil {
		return err
	}
	defer c.Close(jms.Clean)
	c.OpenProducer(to, jms.ProducerOptions{}, nil)
	return unlessDisabled(c.opened(ctx))
}

// unlessDisabled lets a route start on an entity that is closed for now.
func unlessDisabled(err error) error {
	if jms.CodeOf(err) == jms.Disabled {
		return nil
	}
	return err
}
