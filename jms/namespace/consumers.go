package namespace

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/queue"
)

// Consume adds a consumer. On a topic, it gets a non-durable subscription.
func (n *Namespace) Consume(a jms.Address, create bool, options jms.ConsumerOptions, owner queue.Taker) (*queue.Consumer, error) {
	if options.Lasting && n.qualify(a).Kind == jms.Topic && a.Subscription == "" {
		return nil, jms.Errorf(jms.NotImplemented, "a durable or shared subscription must be named in its address: receive from %q",
			jms.Address{Name: a.Name, Subscription: "NAME"})
	}
	e, err := n.find(a, create)
	if err != nil {
		return nil, err
	}
	if e.queue != nil {
		return e.queue.Consume(options, owner), nil
	}
	if err := n.checkRoom(); err != nil {
		return nil, err
	}
	sub := &entity{Definition: e.Definition, topic: e.topic}
	n.addQueue(sub, nil)
	sub.queue.Configure(e.Settings.Or(n.cfg.Defaults))
	sub.subscriber = sub.queue.Consume(options, owner)
	sub.topic.Subscribe(sub.queue)
	n.nonDurable.Put(sub.queue.Issuer, sub)
	return sub.subscriber, nil
}

// CloseConsumer removes a consumer, and its subscription if that is not durable.
func (n *Namespace) CloseConsumer(c *queue.Consumer, how jms.Ending, now jms.Time) {
	c.Close(how, now)
	if e := c.Queue().Owner.(*entity); e.subscriber == c {
		e.subscriber, e.generation = nil, e.generation+1
		e.topic.Unsubscribe(e.queue)
		e.queue.Clear()
		n.nonDurable.Delete(e.queue.Issuer)
	}
}

// squeeze answers a lack of memory for non-durable subscriptions. Many can fill
// it with none of them full, so all that weigh over half the mean must catch
// up as if they were.
func (n *Namespace) squeeze(now jms.Time) {
	if now.Sub(n.squeezed) < time.Second || n.nonDurable.Len() == 0 {
		return
	}
	n.squeezed = now
	var total int64
	for _, e := range n.nonDurable.From(0) {
		total += (*e).queue.Weight()
	}
	limit := total / int64(n.nonDurable.Len()) / 2
	for _, slot := range n.nonDurable.From(0) {
		if e := *slot; e.topic.Review(e.queue, limit, now) != 0 {
			e.queue.Touch()
		}
	}
}

// evict closes a subscriber that has held up its topic for too long.
func (n *Namespace) evict(e *entity, now jms.Time) {
	err := jms.Errorf(jms.LimitExceeded, "the subscriber to topic %q fell %d messages behind and was closed: "+
		"consume faster, or read a durable subscription such as %q",
		e.Address, e.queue.Len(), jms.Address{Name: e.Address.Name, Subscription: "NAME"})
	n.Output.Effects = append(n.Output.Effects, queue.Effect{Kind: queue.Evicted, Consumer: e.subscriber, Err: err})
	n.CloseConsumer(e.subscriber, jms.Interrupted, now)
}
