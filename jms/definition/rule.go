package definition

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"jetbus/jms"
	"jetbus/jms/rule"
)

// Rule lets a topic's messages into a subscription. It has at most one filter,
// SQL or Correlation. With neither it matches every message.
type Rule struct {
	// SQL is a condition such as "StoreName = 'Store1' AND sys.Label = 'sale'".
	SQL         string
	Correlation *Correlation
	// Action changes the subscription's copy, such as "SET Region = 'west'".
	Action string
	// Parameters and ActionParameters are the values of the @names in SQL and in Action.
	Parameters, ActionParameters map[string]any
}

// Correlation matches the messages that have all of its values. An empty field is not compared.
type Correlation struct {
	CorrelationID, MessageID, To, ReplyTo, Label, SessionID, ReplyToSessionID, ContentType string
	// Properties are application properties: each an int, or what a [jms.NamedValue] holds.
	Properties map[string]any
}

// CorrelationKeys name the places in Filter.Fields.
var CorrelationKeys = [jms.CorrelationFields]string{
	"correlation-id", "message-id", "to", "reply-to", "label", "session-id", "reply-to-session-id", "content-type",
}

func (c *Correlation) fields() [jms.CorrelationFields]*string {
	return [...]*string{&c.CorrelationID, &c.MessageID, &c.To, &c.ReplyTo, &c.Label, &c.SessionID, &c.ReplyToSessionID, &c.ContentType}
}

const (
	nameKey             = "name"
	sqlKey              = "sql"
	parametersKey       = "parameters"
	correlationKey      = "correlation"
	propertiesKey       = "properties"
	actionKey           = "action"
	actionParametersKey = "action-parameters"
)

var ruleKeys = []string{sqlKey, parametersKey, correlationKey, actionKey, actionParametersKey}

// RuleOf returns a rule without its name. A false filter is the SQL that Service Bus shows for it.
func RuleOf(d jms.Rule) Rule {
	r := Rule{Action: d.Action.Text}
	if r.Action != "" {
		r.ActionParameters = mapOf(d.Action.Parameters)
	}
	switch d.Filter.Kind {
	case jms.FalseFilter:
		r.SQL = "1=0"
	case jms.SQLFilter:
		r.SQL, r.Parameters = d.Filter.SQL.Text, mapOf(d.Filter.SQL.Parameters)
	case jms.CorrelationFilter:
		r.Correlation = &Correlation{Properties: mapOf(d.Filter.Properties)}
		for i, field := range r.Correlation.fields() {
			*field = d.Filter.Fields[i]
		}
	case jms.TrueFilter:
	}
	return r
}

// Named returns the rule as the broker takes it, or else its first mistake.
func (r Rule) Named(name string) (jms.Rule, error) {
	d := jms.Rule{Name: name, Action: jms.Expression{Text: r.Action, Parameters: listOf(r.ActionParameters)}}
	switch {
	case r.SQL != "" && r.Correlation != nil:
		return d, Errorf(correlationKey, "cannot stand beside sql: a rule has one filter")
	case r.SQL == "" && len(r.Parameters) > 0:
		return d, Errorf(parametersKey, "mean nothing without sql")
	case r.Action == "" && len(r.ActionParameters) > 0:
		return d, Errorf(actionParametersKey, "mean nothing without an action")
	case r.SQL != "":
		d.Filter = jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: r.SQL, Parameters: listOf(r.Parameters)}}
	case r.Correlation != nil:
		d.Filter = jms.Filter{Kind: jms.CorrelationFilter, Properties: listOf(r.Correlation.Properties)}
		for i, field := range r.Correlation.fields() {
			d.Filter.Fields[i] = *field
		}
	}
	_, err := rule.Compile(d)
	return d, Within(err)
}

// RulesOf undoes [Rules].
func RulesOf(all []jms.Rule) map[string]Rule {
	if all == nil {
		return nil
	}
	named := make(map[string]Rule, len(all))
	for i := range all {
		named[all[i].Name] = RuleOf(all[i])
	}
	return named
}

// Rules returns a subscription's rules in the order of their names, and nil for nil.
func Rules(named map[string]Rule) ([]jms.Rule, error) {
	if named == nil {
		return nil, nil
	}
	all, seen := make([]jms.Rule, 0, len(named)), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		r, err := named[name].Named(name)
		if other, twice := seen[strings.ToLower(name)]; twice {
			err = Errorf("", "the rule %.100q has the same name, since case does not count", other)
		}
		if err != nil {
			return nil, Within(err, RulesKey, name)
		}
		all, seen[strings.ToLower(name)] = append(all, r), name
	}
	return all, nil
}

func (r *Rule) read(tree any) error {
	return Each(tree, "sql: color = 'red'", func(key string, value any) (err error) {
		switch key {
		case sqlKey:
			r.SQL, err = Text(value)
		case actionKey:
			r.Action, err = Text(value)
		case parametersKey:
			r.Parameters, err = readNamedValues(value, "'@limit': 100")
		case actionParametersKey:
			r.ActionParameters, err = readNamedValues(value, "'@region': west")
		case correlationKey:
			r.Correlation = new(Correlation)
			err = r.Correlation.read(value)
		default:
			err = Unknown(key, "a key of a rule", ruleKeys)
		}
		return err
	})
}

func (c *Correlation) read(tree any) error {
	return Each(tree, "label: sale", func(key string, value any) (err error) {
		switch i := slices.Index(CorrelationKeys[:], key); {
		case i >= 0:
			*c.fields()[i], err = Text(value)
		case key == propertiesKey:
			c.Properties, err = readNamedValues(value, "color: red")
		default:
			err = Unknown(key, "a key of a correlation filter", slices.Concat(CorrelationKeys[:], []string{propertiesKey}))
		}
		return err
	})
}

// Tree returns the rule's keys and values.
func (r Rule) Tree() map[string]any {
	tree := map[string]any{}
	writeText(tree, sqlKey, r.SQL)
	writeText(tree, actionKey, r.Action)
	writeNamedValues(tree, parametersKey, r.Parameters)
	writeNamedValues(tree, actionParametersKey, r.ActionParameters)
	if r.Correlation != nil {
		correlation := map[string]any{}
		for i, field := range r.Correlation.fields() {
			writeText(correlation, CorrelationKeys[i], *field)
		}
		writeNamedValues(correlation, propertiesKey, r.Correlation.Properties)
		tree[correlationKey] = correlation
	}
	return tree
}

func writeText(into map[string]any, key, text string) {
	if text != "" {
		into[key] = text
	}
}

// MarshalJSON writes [Rule.Tree].
func (r Rule) MarshalJSON() ([]byte, error) { return json.Marshal(r.Tree()) }

// UnmarshalJSON reports a mistake as an [Error].
func (r *Rule) UnmarshalJSON(data []byte) error { return readJSON(data, r.read) }

// NamedRule is a rule outside a list, whose JSON has a "name" too.
type NamedRule struct {
	Name string
	Rule
}

// MarshalJSON writes one object.
func (r NamedRule) MarshalJSON() ([]byte, error) {
	tree := r.Tree()
	writeText(tree, nameKey, r.Name)
	return json.Marshal(tree)
}

// UnmarshalJSON lets the name be missing.
func (r *NamedRule) UnmarshalJSON(data []byte) error {
	return readJSON(data, func(tree any) (err error) {
		if keys, _ := tree.(map[string]any); keys[nameKey] != nil {
			if r.Name, err = Text(keys[nameKey]); err != nil {
				return Within(err, nameKey)
			}
			delete(keys, nameKey)
		}
		return r.read(tree)
	})
}
