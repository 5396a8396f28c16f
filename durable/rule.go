package durable

import (
	"fmt"
	"math"
	"time"

	"jetbus/jms"
)

// The types of a rule's parameters and properties.
const (
	boolValue = iota + 1
	intValue
	longValue
	doubleValue
	stringValue
	timeValue
	durationValue
	uuidValue
)

func appendRule(b []byte, r *jms.Rule) []byte {
	f := &r.Filter
	b = appendNumbers(appendBytes(b, r.Name), uint64(r.Created), uint64(f.Kind))
	switch f.Kind {
	case jms.SQLFilter:
		b = appendExpression(b, &f.SQL)
	case jms.CorrelationFilter:
		for _, field := range f.Fields {
			b = appendBytes(b, field)
		}
		b = appendValues(b, f.Properties)
	}
	return appendExpression(b, &r.Action)
}

func appendExpression(b []byte, e *jms.Expression) []byte {
	return appendValues(appendBytes(b, e.Text), e.Parameters)
}

func appendValues(b []byte, values []jms.NamedValue) []byte {
	b = appendNumbers(b, uint64(len(values)))
	for _, named := range values {
		b = appendValue(appendBytes(b, named.Name), named.Value)
	}
	return b
}

func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		return appendNumbers(b, boolValue, flag(v, 1))
	case int32:
		return appendNumbers(b, intValue, uint64(v))
	case int64:
		return appendNumbers(b, longValue, uint64(v))
	case float64:
		return appendNumbers(b, doubleValue, math.Float64bits(v))
	case string:
		return appendBytes(append(b, stringValue), v)
	case jms.Time:
		return appendNumbers(b, timeValue, uint64(v))
	case time.Duration:
		return appendNumbers(b, durationValue, uint64(v))
	case [16]byte:
		return appendBytes(append(b, uuidValue), v[:])
	}
	panic(fmt.Sprintf("a compiled rule has a value of type %T", value))
}

func (d *decoder) rule() *jms.Rule {
	r := &jms.Rule{Name: string(d.bytes()), Created: jms.Time(d.number()), Filter: jms.Filter{Kind: jms.FilterKind(d.number())}}
	switch f := &r.Filter; f.Kind {
	case jms.TrueFilter, jms.FalseFilter:
	case jms.SQLFilter:
		f.SQL = d.expression()
	case jms.CorrelationFilter:
		for i := range f.Fields {
			f.Fields[i] = string(d.bytes())
		}
		f.Properties = d.values()
	default:
		d.fail(fmt.Errorf("a rule has the unknown kind of filter %d", f.Kind))
	}
	r.Action = d.expression()
	return r
}

func (d *decoder) expression() jms.Expression {
	return jms.Expression{Text: string(d.bytes()), Parameters: d.values()}
}

func (d *decoder) values() (values []jms.NamedValue) {
	for range d.count() {
		values = append(values, jms.NamedValue{Name: string(d.bytes()), Value: d.value()})
	}
	return values
}

func (d *decoder) value() any {
	switch kind := d.number(); kind {
	case boolValue:
		return d.number() != 0
	case intValue:
		return int32(d.number())
	case longValue:
		return int64(d.number())
	case doubleValue:
		return math.Float64frombits(d.number())
	case stringValue:
		return string(d.bytes())
	case timeValue:
		return jms.Time(d.number())
	case durationValue:
		return time.Duration(d.number())
	case uuidValue:
		var uuid [16]byte
		copy(uuid[:], d.bytes())
		return uuid
	default:
		d.fail(fmt.Errorf("a rule has a value of the unknown type %d", kind))
		return nil
	}
}
