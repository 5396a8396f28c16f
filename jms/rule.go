package jms

// DefaultRule names the rule that a subscription starts with, which lets in everything.
const DefaultRule = "$Default"

// Rule selects messages for a subscription, and may change its copy of them.
// This is the rule as its author wrote it; package rule compiles it.
type Rule struct {
	Name   string
	Filter Filter
	Action Expression
	// Created is set by the broker.
	Created Time
}

// FilterKind says which part of a [Filter] counts.
type FilterKind uint8

// The kinds of filter. Their values are part of the journal format.
const (
	TrueFilter FilterKind = iota
	FalseFilter
	SQLFilter
	CorrelationFilter
)

// Filter is the condition of a [Rule]. The zero Filter matches every message.
type Filter struct {
	Kind FilterKind
	SQL  Expression
	// Fields and Properties are what a correlation filter compares. An empty field is not compared.
	Fields     [CorrelationFields]string
	Properties []NamedValue
}

// The places in Filter.Fields, in the order that Service Bus lists them. They are part of the journal format.
const (
	CorrelationIDField = iota
	MessageIDField
	ToField
	ReplyToField
	LabelField
	SessionIDField
	ReplyToSessionIDField
	ContentTypeField
	CorrelationFields
)

// Expression is the text of an SQL filter or action, and the values of its @parameters.
type Expression struct {
	Text       string
	Parameters []NamedValue
}

// NamedValue is a parameter or a property. Value is a bool, an int32, an int64,
// a float64, a string, a [Time], a time.Duration or a [16]byte, which is a UUID.
type NamedValue struct {
	Name  string
	Value any
}
