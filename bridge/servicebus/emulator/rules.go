package emulator

import (
	"fmt"
	"strconv"
	"strings"

	"jetbus/bridge/servicebus/internal/entity"
	"jetbus/jms"
)

// readRules returns nil for an empty list, as for none.
func readRules(v value) (rules []jms.Rule) {
	taken := names{}
	for i, item := range v.list() {
		name, rule := taken.read(item, "rule", i, "Properties")
		properties := rule["Properties"].required().object("FilterType", "SqlFilter", "CorrelationFilter", "Action")
		rules = append(rules, jms.Rule{
			Name:   name,
			Filter: readFilter(properties),
			Action: jms.Expression{Text: expressionIn(properties["Action"])},
		})
	}
	return rules
}

// readFilter reads the one that FilterType names.
func readFilter(properties map[string]value) jms.Filter {
	filterType := properties["FilterType"].required()
	switch name := filterType.scalar(); strings.ToLower(name) {
	case "sql":
		filter := properties["SqlFilter"].required()
		text := expressionIn(filter)
		if text == "" {
			filter.fail("SqlExpression is missing")
		}
		return jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: text}}
	case "correlation":
		return readCorrelationFilter(properties["CorrelationFilter"].required())
	default:
		filterType.fail("must be Sql or Correlation, not %.100q", name)
		return jms.Filter{}
	}
}

func expressionIn(v value) string {
	return strings.TrimSpace(v.object("SqlExpression")["SqlExpression"].scalar())
}

func readCorrelationFilter(v value) jms.Filter {
	// .NET Aspire may write RequiresPreprocessing, which changes no match.
	fields := v.object(append(entity.CorrelationFields[:], "Properties", "RequiresPreprocessing")...)
	f := jms.Filter{Kind: jms.CorrelationFilter}
	for i, name := range entity.CorrelationFields {
		f.Fields[i] = fields[name].scalar()
	}
	taken := map[string]bool{}
	for _, property := range fields["Properties"].members() {
		name := property.key
		property.key = fmt.Sprintf("CorrelationFilter: Properties: %.100q", name)
		if taken[strings.ToLower(name)] {
			property.fail("is given twice")
		}
		taken[strings.ToLower(name)] = true
		f.Properties = append(f.Properties, jms.NamedValue{Name: name, Value: readProperty(property)})
	}
	if f.Properties == nil && f.Fields == [jms.CorrelationFields]string{} {
		v.fail("compares nothing; give a field such as Label, or Properties")
	}
	return f
}

// readProperty keeps the type of the JSON, since the number 1 does not match the text "1".
func readProperty(v value) any {
	text := v.required().scalar()
	if v.err != nil {
		return nil
	}
	switch v.json.Kind() {
	case '"':
		return text
	case 't', 'f':
		return text == "true"
	}
	var number any
	var err error
	if strings.ContainsAny(text, ".eE") {
		number, err = strconv.ParseFloat(text, 64)
	} else {
		number, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil {
		v.fail("%.100s does not fit in 64 bits", text)
	}
	return number
}
