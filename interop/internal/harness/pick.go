// Package harness has what the benchmark commands share.
package harness

import (
	"fmt"
	"slices"
	"strings"
)

// Pick keeps the items that a list with commas names, in their own order. An empty list keeps all.
func Pick[T any](items []T, list string, nameOf func(T) string) ([]T, error) {
	if list == "" {
		return items, nil
	}
	var known []string
	for _, item := range items {
		known = append(known, nameOf(item))
	}
	wanted := strings.Split(list, ",")
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is none of %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !slices.Contains(wanted, nameOf(item)) }), nil
}
