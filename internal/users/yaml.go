package users

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"jetbus/jms/definition"
)

// lineError is a mistake whose line is known.
type lineError struct{ error }

// at gives an error, which may be nil, the line of a node unless it has one.
func at(node *yaml.Node, err error) error {
	if _, placed := errors.AsType[lineError](err); err == nil || placed {
		return err
	}
	return lineError{fmt.Errorf("line %d: %w", node.Line, err)}
}

func readMap(node *yaml.Node, read func(key string, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && node.ShortTag() != "!!null" {
		return at(node, errors.New(`expected lines such as "NAME: VALUE", with no alias`))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := textOf(pair[0])
		if first, twice := lines[key]; twice {
			err = fmt.Errorf("%s is set twice, first on line %d", key, first)
		}
		if lines[key] = pair[0].Line; err == nil {
			err = read(key, pair[1])
		}
		if err != nil {
			return at(pair[0], err)
		}
	}
	return nil
}

// keys has how to read each key of a mapping.
type keys map[string]func(*yaml.Node) error

func readKeys(node *yaml.Node, what string, known keys) error {
	return readMap(node, func(key string, value *yaml.Node) error {
		if read := known[key]; read != nil {
			return read(value)
		}
		// What is no word may be a secret that lacks the space after its colon.
		name := "this"
		if len(key) < minKey && isName(key) {
			name = key
		}
		return fmt.Errorf("%s %w", name, definition.Unknown(key, what, slices.Sorted(maps.Keys(known))))
	})
}

func textOf(node *yaml.Node) (string, error) {
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" || node.Style&(yaml.TaggedStyle|yaml.FoldedStyle) != 0 {
		return "", errors.New(`expected plain text; put it in quotes if it starts with a sign, as in "#"`)
	}
	return node.Value, nil
}

func readString(into *string, check func(string) error) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		if *into, err = textOf(node); err != nil {
			return err
		}
		return check(*into)
	}
}

func readSwitch(into *bool) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Decode(into) != nil {
			return errors.New("expected true or false")
		}
		return nil
	}
}
