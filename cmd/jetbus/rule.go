package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/cmd/jetbus/internal/exit"
	"jetbus/jms"
	"jetbus/jms/definition"
)

type ruleCommands struct {
	Create createRuleCommand `cmd:"" aliases:"add" help:"Let more messages into a subscription, or change them as they enter."`
	List   listRulesCommand  `cmd:"" aliases:"ls" help:"List a subscription's rules."`
	Show   showRuleCommand   `cmd:"" aliases:"info" help:"Show one rule."`
	Update updateRuleCommand `cmd:"" aliases:"edit" help:"Change a rule's filter or its action, and keep the other."`
	Delete deleteRuleCommand `cmd:"" aliases:"rm" help:"Delete a rule."`
	Test   testRulesCommand  `cmd:"" help:"Say which subscriptions would get a message, and why the others would not. Nothing is sent."`
}

// ruleFlags give a rule a filter, an action or both.
type ruleFlags struct {
	SQL         *string           `group:"Rule" name:"sql" placeholder:"CONDITION" help:"Take the messages for which this holds, such as \"price > 10 AND sys.Label = 'sale'\"."`
	Correlation map[string]string `group:"Rule" mapsep:"none" placeholder:"HEADER=TEXT" help:"Instead, take those with this value in one of ${correlationKeys}. May be repeated."`
	Property    properties        `group:"Rule" placeholder:"NAME=VALUE" help:"Likewise for a property: text, or with NAME:=VALUE a number or a boolean."`
	Action      *string           `group:"Rule" placeholder:"STATEMENTS" help:"Change the subscription's copy, such as \"SET region = 'west'\". An empty one removes the action."`
}

func (f *ruleFlags) correlates() bool { return len(f.Correlation)+len(f.Property) > 0 }

func (f *ruleFlags) givesRule() bool { return f.SQL != nil || f.correlates() || f.Action != nil }

// applyTo replaces the parts of r that were given.
func (f *ruleFlags) applyTo(r definition.Rule) (definition.Rule, error) {
	switch {
	case f.SQL != nil && f.correlates():
		return r, exit.Errorf(exit.Usage, "a rule has one filter: give either --sql, or --correlation and --property")
	case f.SQL != nil && strings.TrimSpace(*f.SQL) == "":
		return r, exit.Errorf(exit.Usage, "--sql is empty: to take every message, write --sql 1=1")
	case f.SQL != nil:
		r.SQL, r.Correlation = *f.SQL, nil
	case f.correlates():
		var filter definition.Rule
		headers, _ := json.Marshal(map[string]any{"correlation": f.Correlation}) // they are strings
		if err := json.Unmarshal(headers, &filter); err != nil {
			return r, exit.With(exit.Usage, err)
		}
		r.SQL, r.Parameters, r.Correlation = "", nil, filter.Correlation
		r.Correlation.Properties = f.Property.typed()
	}
	if f.Action != nil {
		if r.Action = *f.Action; r.Action == "" {
			r.ActionParameters = nil
		}
	}
	return r, nil
}

type ruleName struct {
	Subscription string `arg:"" predictor:"subscription" help:"The subscription, as TOPIC::NAME or TOPIC/Subscriptions/NAME."`
	Name         string `arg:"" name:"rule" help:"The rule."`
}

func (n ruleName) target() (target, error) {
	if n.Name == "" {
		return target{}, exit.Errorf(exit.Usage, "the rule's name is empty; if it is $Default, put it in single quotes")
	}
	return subscriptionName{Topic: n.Subscription}.target()
}

// ruleCall is what the commands on one rule have in common.
type ruleCall struct{ entityFlags[ruleName] }

func (c *ruleCall) do(ctx context.Context, broker *admin.Client, t target, method string, in, out any) error {
	err := broker.Do(ctx, method, t.path("rules", c.Naming.Name), in, out)
	if exit.CodeOf(err) == exit.NotFound {
		return fmt.Errorf("%w\nSee what there is with: jetbus rule list %s", err, shellWord(t.address()))
	}
	return err
}

