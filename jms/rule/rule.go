// Package rule is the rules of Service Bus subscriptions: SQL filters,
// correlation filters and SQL actions, and the index that finds those that a
// message matches.
//
// A compiled rule never changes, and its work on one message is bounded. The index
// only saves time: it routes as trying every rule in turn would.
package rule

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/syntax"
)

// The limits. Nesting is limited by syntax.MaxDepth.
const (
	// MaxName limits a rule's name, in characters.
	MaxName = 260
	// MaxSize limits the bytes of a rule's texts, names and values together.
	MaxSize = 64 << 10
	// MaxStatements limits the SETs and REMOVEs of an action.
	MaxStatements = 256
	// MaxJoined limits the bytes that all the + of one rule produce for one message.
	MaxJoined = 1 << 20
	// MaxSearched limits the steps that all the LIKEs of one rule may take for one message.
	MaxSearched = syntax.MaxSteps
	// MaxComputed limits a LIKE pattern or a property's name that is not a constant, in bytes.
	MaxComputed = 1 << 10
)

// Rule is a compiled rule. It never changes.
type Rule struct {
	definition jms.Rule
	filter     node
	action     []statement
}

// Compile checks and compiles a rule. An error is [jms.Invalid].
func Compile(d jms.Rule) (*Rule, error) {
	if err := checkName(d.Name); err != nil {
		return nil, err
	}
	if size := sizeOf(&d); size > MaxSize {
		return nil, jms.Errorf(jms.Invalid, "invalid rule: its filter and action take %d bytes, over the limit of %d", size, MaxSize)
	}
	for _, values := range valuesOf(&d) {
		*values = slices.Clone(*values)
	}
	r := &Rule{definition: d}
	var err error
	if r.filter, err = compileFilter(&d.Filter); err != nil {
		return nil, err
	}
	if r.action, err = parseAction(d.Action); err != nil {
		return nil, err
	}
	for _, values := range valuesOf(&d) {
		// Those that the kind of filter does not use are stored too.
		if _, err := constants("rule", *values); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Definition returns the rule as its author wrote it. It must not be modified.
func (r *Rule) Definition() *jms.Rule { return &r.definition }

// checkName refuses what could not be the last part of a path.
func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return jms.Errorf(jms.Invalid, "a rule needs a name")
	case utf8.RuneCountInString(name) > MaxName:
		return jms.Errorf(jms.Invalid, "the name of a rule is longer than the limit of %d characters", MaxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || strings.Contains(name, "/"):
		return jms.Errorf(jms.Invalid, "the rule name %q must be UTF-8 without a / or a control character", name)
	}
	return nil
}

func valuesOf(d *jms.Rule) [3]*[]jms.NamedValue {
	return [...]*[]jms.NamedValue{&d.Filter.SQL.Parameters, &d.Filter.Properties, &d.Action.Parameters}
}

func sizeOf(d *jms.Rule) int {
	const fixedValue = 8
	size := len(d.Filter.SQL.Text) + len(d.Action.Text)
	for _, field := range d.Filter.Fields {
		size += len(field)
	}
	for _, values := range valuesOf(d) {
		for _, v := range *values {
			text, _ := v.Value.(string)
			size += len(v.Name) + max(len(text), fixedValue)
		}
	}
	return size
}

func compileFilter(f *jms.Filter) (node, error) {
	switch f.Kind {
	case jms.TrueFilter:
		return node{op: opAnd}, nil
	case jms.FalseFilter:
		return node{op: opOr}, nil
	case jms.SQLFilter:
		return parseFilter(f.SQL)
	case jms.CorrelationFilter:
		return compileCorrelation(f)
	default:
		return node{}, jms.Errorf(jms.Invalid, "invalid filter: its kind, %d, is unknown", f.Kind)
	}
}

func compileCorrelation(f *jms.Filter) (node, error) {
	values, err := constants("correlation filter", f.Properties)
	if err != nil {
		return node{}, err
	}
	var terms []node
	for i, text := range f.Fields {
		if !utf8.ValidString(text) {
			return node{}, jms.Errorf(jms.Invalid, "invalid correlation filter: %s is not valid UTF-8", systemProperties[i].name)
		}
		if text != "" {
			terms = append(terms, node{op: opHas, property: systemProperty(i), constant: stringValue([]byte(text))})
		}
	}
	for i, p := range f.Properties {
		terms = append(terms, node{op: opHas, property: userProperty(p.Name), constant: values[i]})
	}
	switch len(terms) {
	case 0:
		return node{}, jms.Errorf(jms.Invalid, "invalid correlation filter: it needs at least one field or property to compare")
	case 1:
		return terms[0], nil
	default:
		return node{op: opAnd, operands: terms}, nil
	}
}

// constants checks and converts the parameters or properties of what.
func constants(what string, named []jms.NamedValue) ([]value, error) {
	values := make([]value, len(named))
	for i, n := range named {
		if n.Name == "" || !utf8.ValidString(n.Name) {
			return nil, jms.Errorf(jms.Invalid, "invalid %s: the name %.40q is empty or not valid UTF-8", what, n.Name)
		}
		var err error
		if values[i], err = constantOf(n.Value); err != nil {
			return nil, jms.Errorf(jms.Invalid, "invalid %s: the value of %.40q %v", what, n.Name, err)
		}
	}
	return values, nil
}
