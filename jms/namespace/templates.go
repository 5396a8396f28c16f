package namespace

import (
	"cmp"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/definition"
	"jetbus/jms/op"
	"jetbus/jms/topic"
)

// A template is one of a document's patterns: the settings that a queue or topic
// starts with if it is created on first use. It is stored as an entity whose
// address has no kind, so checkpoints need not know of it, and no client can reach it.

// MaxTemplates limits them, since a first use may try each.
const MaxTemplates = 1000

// templates has the most specific first.
type templates []*entity

func (e *entity) isTemplate() bool { return e.Address.Kind == jms.AnyKind && e.Address.Name != "" }

// bySpecificity puts first the name with more plain words, and then the one with fewer that stand for any number.
func bySpecificity(e *entity, name string) int {
	count := func(name string) (plain, open int) {
		for word := range strings.SplitSeq(name, ".") {
			if word == jms.AnyWords || word == jms.AnyWordsClassic {
				open++
			} else if word != jms.OneWord {
				plain++
			}
		}
		return plain, open
	}
	ownPlain, ownOpen := count(e.Address.Name)
	plain, open := count(name)
	// Among equals, a letter comes before a wildcard.
	return cmp.Or(plain-ownPlain, ownOpen-open, cmp.Compare(name, e.Address.Name))
}

func (all *templates) add(e *entity) {
	i, _ := slices.BinarySearchFunc(*all, e.Address.Name, bySpecificity)
	*all = slices.Insert(*all, i, e)
}

func (all *templates) named(name string) *entity {
	if i, found := slices.BinarySearchFunc(*all, name, bySpecificity); found {
		return (*all)[i]
	}
	return nil
}

// firstUse returns what an entity is created as if nobody has declared it.
func (n *Namespace) firstUse(a jms.Address) op.Definition {
	d := op.Definition{Address: a}
	if a.Subscription != "" { // it inherits from its topic
		return d
	}
	if i := slices.IndexFunc(n.templates, func(e *entity) bool { return topic.Matches(e.Address.Name, a.Name) }); i >= 0 {
		d.Settings = definition.Only(n.templates[i].Settings, definition.PlaceOf(a))
	}
	switch target := n.qualify(jms.Address{Name: d.Settings.ForwardDeadLettersTo}); {
	case target.Kind == jms.Topic:
		d.Targets.DeadLettersToTopic = true
	case target == a: // the queue for dead letters may match the pattern that names it
		d.Settings.ForwardDeadLettersTo = jms.OwnDeadLetterQueue
	}
	return d
}

// checkTemplates takes those that are to be set, and how many are to be dropped.
func (p *plan) checkTemplates(names []string, set map[string]jms.Settings, dropped int) error {
	count := len(p.templates) - dropped
	for _, name := range names {
		err := definition.CheckPattern(name, set[name], p.brokerSettings())
		if p.templates.named(name) == nil {
			count, p.created, p.bytes = count+1, p.created+1, p.bytes+len(name)
		}
		if count > MaxTemplates {
			err = jms.Errorf(jms.LimitExceeded, "a namespace may have %d patterns, and no more", MaxTemplates)
		}
		if err != nil {
			return definition.Within(err, definition.PatternsKey, name)
		}
	}
	return nil
}

func (n *Namespace) setTemplate(name string, s jms.Settings) {
	if e := n.templates.named(name); e == nil {
		n.build(op.Definition{Address: jms.Address{Name: name}, Settings: s}, nil)
	} else if e.Settings != s {
		e.Settings, e.Updated = s, n.now
		n.define(e)
	}
}

func (n *Namespace) dropTemplate(name string) {
	if e := n.templates.named(name); e != nil {
		n.templates = slices.DeleteFunc(n.templates, func(other *entity) bool { return other == e })
		n.delete(e, nil, n.now)
	}
}
