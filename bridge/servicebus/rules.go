package servicebus

import (
	"math"
	"time"

	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

// The descriptors of a rule's parts. Those of the filters are one digit shorter.
const (
	ruleDescriptor              = 0x13700000004
	emptyActionDescriptor       = 0x13700000005
	sqlActionDescriptor         = 0x13700000006
	sqlFilterDescriptor         = 0x1370000006
	trueFilterDescriptor        = 0x1370000007
	falseFilterDescriptor       = 0x1370000008
	correlationFilterDescriptor = 0x1370000009

	// compatibilityLevel is the one version that the SQL of Service Bus has.
	compatibilityLevel int32 = 20
)

// The descriptors with which the SDKs send the types of .NET. The last two count ticks.
const (
	uriType            codec.Symbol = "com.microsoft:uri"
	timeSpanType       codec.Symbol = "com.microsoft:timespan"
	dateTimeOffsetType codec.Symbol = "com.microsoft:datetime-offset"

	tick = time.Millisecond / ticksPerMillisecond
)

var correlationKeys = [jms.CorrelationFields]string{
	"correlation-id", "message-id", "to", "reply-to", "label", "session-id", "reply-to-session-id", "content-type",
}

func addRule(r *request) (broker.Request, result) {
	description := r.nested("rule-description")
	return broker.PutRule{Address: r.entity, Rule: jms.Rule{
		Name:   r.text("rule-name"),
		Filter: filterOf(description),
		Action: jms.Expression{Text: description.nested("sql-rule-action").optionalText("expression")},
	}}, nothing
}

func filterOf(description arguments) jms.Filter {
	switch sql, correlation := description.has("sql-filter"), description.has("correlation-filter"); {
	case sql && !correlation:
		return sqlFilter(description.nested("sql-filter").text("expression"))
	case correlation && !sql:
		return correlationFilter(description.nested("correlation-filter"))
	case sql || !description.has("sql-rule-action"):
		description.fail(jms.Errorf(jms.Invalid, "the request needs a rule-description with either a sql-filter or a correlation-filter"))
	}
	return jms.Filter{} // an action with no filter applies to every message
}

// sqlFilter knows how the SDKs spell their true and false filters.
func sqlFilter(text string) jms.Filter {
	switch text {
	case "1=1":
		return jms.Filter{Kind: jms.TrueFilter}
	case "1=0":
		return jms.Filter{Kind: jms.FalseFilter}
	default:
		return jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: text}}
	}
}

func correlationFilter(a arguments) jms.Filter {
	f := jms.Filter{Kind: jms.CorrelationFilter}
	for i, key := range correlationKeys {
		f.Fields[i] = a.optionalText(key)
	}
	for _, p := range a.nested("properties").entries {
		name, isText := codec.TextOf(p.Key)
		value := ruleValue(p.Value)
		if !isText || value == nil {
			a.fail(jms.Errorf(jms.Invalid, "the property %.100q of a correlation-filter must have a string for its name, "+
				"and a string, number, boolean, time or uuid for its value", name))
		}
		f.Properties = append(f.Properties, jms.NamedValue{Name: name, Value: value})
	}
	return f
}

// ruleValue converts to a type of [jms.NamedValue], or else to nil.
func ruleValue(value any) any {
	switch v := value.(type) {
	case bool, int32, float64, string:
		return v
	case float32:
		return float64(v)
	case codec.Symbol:
		return string(v)
	case codec.Timestamp:
		return jms.Time(v)
	case codec.UUID:
		return [16]byte(v)
	case codec.Described:
		return dotNetValue(v)
	}
	if n, ok := integerOf(value); ok {
		return n
	}
	return nil
}

func dotNetValue(v codec.Described) any {
	name, _ := v.Descriptor.(codec.Symbol)
	text, isText := v.Value.(string)
	ticks, isLong := v.Value.(int64)
	switch {
	case name == uriType && isText:
		return text
	case name == timeSpanType && isLong:
		return time.Duration(min(max(ticks, math.MinInt64/int64(tick)), math.MaxInt64/int64(tick))) * tick
	case name == dateTimeOffsetType && isLong:
		return jms.Time((ticks - ticksAtUnixEpoch) / ticksPerMillisecond)
	default:
		return nil
	}
}

// wireValue reverses ruleValue.
func wireValue(value any) any {
	switch v := value.(type) {
	case jms.Time:
		return codec.Timestamp(v)
	case time.Duration:
		return codec.Described{Descriptor: timeSpanType, Value: int64(v / tick)}
	case [16]byte:
		return codec.UUID(v)
	default:
		return v
	}
}

func removeRule(r *request) (broker.Request, result) {
	return broker.DeleteRule{Address: r.entity, Name: r.text("rule-name")}, nothing
}

func enumerateRules(r *request) (broker.Request, result) {
	return broker.ListRules{Address: r.entity, Page: r.page()}, func(a *broker.Answer) codec.Map {
		rules := make([]any, len(a.Rules))
		for i, rule := range a.Rules {
			action := described(emptyActionDescriptor)
			if rule.Action.Text != "" {
				action = described(sqlActionDescriptor, rule.Action.Text, compatibilityLevel)
			}
			rules[i] = field("rule-description",
				described(ruleDescriptor, describeFilter(&rule.Filter), action, rule.Name, codec.Timestamp(rule.Created)))
		}
		return field("rules", rules)
	}
}

func describeFilter(f *jms.Filter) codec.Described {
	switch f.Kind {
	case jms.TrueFilter:
		return described(trueFilterDescriptor)
	case jms.FalseFilter:
		return described(falseFilterDescriptor)
	case jms.SQLFilter:
		return described(sqlFilterDescriptor, f.SQL.Text, compatibilityLevel)
	}
	fields := make([]any, jms.CorrelationFields, jms.CorrelationFields+1)
	for i, text := range f.Fields {
		if text != "" {
			fields[i] = text
		}
	}
	var properties codec.Map
	for _, p := range f.Properties {
		properties = append(properties, codec.Pair{Key: p.Name, Value: wireValue(p.Value)})
	}
	return described(correlationFilterDescriptor, append(fields, properties)...)
}

func described(descriptor uint64, fields ...any) codec.Described {
	return codec.Described{Descriptor: descriptor, Value: fields}
}
