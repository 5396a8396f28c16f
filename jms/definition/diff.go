package definition

import (
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
)

// Edit is the steps from a [State] to a [Document].
type Edit struct {
	// Entities are declared. One without notes keeps those that it has.
	Entities []jms.Declaration
	// Delete has each topic before its subscriptions.
	Delete       []jms.Address
	Patterns     map[string]jms.Settings
	DropPatterns []string
	// Seen has the entities on whose revision the steps depend.
	Seen map[jms.Address]Revision
}

type differ struct {
	*State
	prune   bool
	edit    Edit
	changes []Change
}

// Diff returns what makes the state agree with a document. Only with prune does that delete anything.
func (s *State) Diff(d *Document, prune bool) (Edit, []Change, error) {
	if len(d.Streams) > 0 {
		return Edit{}, nil, Within(Errorf(StreamKey, "can be set only in the server's configuration"), TopicsKey, d.Streams[0])
	}
	df := differ{State: s, prune: prune, changes: []Change{}, edit: Edit{Seen: map[jms.Address]Revision{}, Patterns: map[string]jms.Settings{}}}
	for i := range d.Entities {
		df.entity(d.Entities[i])
	}
	df.patterns(d.Patterns)
	if prune {
		if err := df.unlisted(d); err != nil {
			return Edit{}, nil, err
		}
	}
	return df.edit, df.changes, nil
}

func (df *differ) note(c Change, before, after map[string]any) bool {
	differs := c.between(before, after)
	if differs {
		df.changes = append(df.changes, c)
	}
	return differs
}

func (df *differ) entity(want jms.Declaration) {
	a, old := want.Address, df.Entities[want.Address]
	var before map[string]any
	if old != nil {
		before = Values(old.Settings)
	} else if old = new(Stored); a.Subscription == "" && a.Wildcard() {
		before = map[string]any{} // it is only where subscriptions are listed
	}
	first := len(df.changes)
	df.note(changeAt(a), before, Values(want.Settings))
	if want.Rules != nil {
		want.Rules = df.rules(a, old.Rules, want.Rules)
	}
	if !slices.ContainsFunc(df.changes[first:], func(c Change) bool { return c.Action != Keep }) {
		return
	}
	if df.edit.Entities = append(df.edit.Entities, want); want.Rules != nil {
		df.edit.Seen[a] = old.Revision
	}
}

// rules returns all that a subscription is to have.
func (df *differ) rules(a jms.Address, have []*jms.Rule, want []jms.Rule) []jms.Rule {
	about := func(name string) Change {
		return Change{Kind: "rule", Name: name, Topic: a.Name, Subscription: a.Subscription}
	}
	unlisted := make(map[string]*jms.Rule, len(have))
	for _, r := range have {
		unlisted[strings.ToLower(r.Name)] = r
	}
	all := make([]jms.Rule, 0, len(want))
	for _, r := range want {
		var before map[string]any
		old, after := unlisted[strings.ToLower(r.Name)], RuleOf(r).Tree()
		if delete(unlisted, strings.ToLower(r.Name)); old != nil {
			before = RuleOf(*old).Tree()
			before[nameKey], after[nameKey] = old.Name, r.Name
		}
		if !df.note(about(r.Name), before, after) {
			r = *old // which may be written in another way
		}
		all = append(all, r)
	}
	for _, key := range slices.Sorted(maps.Keys(unlisted)) {
		r := unlisted[key]
		df.note(about(r.Name), RuleOf(*r).Tree(), nil)
		// The default rule always gives way, since beside it no other would filter anything.
		if !df.prune && !isDefault(r) {
			df.changes[len(df.changes)-1].Action = Keep
			all = append(all, *r)
		}
	}
	return all
}

func (df *differ) patterns(want map[string]jms.Settings) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		var before map[string]any
		if old, ok := df.Patterns[name]; ok {
			before = Values(old)
		}
		if df.note(Change{Kind: placeNames[OnPattern], Name: name}, before, Values(want[name])) {
			df.edit.Patterns[name] = want[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(df.Patterns)) {
		if _, listed := want[name]; df.prune && !listed {
			df.note(Change{Kind: placeNames[OnPattern], Name: name}, Values(df.Patterns[name]), nil)
			df.edit.DropPatterns = append(df.edit.DropPatterns, name)
		}
	}
}

// unlisted deletes the entities that d lacks. A client's own subscription goes only with its topic.
func (df *differ) unlisted(d *Document) error {
	listed, gone := map[jms.Address]bool{}, map[jms.Address]bool{}
	for i := range d.Entities {
		a := d.Entities[i].Address
		listed[a], listed[jms.Address{Kind: a.Kind, Name: a.Name}] = true, true
	}
	for _, a := range df.addresses() {
		if e := df.Entities[a]; !listed[a] && (!e.Client || gone[jms.Address{Kind: jms.Topic, Name: a.Name}]) {
			c := changeAt(a)
			c.Messages, gone[a] = e.Messages, true
			df.note(c, Values(e.Settings), nil)
			df.edit.Delete, df.edit.Seen[a] = append(df.edit.Delete, a), e.Revision
		}
	}
	among := func(set map[jms.Address]bool, name string) bool {
		return set[jms.Address{Kind: jms.Queue, Name: name}] || set[jms.Address{Kind: jms.Topic, Name: name}]
	}
	for i := range d.Entities {
		e := &d.Entities[i]
		for _, t := range [][2]string{{"forward-to", e.Settings.ForwardTo}, {"forward-dead-letters-to", e.Settings.ForwardDeadLettersTo}} {
			if key, name := t[0], t[1]; among(gone, name) && !among(listed, name) {
				return Within(Errorf(key, "names %.100q, which pruning would delete: list it too", name), PathOf(e.Address)...)
			}
		}
	}
	return nil
}
