package namespace

import (
	"jetbus/jms"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
)

// Request is a consumer to add.
type Request struct {
	// Address is zero for the durable subscription that Options names, as it stands.
	Address jms.Address
	// Create permits creation on first use.
	Create  bool
	Options jms.ConsumerOptions
	// Selector is Options.Selector, compiled.
	Selector *selector.Selector
	Origin   jms.Origin
	Owner    queue.Taker
}

// Consume adds a consumer. On a topic, it reads the subscription that it asks for.
func (n *Namespace) Consume(r *Request, now jms.Time) (*queue.Consumer, error) {
	e, err := n.source(r)
	if err != nil {
		return nil, err
	}
	options, s := r.Options, r.Selector
	if e.topic != nil && (options.Ungrouped || options.Session != nil) {
		return nil, jms.Errorf(jms.NotAllowed, "%q is a topic: receive from one of its subscriptions", e.Address)
	}
	if e.topic != nil {
		if e, err = n.subscribe(e, r, now); err != nil {
			return nil, err
		}
		options.Browse, s = false, nil
	}
	if e.Subscriber.Name != "" && !e.Subscriber.Shared && e.queue.Consumers() > 0 && !options.Browse {
		return nil, jms.Errorf(jms.InUse, "the unshared durable subscription %q has a consumer already", e.Subscriber.Name)
	}
	if err := n.checkReceivable(e); err != nil {
		return nil, err
	}
	return e.queue.Consume(options, s, r.Owner, now)
}

// checkReceivable says why nothing can be received from an entity, if that is so.
func (n *Namespace) checkReceivable(e *entity) error {
	switch owner := n.ownerOf(e); {
	case owner.Settings.Status&jms.ReceiveDisabled != 0:
		return jms.Errorf(jms.Disabled, "%s %q is disabled for receiving", noun(owner.Address), owner.Address)
	case e.Settings.ForwardTo != "":
		return jms.Errorf(jms.NotAllowed, "%s %q forwards its messages to %q: receive from there", noun(e.Address), e.Address, e.Settings.ForwardTo)
	}
	return nil
}

// Queue returns the queue at an address, for an operation that needs no
// consumer. That of a topic has its scheduled messages.
func (n *Namespace) Queue(a jms.Address) (*queue.Queue, error) {
	if isPattern(a) {
		return nil, errPattern(a)
	}
	e, err := n.find(a, false)
	if err != nil {
		return nil, err
	}
	if e.queue == nil {
		return nil, jms.Errorf(jms.NotAllowed, "the temporary topic %q keeps no messages", a)
	}
	n.use(e)
	return e.queue, nil
}

// CheckReceivable says why no message can be taken from a queue, if that is so.
func (n *Namespace) CheckReceivable(q *queue.Queue) error { return n.checkReceivable(entityOf(q)) }

func (n *Namespace) source(r *Request) (*entity, error) {
	if r.Address.Name != "" {
		return n.find(r.Address, r.Create || isPattern(r.Address))
	}
	name := r.name()
	if e := n.byName[name]; e != nil {
		return e, nil
	}
	if name.clientID == "" {
		return nil, jms.Errorf(jms.NotFound, "no durable subscription without a client id is named %.100q", name.name)
	}
	return nil, jms.Errorf(jms.NotFound, "the client id %.100q has no durable subscription named %.100q", name.clientID, name.name)
}

// CloseConsumer removes a consumer. A non-durable subscription ends with its last.
func (n *Namespace) CloseConsumer(c *queue.Consumer, how jms.Ending, now jms.Time) {
	c.Close(how, now)
	e := entityOf(c.Queue())
	if n.use(e); e.isNonDurableSubscription() && !e.Deleted && e.queue.Consumers() == 0 {
		n.delete(e, nil, now)
	}
}

func (e *entity) isNonDurableSubscription() bool { return e.id == 0 && e.parent != nil }
