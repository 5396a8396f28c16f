package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// properties is a flag that may be repeated: NAME=TEXT, or NAME:=JSON for a number or a boolean.
// A number is kept as it was written, since 2 and 2.0 differ in type.
type properties map[string]any

func (p *properties) UnmarshalText(text []byte) error {
	name, written, ok := strings.Cut(string(text), "=")
	name, isJSON := strings.CutSuffix(name, ":")
	if !ok || name == "" {
		return fmt.Errorf("%q is not NAME=TEXT, or NAME:=VALUE for a number or a boolean", text)
	}
	var value any = written
	switch {
	case !isJSON:
	case written == "true" || written == "false":
		value = written == "true"
	case json.Valid([]byte(written)) && typedNumber(json.Number(written)) != nil:
		value = json.Number(written)
	default:
		return fmt.Errorf("%q is not true, false or a number of 64 bits; for text, write %s=%s", written, name, written)
	}
	if *p == nil {
		*p = properties{}
	}
	(*p)[name] = value
	return nil
}

// typed returns each number as an int64 or a float64.
func (p properties) typed() map[string]any {
	values := map[string]any{}
	for name, value := range p {
		if number, ok := value.(json.Number); ok {
			value = typedNumber(number)
		}
		values[name] = value
	}
	return values
}

// typedNumber returns nil for what neither type holds.
func typedNumber(number json.Number) any {
	if n, err := number.Int64(); err == nil {
		return n
	}
	if f, err := number.Float64(); err == nil && strings.ContainsAny(string(number), ".eE") {
		return f
	}
	return nil
}
