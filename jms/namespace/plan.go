package namespace

import (
	"slices"

	"jetbus/jms"
	"jetbus/jms/definition"
	"jetbus/jms/op"
	"jetbus/jms/topic"
)

// plan checks declarations against each other and the namespace, before any is applied.
type plan struct {
	*Namespace
	all      []Declaration
	declared map[jms.Address]*Declaration
	// rules has what each topic gains, by its name.
	rules map[string]ruleCounts
	// created counts the new entities, and bytes is about what all that is new takes in the store.
	created, bytes int
}

func (n *Namespace) newPlan(all []Declaration) *plan {
	all = slices.DeleteFunc(slices.Clone(all), func(d Declaration) bool {
		return d.Address.Kind == jms.Topic && isPattern(d.Address) && d.Settings == jms.Settings{} && d.Rules == nil
	})
	p := &plan{Namespace: n, all: all, declared: make(map[jms.Address]*Declaration, len(all)), rules: map[string]ruleCounts{}}
	for i := range all {
		all[i].Address = n.qualify(all[i].Address)
		p.declared[all[i].Address] = &all[i]
	}
	return p
}

func (p *plan) checkAll() error {
	for i := range p.all {
		if err := p.check(&p.all[i]); err != nil {
			return definition.Within(err, definition.PathOf(p.all[i].Address)...)
		}
	}
	if p.bytes == 0 {
		return nil
	}
	return p.checkRoomFor(p.created, p.bytes)
}

func (p *plan) check(d *Declaration) error {
	if err := checkManageable(d.Address); err != nil {
		return err
	}
	if isPattern(d.Address) {
		return errPatternDeclared
	}
	e := p.byAddress[d.Address]
	var old jms.Settings
	if e != nil {
		old = e.Settings
	} else {
		p.created, p.bytes = p.created+1, p.bytes+len(d.Address.String())
		if err := definition.CheckName(d.Address); err != nil {
			return err
		}
	}
	s := &d.Settings
	p.bytes += max(len(s.Notes)-len(old.Notes), 0)
	if e != nil && s.RequiresSession != old.RequiresSession && (!e.queue.Empty() || e.queue.InUse()) {
		return jms.Errorf(jms.NotAllowed, "whether it requires sessions cannot change while it has messages, sessions or consumers")
	}
	// What was right before the broker's flags changed is no reason to refuse another change.
	if *s != old {
		if err := definition.CheckEntity(d.Address, *s, p.inherited(d.Address)); err != nil {
			return err
		}
	}
	// Nor is a target that was deleted since.
	if s.ForwardTo != old.ForwardTo {
		if err := p.checkForward(d.Address, s.ForwardTo); err != nil {
			return err
		}
	}
	return p.checkRules(d, e)
}

// inherited returns what an entity will take what it leaves unset from.
func (p *plan) inherited(a jms.Address) jms.Settings {
	var fromTopic jms.Settings
	if t := topicAddress(a); a.Subscription != "" && p.declared[t] != nil {
		fromTopic = p.declared[t].Settings
	} else if a.Subscription != "" && p.byAddress[t] != nil {
		fromTopic = p.byAddress[t].Settings
	}
	return fromTopic.Or(p.brokerSettings())
}

// brokerSettings are the defaults, with the limit that an entity can only lower.
func (n *Namespace) brokerSettings() jms.Settings {
	s := n.cfg.Defaults
	s.MaxMessageSize = n.cfg.MaxMessageSize
	return s
}

// kindOf returns what a name will mean, or else AnyKind.
func (p *plan) kindOf(name string) jms.Kind {
	for _, kind := range [...]jms.Kind{jms.Queue, jms.Topic} {
		if a := (jms.Address{Kind: kind, Name: name}); !a.Temporary() && (p.byAddress[a] != nil || p.declared[a] != nil) {
			return kind
		}
	}
	return jms.AnyKind
}

// targetsOf takes the entity as it is now, or nil. A name that meant a topic still does.
func (p *plan) targetsOf(s *jms.Settings, e *entity) op.Targets {
	t := op.Targets{ToTopic: p.kindOf(s.ForwardTo) == jms.Topic, DeadLettersToTopic: p.kindOf(s.ForwardDeadLettersTo) == jms.Topic}
	if e != nil {
		t.ToTopic = t.ToTopic || (e.Targets.ToTopic && s.ForwardTo == e.Settings.ForwardTo)
		t.DeadLettersToTopic = t.DeadLettersToTopic || (e.Targets.DeadLettersToTopic && s.ForwardDeadLettersTo == e.Settings.ForwardDeadLettersTo)
	}
	return t
}

func (p *plan) checkForward(from jms.Address, name string) error {
	switch kind := p.kindOf(name); {
	case name == "":
	case kind == jms.AnyKind:
		return definition.Errorf("forward-to", "names %.100q, which is no queue or topic", name)
	case kind == from.Kind && topic.Matches(from.Name, name):
		return definition.Errorf("forward-to", "leads back to where the message came from")
	}
	return nil
}

// checkRules takes e as it is now, or nil.
func (p *plan) checkRules(d *Declaration, e *entity) error {
	if d.Rules == nil {
		return nil
	}
	if d.Address.Subscription == "" {
		return errNoRules(d.Address)
	}
	gain, seen := p.rules[d.Address.Name], make(map[string]bool, len(d.Rules))
	for _, r := range d.Rules {
		def := r.Definition()
		if seen[ruleKey(def.Name)] {
			return jms.Errorf(jms.Invalid, "two rules are named %.100q", def.Name)
		}
		seen[ruleKey(def.Name)] = true
		if gain.add(def, 1); e == nil || !e.rules.has(def) {
			p.bytes += ruleSize(def)
		}
	}
	if e != nil {
		for _, r := range e.rules.byNumber.From(0) {
			gain.add(r.definition, -1)
		}
	}
	p.rules[d.Address.Name] = gain
	return gain.check(p.byAddress[topicAddress(d.Address)])
}
