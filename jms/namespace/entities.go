package namespace

import (
	"math"
	"slices"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/selector"
	"jetbus/jms/topic"
)

// Declare creates a queue, topic or subscription, or replaces its settings.
func (n *Namespace) Declare(a jms.Address, settings jms.Settings) error {
	if a.DeadLetter {
		return jms.Errorf(jms.NotAllowed, "%q cannot be declared: it comes with its queue", a)
	}
	if a.Temporary() {
		return jms.Errorf(jms.NotAllowed, "%q cannot be declared: it is the name of a temporary destination", a)
	}
	a = n.qualify(a)
	e := n.byAddress[a]
	if e == nil {
		return n.create(op.Definition{Address: a, Settings: settings}, nil)
	}
	if e.Settings != settings {
		e.Settings = settings
		n.define(e)
		n.configure(e)
	}
	return nil
}

// find returns the entity at an address, and may create it on first use.
func (n *Namespace) find(a jms.Address, create bool) (*entity, error) {
	a = n.qualify(a)
	if a.DeadLetter && a.Kind == jms.Topic && a.Subscription == "" {
		a.Subscription = "NAME"
		return nil, jms.Errorf(jms.Invalid, "a topic has no dead-letter queue: read that of a subscription, as %q", a)
	}
	deadLetter := a.DeadLetter
	a.DeadLetter = false
	if n.byAddress[a] == nil {
		if a.Temporary() {
			return nil, errGone(a)
		}
		if !create {
			return nil, jms.Errorf(jms.NotFound, "%s %q does not exist, and creation on first use is off: "+
				"check the name, or start the broker without --no-auto-create", noun(a), a)
		}
		if err := n.create(op.Definition{Address: a}, nil); err != nil {
			return nil, err
		}
	}
	e := n.byAddress[a]
	if deadLetter {
		return n.entity(e.id + 1), nil
	}
	return e, nil
}

// qualify gives a kind to an address that has none.
func (n *Namespace) qualify(a jms.Address) jms.Address {
	if a.Kind == jms.AnyKind {
		a.Kind = jms.Queue
		if n.byAddress[jms.Address{Kind: jms.Queue, Name: a.Name}] == nil && n.byAddress[topicAddress(a)] != nil {
			a.Kind = jms.Topic
		}
	}
	return a
}

func topicAddress(a jms.Address) jms.Address { return jms.Address{Kind: jms.Topic, Name: a.Name} }

func noun(a jms.Address) string {
	switch {
	case a.Subscription != "":
		return "subscription"
	case a.Kind == jms.Topic:
		return "topic"
	}
	return "queue"
}

// create makes an entity that is stored. s is its subscriber's selector.
func (n *Namespace) create(d op.Definition, s *selector.Selector) error {
	if d.Address.Subscription != "" {
		if _, err := n.find(topicAddress(d.Address), true); err != nil {
			return err
		}
	}
	if err := n.canCreate(&d); err != nil {
		return err
	}
	e := n.add(n.lastID+2, d)
	n.define(e)
	n.register(e, s)
	return nil
}

func (n *Namespace) canCreate(d *op.Definition) error {
	if err := n.checkRoom(); err != nil {
		return err
	}
	if n.lastID > math.MaxUint32-4 {
		return jms.Errorf(jms.LimitExceeded, "the namespace has used up its entity numbers")
	}
	return n.Output.Durable.Store.Admit(len(d.Address.Name) + len(d.Address.Subscription) + len(d.Subscriber.Selector))
}

func (n *Namespace) checkRoom() error {
	if len(n.byAddress)+n.nonDurable.Len() >= MaxEntities {
		return jms.Errorf(jms.LimitExceeded, "the namespace has %d queues, topics and subscriptions, which is the limit", MaxEntities)
	}
	return nil
}

// define stores an entity's definition as it is now.
func (n *Namespace) define(e *entity) {
	n.Output.Record(&n.Output.Durable, op.Op{Kind: op.Define, Entity: e.id, Definition: new(e.Definition)})
	n.defined = n.Output.Position
}

// Defined returns the newest operation that changed which entities there are.
// Whatever tells a client of one must wait for it.
func (n *Namespace) Defined() op.Position { return n.defined }

// add builds an entity, which clients find once it is registered. With the id
// zero it is a temporary destination.
func (n *Namespace) add(id op.EntityID, d op.Definition) *entity {
	e := &entity{id: id, Definition: d}
	switch {
	case d.Address == topicAddress(d.Address):
		e.topic = topic.New()
	case id == 0:
		n.addQueue(e, nil)
	default:
		deadLetters := &entity{id: id + 1}
		n.byID.Put(uint64(deadLetters.id), deadLetters)
		n.addQueue(deadLetters, nil)
		n.addQueue(e, deadLetters.queue)
	}
	if id != 0 {
		n.byID.Put(uint64(id), e)
		n.lastID = max(n.lastID, id)
	}
	return e
}

// register puts an entity in service. A subscription's topic must be so already.
func (n *Namespace) register(e *entity, s *selector.Selector) {
	n.byAddress[e.Address] = e
	if e.Address.Subscription != "" {
		filter := topic.Filter{Selector: s}
		if e.Subscriber.NoLocal {
			filter.Except.ClientID = e.Subscriber.ClientID
		}
		n.attach(e, n.byAddress[topicAddress(e.Address)], filter)
	}
	n.configure(e)
}

// settingsOf returns the settings that are in force for an entity.
func (n *Namespace) settingsOf(e *entity) jms.Settings {
	if e.parent != nil {
		return e.Settings.Or(n.settingsOf(e.parent))
	}
	return e.Settings.Or(n.cfg.Defaults)
}

func (n *Namespace) configure(e *entity) {
	if e.topic != nil {
		for _, sub := range e.subscriptions() {
			n.configure(sub)
		}
		return
	}
	settings := n.settingsOf(e)
	if e.isNonDurableSubscription() {
		settings.MaxSize = jms.Off // it may hold publishers up only for a bounded time
	}
	e.queue.Configure(settings)
	if e.queue.DeadLetters != nil {
		e.queue.DeadLetters.Configure(jms.Settings{LockDuration: settings.LockDuration})
	}
	if e.parent != nil {
		e.parent.topic.Measure(e.queue)
	}
}

func (e *entity) subscriptions() (all []*entity) {
	durable, nonDurable := e.topic.Subscriptions()
	for _, q := range slices.Concat(durable, nonDurable) {
		all = append(all, entityOf(q))
	}
	return all
}

func (n *Namespace) entity(id op.EntityID) *entity {
	if e := n.byID.Get(uint64(id)); e != nil {
		return *e
	}
	return nil
}
