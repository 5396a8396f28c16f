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

// MaxTemplates limits them, since a first use may match each.
const MaxTemplates = 1000

// templates finds them by name, and by a name that they match.
type templates struct {
	named map[string]*entity
	// index knows each by its topic, which is otherwise unused.
	index topic.Patterns
	of    map[*topic.Topic]*entity
}

func (e *entity) isTemplate() bool { return e.Address.Kind == jms.AnyKind && e.Address.Name != "" }

func (all *templates) add(e *entity) {
	if all.named == nil {
		all.named, all.of = map[string]*entity{}, map[*topic.Topic]*entity{}
	}
	all.named[e.Address.Name], all.of[e.topic] = e, e
	all.index.Add(e.Address.Name, e.topic)
}

func (all *templates) remove(e *entity) {
	delete(all.named, e.Address.Name)
	delete(all.of, e.topic)
	all.index.Remove(e.Address.Name, e.topic)
}

// settingsFor returns those of the most specific template that matches a name.
func (all *templates) settingsFor(name string) jms.Settings {
	matches := all.index.Match(name)
	if len(matches) == 0 {
		return jms.Settings{}
	}
	best := slices.MinFunc(matches, func(a, b *topic.Topic) int { return bySpecificity(all.of[a].Address.Name, all.of[b].Address.Name) })
	return all.of[best].Settings
}

// bySpecificity puts first the pattern with more plain words, then the one with fewer
// that stand for any number, and then the one whose first wildcard comes later.
func bySpecificity(a, b string) int {
	rank := func(pattern string) []int {
		var plain, open, leading int
		for i, word := range strings.Split(pattern, ".") {
			if word == jms.AnyWords || word == jms.AnyWordsClassic {
				open++
			} else if word != jms.OneWord {
				plain++
			}
			if plain == i+1 {
				leading++
			}
		}
		return []int{-plain, open, -leading}
	}
	return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// firstUse returns what an entity is created as if nobody has declared it.
func (n *Namespace) firstUse(a jms.Address) op.Definition {
	d := op.Definition{Address: a}
	if a.Subscription != "" { // it inherits from its topic
		return d
	}
	d.Settings = definition.Only(n.templates.settingsFor(a.Name), definition.PlaceOf(a))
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
	count := len(p.templates.named) - dropped
	for _, name := range names {
		err := definition.CheckPattern(name, set[name], p.brokerSettings())
		if p.templates.named[name] == nil {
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
	if e := n.templates.named[name]; e == nil {
		n.build(op.Definition{Address: jms.Address{Name: name}, Settings: s}, nil)
	} else if e.Settings != s {
		e.Settings, e.Updated = s, n.now
		n.define(e)
	}
}

func (n *Namespace) dropTemplate(name string) {
	if e := n.templates.named[name]; e != nil {
		n.templates.remove(e)
		n.delete(e, nil, n.now)
	}
}
