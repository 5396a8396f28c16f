package atom

import (
	"cmp"
	"fmt"
	"strings"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
	"jetbus/jms/broker"
)

// compatibilityLevel is the one version of the SQL dialect.
const compatibilityLevel = "20"

func (x *exchange) getRule() (*element, error) {
	return x.answerRule(broker.GetRule{Address: x.address, Name: x.rule})
}

func (x *exchange) listRules() (*element, error) {
	return x.feed("Rules", func(page jms.Page) broker.Request { return broker.ListRules{Address: x.address, Page: page} })
}

func (x *exchange) deleteRule() (*element, error) {
	_, err := x.call(broker.DeleteRule{Address: x.address, Name: x.rule})
	return nil, err
}

func (x *exchange) putRule() (*element, error) {
	content, err := readEntry(x.request.Body)
	if err != nil {
		return nil, err
	}
	description, err := descriptionIn(content, "RuleDescription")
	if err != nil {
		return nil, err
	}
	rule, err := readRule(description)
	if err != nil {
		return nil, err
	}
	rule.Name = cmp.Or(x.rule, rule.Name)
	return x.answerRule(broker.PutRule{Address: x.address, Rule: rule, Replace: x.updates()})
}

func (x *exchange) answerRule(r broker.Request) (*element, error) {
	answer, err := x.call(r)
	if err != nil {
		return nil, err
	}
	return x.ruleEntry(&answer.Rules[0]), nil
}

func (x *exchange) ruleEntry(rule *jms.Rule) *element {
	action := node("Action").with("i:type", "EmptyRuleAction")
	if rule.Action.Text != "" {
		action = x.writeExpression("Action", "SqlRuleAction", rule.Action)
	}
	return x.entry(x.address.String()+"/Rules/"+rule.Name, rule.Name, rule.Created, rule.Created, node("RuleDescription",
		x.writeFilter(&rule.Filter),
		action,
		leaf("CreatedAt", formatTime(rule.Created)),
		leaf("Name", rule.Name),
	))
}

func (x *exchange) writeFilter(f *jms.Filter) *element {
	switch f.Kind {
	case jms.TrueFilter:
		return x.writeExpression("Filter", "TrueFilter", jms.Expression{Text: "1=1"})
	case jms.FalseFilter:
		return x.writeExpression("Filter", "FalseFilter", jms.Expression{Text: "1=0"})
	case jms.SQLFilter:
		return x.writeExpression("Filter", "SqlFilter", f.SQL)
	}
	filter := node("Filter").with("i:type", "CorrelationFilter")
	for i, name := range entity.CorrelationFields {
		filter.add(optional(name, f.Fields[i]))
	}
	return filter.add(x.writeValues("Properties", f.Properties))
}

func (x *exchange) writeExpression(name, schemaType string, e jms.Expression) *element {
	return node(name,
		leaf("SqlExpression", e.Text),
		leaf("CompatibilityLevel", compatibilityLevel),
		x.writeValues("Parameters", e.Parameters),
	).with("i:type", schemaType)
}

// readRule leaves it to the broker to compile the expressions.
func readRule(description *element) (rule jms.Rule, err error) {
	rule.Name = cmp.Or(description.child("Name").text(), jms.DefaultRule)
	if rule.Filter, err = readFilter(description.child("Filter")); err != nil {
		return rule, fmt.Errorf("in Filter: %w", err)
	}
	if rule.Action, err = readAction(description.child("Action")); err != nil {
		return rule, fmt.Errorf("in Action: %w", err)
	}
	return rule, nil
}

func readFilter(filter *element) (f jms.Filter, err error) {
	switch schemaType := filter.schemaType(); {
	case filter == nil || schemaType == "TrueFilter":
	case schemaType == "FalseFilter":
		f.Kind = jms.FalseFilter
	case schemaType == "SqlFilter":
		f.Kind = jms.SQLFilter
		f.SQL, err = readExpression(filter)
	case schemaType == "CorrelationFilter":
		f.Kind = jms.CorrelationFilter
		for i, name := range entity.CorrelationFields {
			f.Fields[i] = filter.child(name).text()
		}
		f.Properties, err = readValues(filter.child("Properties"))
	default:
		err = jms.Errorf(jms.Invalid, "its type must be SqlFilter, CorrelationFilter, TrueFilter or FalseFilter, not %.100q", schemaType)
	}
	return f, err
}

func readAction(action *element) (jms.Expression, error) {
	switch schemaType := action.schemaType(); {
	case action == nil || schemaType == "EmptyRuleAction":
		return jms.Expression{}, nil
	case schemaType == "SqlRuleAction":
		return readExpression(action)
	default:
		return jms.Expression{}, jms.Errorf(jms.Invalid, "its type must be SqlRuleAction or EmptyRuleAction, not %.100q", schemaType)
	}
}

func readExpression(e *element) (jms.Expression, error) {
	text := e.child("SqlExpression").text()
	if strings.TrimSpace(text) == "" {
		return jms.Expression{}, jms.Errorf(jms.Invalid, "SqlExpression is missing")
	}
	parameters, err := readValues(e.child("Parameters"))
	return jms.Expression{Text: text, Parameters: parameters}, err
}
