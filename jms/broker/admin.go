package broker

import (
	"fmt"
	"strings"

	"jetbus/jms"
	"jetbus/jms/namespace"
	"jetbus/jms/rule"
)

// Create makes an entity, and answers with it in Entities. It is refused if a
// queue or a topic has the name, or if a subscription's topic is missing.
type Create struct{ jms.Declaration }

func (r Create) prepare() action {
	d, err := compileDeclaration(&r.Declaration)
	if err != nil {
		return refuse(err)
	}
	return func(o *owner, a *asking) error {
		if d.Address.Subscription == "" {
			d.Address.Name = o.spellName(a.conn, d.Address.Name)
		} else {
			d.Address = o.spell(a.conn, d.Address)
		}
		o.spellForwards(a.conn, &d.Settings)
		if err := o.ns.Create(d); err != nil {
			return err
		}
		return o.describe(a, d.Address)
	}
}

func compileDeclaration(d *jms.Declaration) (namespace.Declaration, error) {
	compiled := namespace.Declaration{Address: d.Address, Settings: d.Settings}
	if d.Rules != nil {
		compiled.Rules = make([]*rule.Rule, len(d.Rules))
	}
	for i, r := range d.Rules {
		var err error
		if compiled.Rules[i], err = compile(r); err != nil {
			return compiled, fmt.Errorf("subscription %.100q: rule %.100q: %w", d.Address, r.Name, err)
		}
	}
	return compiled, nil
}

func compileDeclarations(entities []jms.Declaration) (all []namespace.Declaration, err error) {
	all = make([]namespace.Declaration, len(entities))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = compileDeclaration(&entities[i])
	}
	return all, err
}

// Update replaces an entity's settings, and answers with it in Entities.
// RequiresSession can change only while the entity is empty and has no consumer.
type Update struct {
	Address jms.Address
	// Change is given the entity's own settings. It runs on the broker's goroutine, and must not block.
	Change func(jms.Settings) (jms.Settings, error)
}

func (r Update) prepare() action {
	return func(o *owner, a *asking) error {
		old, err := o.ns.Describe(o.spell(a.conn, r.Address))
		if err != nil {
			return err
		}
		settings, err := r.Change(old.Settings)
		if err != nil {
			return err
		}
		o.spellForwards(a.conn, &settings)
		if err := o.ns.Update(namespace.Declaration{Address: old.Address, Settings: settings}, old.Settings); err != nil {
			return err
		}
		return o.describe(a, old.Address)
	}
}

// Declare creates or updates many entities at once, a topic before its subscriptions.
// They may forward to each other in any order. An error names the entity.
type Declare struct{ Entities []jms.Declaration }

func (r Declare) prepare() action {
	all, err := compileDeclarations(r.Entities)
	if err != nil {
		return refuse(err)
	}
	return func(o *owner, _ *asking) error { return o.ns.Declare(all...) }
}

// Delete removes an entity with its messages, and a topic with its subscriptions.
type Delete struct{ Address jms.Address }

func (r Delete) prepare() action {
	return func(o *owner, a *asking) error { return o.ns.Delete(o.spell(a.conn, r.Address)) }
}

// Describe answers with one of Entities, which has its notices.
type Describe struct{ Address jms.Address }

func (r Describe) prepare() action {
	return func(o *owner, a *asking) error { return o.describe(a, o.spell(a.conn, r.Address)) }
}

func (o *owner) describe(a *asking, address jms.Address) error {
	d, err := o.ns.Describe(address)
	if err != nil {
		return err
	}
	d.Notices = append(o.ns.Notices(d.Address), o.producerNotices(d.Address)...)
	a.answer.Entities = []jms.Description{d}
	return nil
}

// List answers with Entities and More, in the order of their names: the queues
// or the topics if Address has only a kind, or else that topic's subscriptions.
// A long one takes several turns, so later commands can overtake it.
type List struct {
	Address jms.Address
	// Subscriptions lists those of all topics instead, by topic.
	Subscriptions bool
	// Search keeps those whose name has it, in any case. With Subscriptions, the topic's name counts too.
	Search string
	jms.Page
}

func (r List) prepare() action {
	l := namespace.Listing{Subscriptions: r.Subscriptions, Search: strings.ToLower(r.Search), Paging: r.Begin()}
	return inTurns(func(o *owner, a *asking) (done bool, err error) {
		l.Address, l.Visible = o.spell(a.conn, r.Address), o.visibleTo(a.conn)
		done, err = o.ns.List(&l)
		a.answer.Entities, a.answer.More = l.Entities, l.More
		return done, err
	})
}
