package stomp

import (
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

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
	ref := c.answers.push(answer{receipt: r, awaited: 1, behind: r.wanted})
	// A consumer deletes only what it reads, which is nothing if a bare name meant a queue.
	own := len(ended) == 1 && !ended[0].closed && ended[0].asksFor(durable)
	if own {
		c.deleteBy(ended[0], ref)
	}
	for _, s := range ended {
		c.remove(s)
	}
	if durable.Durable && !own {
		s := &subscription{terms: terms{options: jms.ConsumerOptions{Subscription: durable}}}
		c.open(s, c.answers.extend(ref))
		c.deleteBy(s, ref)
	}
	c.broker.Sync(nil, ref)
	return nil
}

// deleteBy closes a consumer and deletes its durable subscription, which the answer then awaits.
func (c *conn) deleteBy(s *subscription, ref uint64) {
	s.deletes, s.closeRef = true, c.answers.extend(ref)
	c.close(s)
}

// durableOf returns the subscription to delete, which is not durable if there is none.
func (c *conn) durableOf(f *frame.Frame) (jms.Subscription, error) {
	live := c.byID[f.Get(hdrID)]
	var topic jms.Address
	if live != nil {
		topic = live.address
	} else if f.Get(hdrDestination) != "" {
		var err error
		if _, topic, err = c.destinationOf(f, hdrSubscriptionType); err != nil {
			return jms.Subscription{}, err
		}
	}
	h := &headerReader{Frame: f}
	switch asked := c.subscriptionOf(h, topic); {
	case h.err != nil || !asked.Durable || isQueue(topic):
		return jms.Subscription{}, h.err
	case !asked.Global:
		return asked, nil
	// RabbitMQ's way has no name of its own.
	case live != nil:
		return live.options.Subscription, nil
	case topic.Name == "":
		return asked, jms.Errorf(jms.Invalid, "cannot tell which durable subscription to delete: its id is not in use, so give its destination too")
	default:
		return asked, nil
	}
}

func (s *subscription) asksFor(durable jms.Subscription) bool {
	return durable.Durable && s.options.Subscription.Durable && s.options.Subscription.Name == durable.Name
}

// subscriptionsOf finds a subscription by its id, or else all that have the durable name or the destination.
func (c *conn) subscriptionsOf(f *frame.Frame, durable jms.Subscription) (found []*subscription) {
	id, hasID := f.Lookup(hdrID)
	if s := c.byID[id]; hasID && s != nil {
		return []*subscription{s}
	}
	for _, s := range c.byNumber {
		if s.asksFor(durable) || (!durable.Durable && !hasID && s.destination == f.Get(hdrDestination)) {
			found = append(found, s)
		}
	}
	return found
}