// changed reports a change, and what may surprise about the rules that the subscription now has.
func (c *ruleCall) changed(ctx context.Context, stdio *streams, broker *admin.Client, t target, done string, value any) error {
	return c.print(stdio, value, func(r *report) {
		r.line("%s rule %q of %v.", done, c.Naming.Name, t)
		rules, err := admin.List[definition.NamedRule](ctx, broker, t.path("rules"))
		switch open := slices.IndexFunc(rules, takesAll); {
		case err != nil: // the change was made all the same
		case len(rules) == 0:
			r.line("With no rule, it takes no message.")
		case len(rules) > 1 && open >= 0 && rules[open].Name == jms.DefaultRule:
			r.line("It still takes every message. To stop that: jetbus rule delete %s %s", shellWord(t.address()), shellWord(jms.DefaultRule))
		}
	})
}

func takesAll(r definition.NamedRule) bool { return r.SQL == "" && r.Correlation == nil }

type createRuleCommand struct {
	ruleCall
	ruleFlags
}

// Run makes, with no filter, a rule that takes every message.
func (c *createRuleCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	rule := definition.NamedRule{Name: c.Naming.Name}
	if rule.Rule, err = c.applyTo(rule.Rule); err != nil {
		return err
	}
	if err := broker.Do(ctx, http.MethodPost, t.path("rules"), rule, nil); admin.Exists(err) {
		return fmt.Errorf("%w\nChange it with: jetbus rule update %s %s", err, shellWord(t.address()), shellWord(rule.Name))
	} else if err != nil {
		return t.explain(ctx, broker, err)
	}
	return c.changed(ctx, stdio, broker, t, "Created", rule)
}

type updateRuleCommand struct {
	ruleCall
	ruleFlags
}

// Run replaces the rule in one step, so that no message is missed.
func (c *updateRuleCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	if !c.givesRule() {
		return exit.Errorf(exit.Usage, "nothing to change: give --sql, --correlation, --property or --action")
	}
	var rule definition.NamedRule
	if err := c.do(ctx, broker, t, http.MethodGet, nil, &rule); err != nil {
		return err
	}
	if rule.Rule, err = c.applyTo(rule.Rule); err != nil {
		return err
	}
	if err := c.do(ctx, broker, t, http.MethodPut, rule.Rule, nil); err != nil {
		return err
	}
	return c.changed(ctx, stdio, broker, t, "Updated", rule)
}

type deleteRuleCommand struct{ ruleCall }

// Run leaves the messages that the rule has let in.
func (c *deleteRuleCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	if err := c.do(ctx, broker, t, http.MethodDelete, nil, nil); err != nil {
		return err
	}
	return c.changed(ctx, stdio, broker, t, "Deleted", map[string]string{"deleted": c.Naming.Name})
}

type showRuleCommand struct{ ruleCall }

// Run shows the values of parameters too.
func (c *showRuleCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	var rule definition.NamedRule
	if err := c.do(ctx, broker, t, http.MethodGet, nil, &rule); err != nil {
		return err
	}
	return c.print(stdio, rule, func(r *report) {
		r.line("rule %q of %v", rule.Name, t)
		r.table("  ", table{{"Filter", describeFilter(rule)}, {"Action", describeAction(rule)}})
	})
}

type listRulesCommand struct{ entityFlags[subscriptionName] }

// Run lists every rule.
func (c *listRulesCommand) Run(ctx context.Context, stdio *streams) error {
	broker, t, err := c.openWhole()
	if err != nil {
		return err
	}
	rules, err := admin.List[definition.NamedRule](ctx, broker, t.path("rules"))
	if err != nil {
		return t.explain(ctx, broker, err)
	}
	return c.print(stdio, rules, func(r *report) {
		if len(rules) == 0 {
			r.line(`There are no rules, so %v takes no message. Make one with "jetbus rule create".`, t)
			return
		}
		r.table("", ruleTable(rules))
	})
}

func ruleTable(rules []definition.NamedRule) table {
	t := table{{"NAME", "FILTER", "ACTION"}}
	for _, rule := range rules {
		t.add(rule.Name, describeFilter(rule), describeAction(rule))
	}
	return t
}

func describeFilter(rule definition.NamedRule) string {
	if takesAll(rule) {
		return "every message"
	}
	return strings.TrimSpace(rule.SQL + describePart(rule, "correlation") + describePart(rule, "parameters"))
}

func describeAction(rule definition.NamedRule) string {
	return orDash(rule.Action + describePart(rule, "action-parameters"))
}

// describePart writes what a key of the rule holds, as a file would have it.
func describePart(rule definition.NamedRule, key string) string {
	part, ok := rule.Tree()[key]
	if !ok {
		return ""
	}
	text, _ := marshal(part, "") // it came as JSON
	return fmt.Sprintf(" %s: %s", key, text)
}
