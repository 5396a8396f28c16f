package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"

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
