package namespace

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/queue"
	"jetbus/jms/selector"
	"jetbus/jms/topic"
)

// subscriptionName is how JMS knows a subscription. The topic is no part of it.
type subscriptionName struct {
	durable        bool
	clientID, name string
}

func (e *entity) name() subscriptionName {
	return subscriptionName{e.id != 0, e.Subscriber.ClientID, e.Subscriber.Name}
}

// subscriber returns what the request asks of a subscription.
func (r *Request) subscriber() op.Subscriber {
	asked := r.Options.Subscription
	s := op.Subscriber{Selector: r.Selector.String(), Shared: asked.Shared, NoLocal: asked.NoLocal}
	if asked.Durable || asked.Shared {
		s.Name = asked.Name
		if !asked.Global {
			s.ClientID = r.Origin.ClientID
		}
	}
	return s
}

func (r *Request) name() subscriptionName {
	s := r.subscriber()
	return subscriptionName{r.Options.Subscription.Durable, s.ClientID, s.Name}
}

// attach joins a subscription to its topic or pattern.
func (n *Namespace) attach(e *entity, f topic.Filter) {
	e.parent, e.bulk = n.parentOf(e.Address), f.Selector.Weight()/EntityWeight
	n.bulk += e.bulk
	e.parent.topic.Subscribe(e.queue, f, e.Ruled)
	if isPattern(e.parent.Address) {
		n.names.relist(e.parent)
	}
	if e.Subscriber.Name != "" {
		n.byName[e.name()] = e
	}
	if e.id == 0 {
		n.nonDurable.Put(e.queue.Issuer, e)
	}
}

func (n *Namespace) detach(e *entity) {
	n.bulk -= e.bulk
	n.dropRules(e)
	e.parent.topic.Unsubscribe(e.queue)
	n.leave(e.parent)
	delete(n.byName, e.name())
	n.nonDurable.Delete(e.queue.Issuer)
}

// subscribe finds or makes a consumer's subscription to the topic or pattern t, by the
// rules of JMS 2.0, section 8.3.
func (n *Namespace) subscribe(t *entity, r *Request, now jms.Time) (*entity, error) {
	want, durable := r.subscriber(), r.Options.Subscription.Durable
	if err := checkSubscriber(t, &want, durable); err != nil {
		return nil, err
	}
	old := n.byName[r.name()]
	switch {
	case old == nil:
	case old.Subscriber.Shared != want.Shared:
		return nil, jms.Errorf(jms.InUse, "the durable subscription %q exists, and is %s: unsubscribe it first, or use another name",
			want.Name, sharing(old.Subscriber.Shared))
	case topic.Same(old.Address.Name, t.Address.Name) && old.Subscriber.NoLocal == want.NoLocal && selector.Same(old.Subscriber.Selector, want.Selector):
		return old, nil
	case old.queue.InUse():
		return nil, errChanged(want.Name)
	}
	if durable {
		return n.subscribeDurably(t, old, r, now)
	}
	if err := n.checkRoom(1); err != nil {
		return nil, err
	}
	if old != nil {
		n.delete(old, nil, now)
	}
	e := &entity{Definition: op.Definition{Address: t.Address, Subscriber: want}, expendable: r.Options.Subscription.Expendable}
	n.addQueue(e)
	filter := topic.Filter{Selector: r.Selector}
	if want.NoLocal {
		filter.Except.Connection = r.Origin.Connection
	}
	n.attach(e, filter)
	n.configure(e)
	return e, nil
}

func checkSubscriber(t *entity, s *op.Subscriber, durable bool) error {
	switch {
	case (durable || s.Shared) && s.Name == "":
		return jms.Errorf(jms.Invalid, "a durable or shared subscription needs a name")
	case len(s.Name) > jms.MaxNameLength || len(s.ClientID) > jms.MaxNameLength:
		return jms.Errorf(jms.Invalid, "a subscription's name and its client id may have %d bytes each", jms.MaxNameLength)
	case s.NoLocal && (s.Shared || (durable && s.ClientID == "")):
		return jms.Errorf(jms.Invalid, "no-local needs an unshared subscription and, for a durable one, a client id")
	case durable && t.Address.Temporary():
		return jms.Errorf(jms.NotAllowed, "the temporary topic %q cannot have a durable subscription", t.Address)
	}
	return nil
}

