package definition

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Literal is a number or a boolean in a tree, as it was written. Where text is wanted, 1.50 stays 1.50.
type Literal = json.Number

// Each calls read for the keys of a mapping, in order, and adds the key to the path of
// a mistake. A mapping that was left empty has no keys. example is one of its lines.
func Each(mapping any, example string, read func(key string, value any) error) error {
	keys, ok := mapping.(map[string]any)
	if !ok && mapping != nil {
		return Errorf("", "needs keys below it, such as %q", example)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if err := read(key, keys[key]); err != nil {
			return Within(err, key)
		}
	}
	return nil
}

// Plain returns one value as text.
func Plain(value any) (string, error) {
	text, ok := plain(value)
	if !ok {
		return "", Errorf("", "needs one plain value; put it in quotes if it has brackets")
	}
	return text, nil
}

// Text returns a plain value that is not empty.
func Text(value any) (string, error) {
	text, ok := plain(value)
	if !ok || text == "" {
		return "", Errorf("", "needs text; put it in quotes if it starts with a bracket or another sign")
	}
	return text, nil
}

func plain(value any) (string, bool) {
	switch value := value.(type) {
	case string, Literal, bool, int, int64:
		return fmt.Sprint(value), true
	case float64:
		text, err := json.Marshal(value) // which has no exponent where a whole number is likely
		return string(text), err == nil
	}
	return "", false
}

// readJSON hands the tree of a JSON text to read.
func readJSON(data []byte, read func(tree any) error) error {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	return read(tree)
}
