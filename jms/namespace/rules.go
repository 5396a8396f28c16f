package namespace

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/op"
	"jetbus/jms/paged"
	"jetbus/jms/rule"
)

// rules is the stored rules of a subscription. Its topic has them in an index.
type rules struct {
	byNumber paged.Table[storedRule]
	byName   map[string]uint64
	last     uint64
	// sorted is nil from a change until the next listing.
	sorted []*jms.Rule
}

type storedRule struct {
	definition *jms.Rule
	compiled   *rule.Rule // nil during a replay
}

func ruleKey(name string) string { return strings.ToLower(name) }

func (all *rules) apply(o *op.Op) {
	if o.Kind == op.Rule {
		all.byNumber.Put(o.Seq, storedRule{definition: o.Rule})
	} else {
		all.byNumber.Delete(o.Seq)
	}
}

func (all *rules) named(name string) *jms.Rule {
	if number, ok := all.byName[ruleKey(name)]; ok {
		return all.byNumber.Get(number).definition
	}
	return nil
}

// has reports whether a rule is there already, but for when it was created.
func (all *rules) has(want *jms.Rule) bool {
	r := all.named(want.Name)
	return r != nil && r.Name == want.Name && reflect.DeepEqual(r.Filter, want.Filter) && reflect.DeepEqual(r.Action, want.Action)
}

func (e *entity) resumeRules() error {
	for number, r := range e.rules.byNumber.From(0) {
		compiled, err := rule.Compile(*r.definition)
		if err != nil {
			return err
		}
		*r = storedRule{compiled.Definition(), compiled}
		e.indexRule(number, compiled)
	}
	return nil
}

func (e *entity) indexRule(number uint64, r *rule.Rule) {
	all := &e.rules
	if all.byName == nil {
		all.byName = map[string]uint64{}
	}
	all.byName[ruleKey(r.Definition().Name)], all.last, all.sorted = number, number, nil
	e.parent.topic.Rules.Add(e.queue, r)
}

func (n *Namespace) addRule(e *entity, r *rule.Rule) {
	number := e.rules.last + 1
	e.rules.byNumber.Put(number, storedRule{r.Definition(), r})
	e.indexRule(number, r)
	n.recordDefinition(op.Op{Kind: op.Rule, Entity: e.id, Seq: number, Rule: r.Definition()})
}

func (n *Namespace) dropRule(e *entity, number uint64) {
	all := &e.rules
	r := *all.byNumber.Get(number)
	all.byNumber.Delete(number)
	delete(all.byName, ruleKey(r.definition.Name))
	all.sorted = nil
	e.parent.topic.Rules.Remove(e.queue, r.compiled)
	n.recordDefinition(op.Op{Kind: op.DropRule, Entity: e.id, Seq: number})
}

func (n *Namespace) dropRules(e *entity) { n.keepRules(e, nil) }

// keepRules drops all but those with the given keys.
func (n *Namespace) keepRules(e *entity, keys map[string]bool) {
	all := &e.rules.byNumber
	for number, ok := all.Next(0); ok; number, ok = all.Next(number + 1) {
		if !keys[ruleKey(all.Get(number).definition.Name)] {
			n.dropRule(e, number)
		}
	}
}

// setRules leaves the rules alone that are as they should be, so declaring them again stores nothing.
func (n *Namespace) setRules(e *entity, want []*rule.Rule) {
	n.beginRules(e)
	kept := map[string]bool{}
	for _, r := range want {
		kept[ruleKey(r.Definition().Name)] = e.rules.has(r.Definition())
	}
	n.keepRules(e, kept)
	for _, r := range want {
		if !kept[ruleKey(r.Definition().Name)] {
			n.addRule(e, r)
		}
	}
}

// beginRules stores the default rule, which a subscription has had implicitly until now.
func (n *Namespace) beginRules(e *entity) {
	if e.Ruled {
		return
	}
	e.Ruled = true
	n.define(e)
	n.configure(e)
	r, _ := rule.Compile(*e.defaultRule()) // a true filter always compiles
	n.addRule(e, r)
}

func (e *entity) defaultRule() *jms.Rule { return &jms.Rule{Name: jms.DefaultRule, Created: e.Created} }

// ruleNamed returns nil if the subscription has no such rule.
func (e *entity) ruleNamed(name string) *jms.Rule {
	if !e.Ruled && ruleKey(name) == ruleKey(jms.DefaultRule) {
		return e.defaultRule()
	}
	return e.rules.named(name)
}

func (n *Namespace) subscription(a jms.Address) (*entity, error) {
	if a.Subscription == "" {
		return nil, errNoRules(a)
	}
	return n.stored(a)
}

func errNoRules(a jms.Address) error {
	return jms.Errorf(jms.NotAllowed, "%q has no rules: only a subscription does", a)
}

func errNoSuchRule(a jms.Address, name string) error {
	return jms.Errorf(jms.NotFound, "subscription %q has no rule named %.100q", a, name)
}

// Rule returns one of a subscription's rules.
func (n *Namespace) Rule(a jms.Address, name string) (*jms.Rule, error) {
	e, err := n.subscription(a)
	if err != nil {
		return nil, err
	}
	if r := e.ruleNamed(name); r != nil {
		return r, nil
	}
	return nil, errNoSuchRule(a, name)
}

// Rules returns a page of a subscription's rules, by name.
func (n *Namespace) Rules(a jms.Address, p jms.Page) (page []*jms.Rule, more bool, err error) {
	e, err := n.subscription(a)
	if err != nil {
		return nil, false, err
	}
	all := &e.rules
	if !e.Ruled {
		all.sorted = []*jms.Rule{e.defaultRule()}
	} else if all.sorted == nil {
		for _, r := range all.byNumber.From(0) {
			all.sorted = append(all.sorted, r.definition)
		}
		slices.SortFunc(all.sorted, func(a, b *jms.Rule) int { return cmp.Compare(a.Name, b.Name) })
	}
	page, more = pageOf(all.sorted, p)
	return page, more, nil
}

// PutRule adds a rule, or else replaces the one of that name.
func (n *Namespace) PutRule(a jms.Address, r *rule.Rule, replace bool) error {
	e, err := n.subscription(a)
	if err != nil {
		return err
	}
	def := r.Definition()
	var gain ruleCounts
	gain.add(def, 1)
	switch old := e.ruleNamed(def.Name); {
	case old == nil && replace:
		return errNoSuchRule(a, def.Name)
	case old != nil && !replace:
		return jms.Errorf(jms.Exists, "subscription %q has a rule named %.100q already", a, old.Name)
	case old != nil:
		gain.add(old, -1)
	}
	if err := cmp.Or(gain.check(e.parent), n.Output.Durable.Store.Admit(ruleSize(def))); err != nil {
		return err
	}
	if n.beginRules(e); replace {
		n.dropRule(e, e.rules.byName[ruleKey(def.Name)])
	}
	n.addRule(e, r)
	n.use(e)
	return nil
}

// DeleteRule removes a rule. A subscription without any gets no messages.
func (n *Namespace) DeleteRule(a jms.Address, name string) error {
	e, err := n.subscription(a)
	if err != nil {
		return err
	}
	if e.ruleNamed(name) == nil {
		return errNoSuchRule(a, name)
	}
	n.beginRules(e)
	n.dropRule(e, e.rules.byName[ruleKey(name)])
	n.use(e)
	return nil
}
