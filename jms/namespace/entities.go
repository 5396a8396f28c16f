package namespace

import (
	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/topic"
)

// Declare creates a queue, topic or subscription, or replaces its settings.
func (n *Namespace) Declare(a jms.Address, settings jms.Settings) error {
	if a.DeadLetter {
		return jms.Errorf(jms.NotAllowed, "%q cannot be declared: it comes with its queue", a)
	}
	a = n.qualify(a)
	if e := n.byAddress[a]; e != nil {
		n.define(e.id, a, settings)
		return nil
	}
	return n.create(a, settings)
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
		if !create {
			return nil, jms.Errorf(jms.NotFound, "%s %q does not exist, and creation on first use is off: "+
				"check the name, or start the broker without --no-auto-create", noun(a), a)
		}
		if err := n.create(a, jms.Settings{}); err != nil {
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
		if n.byAddress[jms.Address{Kind: jms.Queue, Name: a.Name}] == nil && n.topics[a.Name] != nil {
			a.Kind = jms.Topic
		}
	}
	return a
}

func noun(a jms.Address) string {
	switch {
	case a.Subscription != "":
		return "subscription"
	case a.Kind == jms.Topic:
		return "topic"
	}
	return "queue"
}

func (n *Namespace) create(a jms.Address, settings jms.Settings) error {
	if a.Subscription != "" {
		if _, err := n.find(jms.Address{Kind: jms.Topic, Name: a.Name}, true); err != nil {
			return err
		}
	}
	if err := n.checkRoom(); err != nil {
		return err
	}
	if err := n.Output.Durable.Store.Admit(len(a.Name) + len(a.Subscription)); err != nil {
		return err
	}
	n.define(n.lastID+2, a, settings)
	return nil
}

func (n *Namespace) checkRoom() error {
	if len(n.byAddress)+n.nonDurable.Len() >= MaxEntities {
		return jms.Errorf(jms.LimitExceeded, "the namespace has %d queues, topics and subscriptions, which is the limit", MaxEntities)
	}
	return nil
}

func (n *Namespace) define(id op.EntityID, a jms.Address, settings jms.Settings) {
	o := op.Op{Kind: op.Define, Entity: id, Definition: &op.Definition{Address: a, Settings: settings}}
	n.Apply(&o)
	n.Output.Record(&n.Output.Durable, o)
	n.defined = n.Output.Position
}

// Defined returns the newest operation that changed which entities there are.
// Whatever tells a client of one must wait for it.
func (n *Namespace) Defined() op.Position { return n.defined }

func (n *Namespace) applyDefinition(id op.EntityID, d op.Definition) {
	e := n.entity(id)
	if e == nil {
		e = n.add(id, d.Address)
	}
	e.Definition = d
	if e.queue == nil {
		e.topic.TimeToLive = d.Settings.TimeToLive
		return
	}
	settings := d.Settings.Or(n.cfg.Defaults)
	e.queue.Configure(settings)
	e.queue.DeadLetters.Configure(jms.Settings{LockDuration: settings.LockDuration})
}

func (n *Namespace) add(id op.EntityID, a jms.Address) *entity {
	e := &entity{id: id}
	n.byID.Put(uint64(id), e)
	n.byAddress[a] = e
	n.lastID = max(n.lastID, id)
	if a.Kind == jms.Topic {
		// A checkpoint can have a subscription before its topic.
		if n.topics[a.Name] == nil {
			n.topics[a.Name] = &topic.Topic{}
		}
		if e.topic = n.topics[a.Name]; a.Subscription == "" {
			return e
		}
	}
	deadLetters := &entity{id: id + 1}
	n.byID.Put(uint64(deadLetters.id), deadLetters)
	n.addQueue(deadLetters, nil)
	n.addQueue(e, deadLetters.queue)
	if e.topic != nil {
		e.topic.Subscribe(e.queue)
	}
	return e
}

func (n *Namespace) entity(id op.EntityID) *entity {
	if e := n.byID.Get(uint64(id)); e != nil {
		return *e
	}
	return nil
}
