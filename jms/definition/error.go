// Package definition is how people write queues, topics, subscriptions, rules
// and patterns: the keys, the forms of their values, and what is refused. The
// flags, the configuration file and the admin APIs all go by it.
//
// It reads a tree as JSON or YAML gives it: a map[string]any whose values are
// such maps, strings, numbers, booleans or nil.
package definition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"jetbus/jms"
)

// Error is a mistake in a definition. It wraps a [jms.Error].
type Error struct {
	// Path is the keys that lead to the mistake, such as "queues", "orders", "max-size".
	Path []string
	// Problem continues a sentence that begins with the last key, unless that is a name.
	Problem string
	// Code is [jms.Invalid] if unset.
	Code jms.Code
}

// Errorf makes an [Error] about a key, or with "" about what has the keys.
func Errorf(key, format string, args ...any) error {
	e := &Error{Problem: fmt.Sprintf(format, args...)}
	if key != "" {
		e.Path = []string{key}
	}
	return e
}

// Within returns err, unless it is nil, as an [Error] whose path begins with the given keys.
func Within(err error, path ...string) error {
	if err == nil {
		return nil
	}
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = &Error{Problem: err.Error(), Code: jms.CodeOf(err)}
	}
	return &Error{Path: slices.Concat(path, e.Path), Problem: e.Problem, Code: e.Code}
}

// Path is the keys that lead to something with a name.
type Path []string

// String reads as: topic "prices": subscription "audit".
func (p Path) String() string {
	var parts []string
	for pair := range slices.Chunk(p, 2) {
		parts = append(parts, fmt.Sprintf("%s %.100q", strings.TrimSuffix(pair[0], "s"), pair[1]))
	}
	return strings.Join(parts, ": ")
}

// Split cuts the path after its last name.
func (e *Error) Split() (entity Path, keys []string) {
	i := 0
	for i+1 < len(e.Path) && slices.Contains(ListKeys, e.Path[i]) {
		i += 2
	}
	return e.Path[:i], e.Path[i:]
}

// Error reads as: queue "orders": max-size must be a size.
func (e *Error) Error() string {
	var text strings.Builder
	entity, keys := e.Split()
	if len(entity) > 0 {
		text.WriteString(entity.String() + ": ")
	}
	for i, key := range keys {
		// An unknown key is anybody's text.
		if quoted := fmt.Sprintf("%.100q", key); key == "" || quoted != `"`+key+`"` || strings.Contains(key, " ") {
			key = quoted
		}
		if text.WriteString(key); i+1 < len(keys) {
			text.WriteByte(':')
		}
		text.WriteByte(' ')
	}
	return text.String() + e.Problem
}

func (e *Error) Unwrap() error { return &jms.Error{Code: cmp.Or(e.Code, jms.Invalid), Text: e.Error()} }