// subscribeDurably makes a durable subscription in place of old, which may be
// nil. Its address is TOPIC/Subscriptions/NAME, so one that was made by that
// address is the same subscription, and takes the name.
func (n *Namespace) subscribeDurably(t, old *entity, r *Request, now jms.Time) (*entity, error) {
	d := op.Definition{Address: t.Address, Subscriber: r.subscriber()}
	if d.Address.Subscription = d.Subscriber.Name; d.Subscriber.ClientID != "" {
		d.Address.Subscription = d.Subscriber.ClientID + "|" + d.Subscriber.Name // JMS clients allow no | in a name
	}
	there := n.byAddress[d.Address]
	adopt := there != nil && there != old && d.Subscriber.Selector == "" && !d.Subscriber.NoLocal
	switch {
	case there == nil || there == old:
	case there.Subscriber.Name != "":
		return nil, jms.Errorf(jms.InUse, "%q is the address of another client's subscription: use another name", d.Address)
	case there.queue.InUse() && (!adopt || !d.Subscriber.Shared):
		return nil, errChanged(d.Subscriber.Name)
	}
	if err := cmp.Or(n.checkTakeOver(there, adopt), n.canCreate(&d)); err != nil {
		return nil, err
	}

	replaced := jms.Errorf(jms.NotFound, "the subscription %q was replaced by one with another topic or selector", d.Subscriber.Name)
	switch {
	case old == nil:
	case old.Adopted && old != there:
		// Whoever made it by its address still counts on it, so only the name moves.
		n.rename(old, op.Subscriber{})
	default:
		n.delete(old, replaced, now)
	}
	if adopt {
		n.rename(there, d.Subscriber)
		return there, nil
	}
	if there != nil {
		if d.Settings, d.Targets = there.Settings, there.Targets; there != old {
			n.delete(there, replaced, now)
		}
	}
	err := n.create(d, r.Selector)
	return n.byAddress[d.Address], err
}

// checkTakeOver says why a subscriber must not adopt or replace the subscription at its address, which may be nil.
func (n *Namespace) checkTakeOver(there *entity, adopt bool) error {
	switch {
	case there == nil:
		return nil
	case !adopt && there.Ruled && there.Subscriber.Name == "":
		return jms.Errorf(jms.InUse, "the subscription %q has rules, and a selector or no-local would replace it: use another name", there.Address)
	}
	return n.checkReceivable(there)
}

// rename gives a name to a subscription that was made by its address, or takes it back.
func (n *Namespace) rename(e *entity, s op.Subscriber) {
	delete(n.byName, e.name())
	if e.Subscriber, e.Adopted = s, s.Name != ""; e.Adopted {
		n.byName[e.name()] = e
	}
	n.define(e)
}

// Unsubscribe deletes the subscription of a consumer that has closed, if JMS
// knows it as a durable one.
func (n *Namespace) Unsubscribe(c *queue.Consumer, now jms.Time) error {
	switch e := entityOf(c.Queue()); {
	case e.id == 0 || e.Subscriber.Name == "" || e.Deleted:
	case e.queue.InUse():
		return jms.Errorf(jms.InUse,
			"the subscription %q cannot be deleted while it has a consumer, or a message that is not yet acknowledged", e.Subscriber.Name)
	default:
		n.delete(e, jms.Errorf(jms.NotFound, "the subscription %q was deleted", e.Subscriber.Name), now)
	}
	return nil
}

func sharing(shared bool) string {
	if shared {
		return "shared"
	}
	return "unshared"
}

func errChanged(name string) error {
	return jms.Errorf(jms.InUse,
		"the subscription %q is in use with another topic, selector or no-local: ask for the same, or close its consumers first", name)
}
