package namespace

import (
	"cmp"
	"math"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/selector"
	"jetbus/jms/topic"
)

// find returns the entity at an address, and may create it on first use.
func (n *Namespace) find(a jms.Address, create bool) (*entity, error) {
	a = n.qualify(a)
	if a.DeadLetter && a.Kind == jms.Topic && a.Subscription == "" {
		a.Subscription = "NAME"
		return nil, jms.Errorf(jms.Invalid, "a topic has no dead-letter queue: read that of a subscription, as %q", a)
	}
	whole := a
	a.DeadLetter, a.Transfer = false, false
	if n.byAddress[a] == nil {
		if a.Temporary() || !create {
			return nil, n.errMissing(a)
		}
		if isPattern(a) {
			return n.add(0, op.Definition{Address: a}), nil // nothing keeps it, until it has a subscription
		}
		if err := n.create(n.firstUse(a), nil); err != nil {
			return nil, err
		}
	}
	e := n.byAddress[a]
	switch {
	case whole.Transfer:
		return &n.transferred, nil
	case whole.DeadLetter:
		return n.deadLettersOf(e), nil
	}
	return e, nil
}

func (n *Namespace) errMissing(a jms.Address) error {
	if a.Kind == jms.Queue && n.byAddress[topicAddress(a)] != nil {
		return jms.Errorf(jms.NotFound, "queue %q does not exist, but a topic of that name does, whose messages are in its subscriptions", a)
	}
	return errGone(a)
}

func errGone(a jms.Address) error {
	if a.Temporary() {
		return jms.Errorf(jms.NotFound, "the temporary %s %q is gone: its owner deleted it, or closed its connection", noun(a), a)
	}
	return jms.Errorf(jms.NotFound, "%s %q does not exist", noun(a), a)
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

// create makes an entity that is stored, if there is room. s is its subscriber's selector.
func (n *Namespace) create(d op.Definition, s *selector.Selector) error {
	err := n.canCreate(&d)
	if err == nil {
		n.build(d, s)
	}
	return err
}

// build also makes a subscription's topic, if that is missing.
func (n *Namespace) build(d op.Definition, s *selector.Selector) *entity {
	if t := topicAddress(d.Address); d.Address.Subscription != "" && n.byAddress[t] == nil && !t.Wildcard() {
		n.build(n.firstUse(t), nil)
	}
	d.Created, d.Updated = n.now, n.now
	e := n.add(n.lastID+2, d)
	n.define(e)
	n.register(e, s)
	return e
}

func (n *Namespace) canCreate(d *op.Definition) error {
	return n.checkRoomFor(1, len(d.Address.Name)+len(d.Address.Subscription)+len(d.Subscriber.Selector))
}

// checkRoomFor checks that so many entities can be stored, each of which may need a topic too.
func (n *Namespace) checkRoomFor(count, bytes int) error {
	if err := n.checkRoom(count); err != nil {
		return err
	}
	if int64(n.lastID) > math.MaxUint32-4*int64(count+1) {
		return jms.Errorf(jms.LimitExceeded, "the namespace has used up its entity numbers")
	}
	return n.Output.Durable.Store.Admit(bytes)
}

func (n *Namespace) checkRoom(count int) error {
	limit := min(cmp.Or(n.cfg.MaxEntities, MaxEntities), MaxEntities)
	if count > 0 && len(n.byAddress)+n.nonDurable.Len()+n.bulk+count > limit {
		return jms.Errorf(jms.LimitExceeded, "the namespace may have %d queues, topics and subscriptions, of which one with a long selector "+
			"counts as several: delete some, or raise the broker's --memory", limit)
	}
	return nil
}

// define stores an entity's definition as it is now.
func (n *Namespace) define(e *entity) {
	n.recordDefinition(op.Op{Kind: op.Define, Entity: e.id, Definition: new(e.Definition)})
}

// recordDefinition is for rules too: a crash must not undo one by which a message was routed.
func (n *Namespace) recordDefinition(o op.Op) {
	n.Output.Record(&n.Output.Durable, o)
	n.defined = n.Output.Position
}

// Defined returns the newest operation that changed which entities there are.
// Whatever tells a client of one must wait for it.
func (n *Namespace) Defined() op.Position { return n.defined }

// add builds an entity, which clients find once it is registered. With the id
// zero it is a temporary destination or a pattern.
func (n *Namespace) add(id op.EntityID, d op.Definition) *entity {
	e := &entity{id: id, Definition: d}
	switch {
	case d.Address == topicAddress(d.Address) || e.isTemplate():
		if e.topic = topic.New(); id != 0 {
			n.addQueue(e)
		}
	default:
		n.addQueue(e)
		e.queue.KeepsDeadLetters = id != 0
	}
	if id != 0 {
		n.byID.Put(uint64(id), e)
		n.lastID = max(n.lastID, id)
	}
	return e
}

// register puts an entity in service. A subscription's topic must be so already.
func (n *Namespace) register(e *entity, s *selector.Selector) {
	if e.isTemplate() {
		n.templates.add(e)
		return
	}
	n.byAddress[e.Address], e.used = e, n.now
	n.names.add(e)
	n.countForwards(e, 1)
	if e.Address.Subscription != "" {
		filter := topic.Filter{Selector: s}
		if e.Subscriber.NoLocal {
			filter.Except.ClientID = e.Subscriber.ClientID
		}
		n.attach(e, filter)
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
	settings := n.settingsOf(e)
	if e.topic != nil {
		for _, sub := range e.subscriptions() {
			n.configure(sub)
		}
		settings = jms.Settings{Express: settings.Express, MaxSize: settings.MaxSize}
	}
	if e.queue == nil {
		return
	}
	if e.isNonDurableSubscription() {
		settings.MaxSize = jms.Off // it may hold publishers up only for a bounded time
	}
	e.queue.Configure(settings)
	e.queue.SetForwarding(e.topic != nil || settings.ForwardTo != "")
	n.configureDeadLetters(e)
	if e.parent != nil {
		e.parent.topic.Refilter(e.queue, settings.Status&jms.SendDisabled != 0, e.Ruled)
		e.parent.topic.Measure(e.queue)
	}
	if e.Settings.AutoDeleteOnIdle > 0 {
		e.queue.Touch() // which sets its timer
	}
}

func (e *entity) subscriptions() (all []*entity) {
	for _, q := range e.topic.Subscriptions() {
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
