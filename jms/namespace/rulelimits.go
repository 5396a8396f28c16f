package namespace

import (
	"slices"
	"strings"

	"jetbus/jms"
)

// The limits of a topic's rules, over all its subscriptions. True and false filters count as SQL.
const (
	MaxSQLRules         = 20_000
	MaxCorrelationRules = 500_000
)

// ruleSize is about what a rule takes in the store.
func ruleSize(r *jms.Rule) int {
	size := 64 + len(r.Name) + len(r.Filter.SQL.Text) + len(r.Action.Text) + len(strings.Join(r.Filter.Fields[:], ""))
	for _, v := range slices.Concat(r.Filter.SQL.Parameters, r.Filter.Properties, r.Action.Parameters) {
		text, _ := v.Value.(string)
		size += 16 + len(v.Name) + len(text)
	}
	return size
}

// ruleCounts is a change in the number of a topic's rules.
type ruleCounts struct{ sql, correlation int }

func (c *ruleCounts) add(r *jms.Rule, count int) {
	if r.Filter.Kind == jms.CorrelationFilter {
		c.correlation += count
	} else {
		c.sql += count
	}
}

// check takes the topic, or nil if it is still to be made.
func (c ruleCounts) check(t *entity) error {
	var sql, correlation int
	if t != nil {
		sql, correlation = t.topic.Rules.Counts()
	}
	if (c.sql > 0 && sql+c.sql > MaxSQLRules) || correlation+c.correlation > MaxCorrelationRules {
		return jms.Errorf(jms.LimitExceeded, "a topic may have %d rules with an SQL filter and %d with a correlation filter", MaxSQLRules, MaxCorrelationRules)
	}
	return nil
}
