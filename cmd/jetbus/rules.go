package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"jetbus"
)

func (r *entityReader) rules(list entry, path []string) (map[string]jetbus.Rule, error) {
	// Rules that were commented out would otherwise cut the subscription off in silence.
	if list.value.Type() == ast.NullType {
		return nil, list.errorf(`rules lists none: write "$Default:" below it to take every message, or "rules: {}" to take none`)
	}
	return readNamed(r, list, path, r.rule)
}

func (r *entityReader) rule(parent entry, path []string) (rule jetbus.Rule, err error) {
	const example = "sql: color = 'red'"
	ruleKeys := []string{"sql", "correlation", "action"}
	// A key that is not indented would otherwise name a rule that matches everything.
	if slices.Contains(ruleKeys, parent.key) {
		return rule, parent.errorf("%s stands where a rule's name belongs; indent it below one", parent.key)
	}
	entries, err := r.open(parent, path, example)
	for i := 0; i < len(entries) && err == nil; i++ {
		switch e := entries[i]; e.key {
		case "sql":
			rule.SQL, err = e.someText()
		case "action":
			rule.Action, err = e.someText()
		case "correlation":
			rule.Correlation, err = r.correlation(e, below(path, e))
		default:
			err = e.errorf("%q is not a key of a rule; those are %s", e.key, strings.Join(ruleKeys, ", "))
		}
	}
	return rule, err
}

func (r *entityReader) correlation(parent entry, path []string) (*jetbus.Correlation, error) {
	c := new(jetbus.Correlation)
	fields := map[string]*string{
		"correlation-id": &c.CorrelationID, "message-id": &c.MessageID, "to": &c.To, "reply-to": &c.ReplyTo, "label": &c.Label,
		"session-id": &c.SessionID, "reply-to-session-id": &c.ReplyToSessionID, "content-type": &c.ContentType,
	}
	entries, err := r.open(parent, path, "label: sale")
	for i := 0; i < len(entries) && err == nil; i++ {
		switch e := entries[i]; {
		case fields[e.key] != nil:
			*fields[e.key], err = e.someText()
		case e.key == "properties":
			c.Properties, err = r.properties(e, below(path, e))
		default:
			err = e.errorf("%q is not a key of a correlation filter; those are %s and properties", e.key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
	}
	return c, err
}

func (r *entityReader) properties(parent entry, path []string) (map[string]any, error) {
	properties := map[string]any{}
	entries, err := r.open(parent, path, "color: red")
	for i := 0; i < len(entries) && err == nil; i++ {
		properties[entries[i].key], err = entries[i].typed()
	}
	return properties, err
}

// typed returns a value with the type that YAML gives it.
func (e entry) typed() (any, error) {
	switch node := e.value.(type) {
	case *ast.BoolNode:
		return node.Value, nil
	case *ast.FloatNode:
		return node.Value, nil
	case *ast.IntegerNode:
		// 007 is more likely a code than the number 7.
		if n, _ := strconv.ParseInt(e.text(), 10, 64); strconv.FormatInt(n, 10) == e.text() {
			return n, nil
		}
		return nil, e.errorf("%s: %s is not a plain 64-bit number; put it in quotes if it is text", e.key, e.text())
	case *ast.StringNode:
		return node.Value, nil
	default:
		return e.someText()
	}
}
