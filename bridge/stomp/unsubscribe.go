package stomp

import (
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

// deletion is a consumer that opens a durable subscription only to delete it.
type deletion struct{ ref uint64 }

// unsubscribe ends subscriptions, and deletes the durable one that the frame asks for.
func (c *conn) unsubscribe(f *frame.Frame, r receipt) error {
	durable, err := c.durableOf(f)
	if err != nil {
		return err
	}
	ended := c.subscriptionsOf(f, durable)
	if len(ended) == 0 && !durable.Durable {
		named := f.First(hdrID, hdrDestination)
		if named.Name == "" {
			return jms.Errorf(jms.Invalid, "UNSUBSCRIBE needs the header %q", hdrID)
		}
		return jms.Errorf(jms.NotFound, "this connection has no subscription with the %s %.100q", named.Name, named.Value)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ending {
		return nil
	}
	for _, s := range ended {
		c.remove(s)
	}
	a := answer{receipt: r, awaited: 1, behind: r.wanted}
	if durable.Durable {
		if a.awaited++; len(ended) > 0 && ended[0].options.Subscription.Name == durable.Name {
			a.harmless = jms.NotFound // the destination was a queue, which is durable without a subscription
		}
	}
	ref := c.answers.push(a)
	if durable.Durable {
		c.broker.Unsubscribe(c.broker.OpenConsumer(jms.Address{}, jms.ConsumerOptions{Subscription: durable}, deletion{ref}))
	}
	c.broker.Sync(nil, ref)
	return nil
}

// durableOf returns the subscription to delete, which is not durable if there is none.
func (c *conn) durableOf(f *frame.Frame) (jms.Subscription, error) {
	h := &headerReader{Frame: f}
	asked := c.subscriptionOf(h, jms.Address{})
	if h.err != nil || !asked.Durable || !asked.Global {
		return asked, h.err
	}
	// RabbitMQ's way needs the destination too.
	if live := c.byID[f.Get(hdrID)]; live != nil {
		return live.options.Subscription, nil
	}
	_, topic, err := c.destinationOf(f, hdrSubscriptionType)
	if err != nil {
		return asked, jms.Errorf(jms.CodeOf(err), "cannot tell which durable subscription to delete, since its id is not in use: %v", err)
	}
	return c.subscriptionOf(h, topic), nil
}

// subscriptionsOf finds a subscription by its id, or else all that have the durable name or the destination.
func (c *conn) subscriptionsOf(f *frame.Frame, durable jms.Subscription) (found []*subscription) {
	id, hasID := f.Lookup(hdrID)
	if s := c.byID[id]; hasID && s != nil {
		return []*subscription{s}
	}
	for _, s := range c.byNumber {
		own := &s.options.Subscription
		if durable.Durable && own.Durable && own.Name == durable.Name || !durable.Durable && !hasID && s.destination == f.Get(hdrDestination) {
			found = append(found, s)
		}
	}
	return found
}
