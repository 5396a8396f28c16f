package namespace

import (
	"cmp"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/topic"
)

// plan checks declarations against each other and the namespace, before any is applied.
type plan struct {
	*Namespace
	declared map[jms.Address]bool
	// rules has what each topic gains, by its name.
	rules map[string]ruleCounts
	// created counts the new entities, and bytes is about what all that is new takes in the store.
	created, bytes int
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
		if err := checkPlainName(d.Address); err != nil {
			return err
		}
	}
	s := &d.Settings
	p.bytes += max(len(s.Notes)-len(old.Notes), 0)
	if e != nil && s.RequiresSession != old.RequiresSession && (!e.queue.Empty() || e.queue.InUse()) {
		return jms.Errorf(jms.NotAllowed, "whether it requires sessions cannot change while it has messages, sessions or consumers")
	}
	// A target that was deleted since is no reason to refuse another change.
	if s.ForwardTo != old.ForwardTo {
		if err := p.checkForward(d.Address, s.ForwardTo); err != nil {
			return err
		}
	}
	return cmp.Or(checkSettings(d.Address, s), p.checkRules(d, e))
}

// checkPlainName refuses a name with which a client would reach something else, or nothing.
func checkPlainName(a jms.Address) error {
	parsed, err := jms.ParseAddress(a.String(), a.Kind)
	if err == nil && parsed != a {
		err = jms.Errorf(jms.Invalid, "this is an address, not a plain name")
	}
	return err
}

func checkSettings(a jms.Address, s *jms.Settings) error {
	var problem string
	switch isSubscription, isTopic := a.Subscription != "", a == topicAddress(a); {
	case len(s.Notes) > jms.MaxNotes:
		return jms.Errorf(jms.Invalid, "its metadata takes %d bytes, over the limit of %d", len(s.Notes), jms.MaxNotes)
	case isTopic && (s.RequiresSession || s.ForwardTo != ""):
		problem = "a topic neither requires sessions nor forwards: set that on its subscriptions"
	case isSubscription && (s.Express || s.DetectDuplicates || s.MaxMessageSize != 0):
		problem = "a subscription is express, detects duplicates and limits the message size only by its topic: set that there"
	case s.Express && s.DetectDuplicates:
		problem = "an express entity cannot detect duplicates, since it stores nothing before it confirms"
	case s.RequiresSession && s.ForwardTo != "":
		problem = "an entity that requires sessions cannot have ForwardTo: let the one that it forwards to require them"
	case jms.Address{Name: s.ForwardTo}.Wildcard() || jms.Address{Name: s.ForwardDeadLettersTo}.Wildcard():
		problem = "nothing can be forwarded to a name with a wildcard: name one queue or topic"
	case a.Kind == jms.Queue && s.ForwardDeadLettersTo == a.Name:
		problem = "a queue cannot forward its dead letters to itself"
	default:
		return nil
	}
	return jms.Errorf(jms.Invalid, "%s", problem)
}

// kindOf returns what a name will mean, or else AnyKind.
func (p *plan) kindOf(name string) jms.Kind {
	for _, kind := range [...]jms.Kind{jms.Queue, jms.Topic} {
		if a := (jms.Address{Kind: kind, Name: name}); !a.Temporary() && (p.byAddress[a] != nil || p.declared[a]) {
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
		return jms.Errorf(jms.Invalid, "ForwardTo names %.100q, which is no queue or topic", name)
	case kind == from.Kind && topic.Matches(from.Name, name):
		return jms.Errorf(jms.Invalid, "ForwardTo leads back to where the message came from")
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
