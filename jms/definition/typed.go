package definition

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"jetbus/jms"
)

// A rule's parameter or property is written as a plain string, boolean or number,
// or else with its type, such as {date: "2026-01-31T12:00:00Z"}.
var types = map[string]func(string) (any, error){
	"int": func(text string) (any, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	},
	"long":   func(text string) (any, error) { return strconv.ParseInt(text, 10, 64) },
	"double": func(text string) (any, error) { return strconv.ParseFloat(text, 64) },
	"date": func(text string) (any, error) {
		t, err := time.Parse(time.RFC3339, text)
		return jms.TimeOf(t), err
	},
	"duration": func(text string) (any, error) {
		if d, err := time.ParseDuration(text); err == nil { // this one may be negative
			return d, nil
		}
		return ParseDuration(text)
	},
	"uuid": func(text string) (any, error) {
		id, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		if err != nil || len(id) != 16 {
			return nil, errors.New("no UUID")
		}
		return [16]byte(id), nil
	},
}

func readNamedValues(mapping any, example string) (map[string]any, error) {
	values := map[string]any{}
	err := Each(mapping, example, func(name string, value any) (err error) {
		values[name], err = readTyped(value)
		return err
	})
	return values, err
}

func readTyped(value any) (typed any, err error) {
	switch value := value.(type) {
	case string, bool:
		return value, nil
	case Literal:
		return readLiteral(string(value))
	case map[string]any:
		if len(value) != 1 {
			break
		}
		err = Each(value, "", func(name string, value any) error {
			if types[name] == nil {
				return Unknown(name, "a type", slices.Sorted(maps.Keys(types)))
			}
			text, _ := plain(value)
			if typed, err = types[name](text); err != nil {
				return Errorf("", "cannot be %.100q", text)
			}
			return nil
		})
		return typed, err
	}
	return nil, Errorf("", "needs text, a number, true or false, or one type and its value, such as {int: 4}")
}

func readLiteral(text string) (any, error) {
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		return lower == "true", nil
	}
	// 007 is more likely a code than the number 7.
	if n, _ := strconv.ParseInt(text, 10, 64); strconv.FormatInt(n, 10) == text {
		return n, nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return n, nil
	}
	return nil, Errorf("", "is %.100s, which is not a plain 64-bit number; put it in quotes if it is text", text)
}

// exactInJSON is the largest whole number that every reader of JSON keeps.
const exactInJSON = 1 << 53

func writeTyped(value any) any {
	as := func(name string, value any) any { return map[string]any{name: value} }
	switch v := value.(type) {
	case int:
		return writeTyped(int64(v))
	case int32:
		return as("int", Literal(fmt.Sprint(v)))
	case int64:
		if v > exactInJSON || v < -exactInJSON {
			return as("long", fmt.Sprint(v))
		}
		return Literal(fmt.Sprint(v))
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if v == math.Trunc(v) || math.IsNaN(v) || strings.Contains(text, "e") {
			return as("double", text)
		}
		return Literal(text)
	case jms.Time:
		return as("date", time.UnixMilli(int64(v)).UTC().Format(time.RFC3339Nano))
	case time.Duration:
		return as("duration", v.String())
	case [16]byte:
		return as("uuid", fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]))
	}
	return value
}

func writeNamedValues(into map[string]any, key string, values map[string]any) {
	if len(values) == 0 {
		return
	}
	written := make(map[string]any, len(values))
	for name, value := range values {
		written[name] = writeTyped(value)
	}
	into[key] = written
}

func listOf(values map[string]any) (list []jms.NamedValue) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		if n, ok := value.(int); ok {
			value = int64(n)
		}
		list = append(list, jms.NamedValue{Name: name, Value: value})
	}
	return list
}

func mapOf(list []jms.NamedValue) map[string]any {
	if len(list) == 0 {
		return nil
	}
	values := make(map[string]any, len(list))
	for _, v := range list {
		values[v.Name] = v.Value
	}
	return values
}
