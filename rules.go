package jetbus

import (
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/rule"
)

// Rule lets a topic's messages into a [Subscription]. It has at most one
// filter, SQL or Correlation. With neither it matches every message.
type Rule struct {
	// SQL is a condition such as "StoreName = 'Store1' AND sys.Label = 'sale'".
	SQL         string
	Correlation *Correlation
	// Action changes the subscription's copy, such as "SET Region = 'west'".
	Action string
}

// Correlation matches the messages that have all of its values. An empty field is not compared.
type Correlation struct {
	CorrelationID, MessageID, To, ReplyTo, Label, SessionID, ReplyToSessionID, ContentType string
	// Properties are application properties: each a string, a bool, an int, an int32, an int64 or a float64.
	Properties map[string]any
}

// checkRules returns the first mistake, with its path from the subscription.
func checkRules(rules map[string]Rule) *ConfigError {
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		err, folded := rules[name].check(name), strings.ToLower(name)
		if other, twice := seen[folded]; twice {
			err = mistake("", "the rule %.100q has the same name, since case does not count", other)
		}
		if err != nil {
			err.Entity = entityPath{"rules", name}
			return err
		}
		seen[folded] = name
	}
	return nil
}

func (r Rule) check(name string) *ConfigError {
	if r.SQL != "" && r.Correlation != nil {
		return mistake("correlation", "cannot stand beside sql: a rule has one filter")
	}
	if _, err := rule.Compile(r.internal(name)); err != nil {
		return mistake("", "%v", err)
	}
	return nil
}

func (r Rule) internal(name string) jms.Rule {
	d := jms.Rule{Name: name, Action: jms.Expression{Text: r.Action}}
	if r.SQL != "" {
		d.Filter = jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: r.SQL}}
	} else if r.Correlation != nil {
		d.Filter = r.Correlation.internal()
	}
	return d
}

func (c *Correlation) internal() jms.Filter {
	filter := jms.Filter{Kind: jms.CorrelationFilter, Fields: [...]string{
		jms.CorrelationIDField: c.CorrelationID, jms.MessageIDField: c.MessageID, jms.ToField: c.To, jms.ReplyToField: c.ReplyTo,
		jms.LabelField: c.Label, jms.SessionIDField: c.SessionID, jms.ReplyToSessionIDField: c.ReplyToSessionID, jms.ContentTypeField: c.ContentType,
	}}
	for _, name := range slices.Sorted(maps.Keys(c.Properties)) {
		value := c.Properties[name]
		if n, ok := value.(int); ok {
			value = int64(n)
		}
		filter.Properties = append(filter.Properties, jms.NamedValue{Name: name, Value: value})
	}
	return filter
}
