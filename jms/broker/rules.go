package broker

import (
	"time"

	"jetbus/jms"
	"jetbus/jms/rule"
)

func compile(r jms.Rule) (*rule.Rule, error) {
	r.Created = jms.TimeOf(time.Now())
	return rule.Compile(r)
}

// PutRule adds a rule to a subscription, and answers with it in Rules. Names of rules ignore case.
type PutRule struct {
	Address jms.Address
	Rule    jms.Rule
	// Replace needs a rule of that name, where otherwise there must be none.
	Replace bool
}

func (r PutRule) prepare() action {
	compiled, err := compile(r.Rule)
	if err != nil {
		return refuse(err)
	}
	return func(o *owner, a *asking) error {
		a.answer.Rules = []jms.Rule{*compiled.Definition()}
		return o.ns.PutRule(o.spell(a.conn, r.Address), compiled, r.Replace)
	}
}

// DeleteRule removes a rule.
type DeleteRule struct {
	Address jms.Address
	Name    string
}

func (r DeleteRule) prepare() action {
	return func(o *owner, a *asking) error { return o.ns.DeleteRule(o.spell(a.conn, r.Address), r.Name) }
}

// GetRule answers with one of Rules.
type GetRule struct {
	Address jms.Address
	Name    string
}

func (r GetRule) prepare() action {
	return func(o *owner, a *asking) error {
		found, err := o.ns.Rule(o.spell(a.conn, r.Address), r.Name)
		if err == nil {
			a.answer.Rules = []jms.Rule{*found}
		}
		return err
	}
}

// ListRules answers with a subscription's Rules and More, in the order of their names.
type ListRules struct {
	Address jms.Address
	jms.Page
}

func (r ListRules) prepare() action {
	return func(o *owner, a *asking) error {
		page, more, err := o.ns.Rules(o.spell(a.conn, r.Address), r.Page)
		for _, found := range page {
			a.answer.Rules = append(a.answer.Rules, *found)
		}
		a.answer.More = more
		return err
	}
}
