package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"jetbus/cmd/jetbus/internal/admin"
	"jetbus/jms/definition"
)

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
