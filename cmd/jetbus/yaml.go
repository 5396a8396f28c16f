package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"jetbus/jms/definition"
)

// maxTextSize is some 100,000 entities, each with settings and a rule.
const maxTextSize = 32 << 20

// parseYAML returns the keys of all of a text's documents, as one mapping.
func parseYAML(text []byte) (*yaml.Node, error) {
	all := &yaml.Node{Kind: yaml.MappingNode}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, notYAML(text, err)
		}
		for _, top := range document.Content {
			if top.Kind != yaml.MappingNode && top.ShortTag() != "!!null" {
				return nil, fmt.Errorf(`line %d: expected lines such as "queues:" or "data: /var/lib/jetbus"`, top.Line)
			}
			all.Content = append(all.Content, top.Content...)
		}
	}
}

const quoteSigns = "put a name or a value in quotes if it starts with a sign such as *, >, &, ! or @"

// notYAML says what people most often got wrong where the parser gave up.
func notYAML(text []byte, cause error) error {
	err, ok := errors.AsType[*yaml.LoadError](cause)
	if !ok || err.Mark.Line == 0 {
		return fmt.Errorf("it is not YAML: %w", cause)
	}
	lines := bytes.SplitN(text, []byte("\n"), err.Mark.Line+1)
	at := min(err.Mark.Line, len(lines))
	// A no-break space, as a web page leaves, is noticed on its own line or on the next.
	for n := max(at-1, 1); n <= at; n++ {
		if bytes.ContainsRune(lines[n-1], '\u00a0') {
			return fmt.Errorf("line %d: it is not YAML: it has a no-break space (U+00A0); use a plain one", n)
		}
	}
	problem := err.Message + "; check the indentation, and " + quoteSigns + `, or has ": " in it`
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(lines[at-1], " "), []byte("\t")):
		problem = "it is indented with a tab; use spaces"
	case strings.Contains(err.Message, "anchor"): // which it quotes, and may be a password
		problem = quoteSigns
	}
	return fmt.Errorf("line %d: it is not YAML: %s", err.Mark.Line, problem)
}

// treeOf returns a node as package definition reads it.
func treeOf(node *yaml.Node) (any, error) {
	switch {
	case node.Anchor != "" || node.Kind == yaml.AliasNode || node.Style&yaml.TaggedStyle != 0:
		return nil, fmt.Errorf("line %d: anchors, aliases and tags are not supported; write the settings out, and %s", node.Line, quoteSigns)
	case node.Kind == yaml.MappingNode:
		return mappingOf(node)
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = treeOf(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return strings.TrimSpace(node.Value), nil
	}
	switch node.ShortTag() {
	case "!!null":
		return nil, nil //nolint:nilnil // a key with nothing after it
	case "!!int", "!!float", "!!bool":
		return definition.Literal(node.Value), nil
	}
	return node.Value, nil
}

func mappingOf(node *yaml.Node) (map[string]any, error) {
	mapping := make(map[string]any, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		_, err := treeOf(key)
		switch _, twice := mapping[key.Value]; {
		case err != nil:
		case key.Kind != yaml.ScalarNode:
			err = fmt.Errorf("line %d: a key must be plain text; put it in quotes if it has brackets", key.Line)
		case twice:
			err = fmt.Errorf("line %d: %.100q is set twice, first on line %d", key.Line, key.Value, lineOf(node, key.Value))
		default:
			mapping[key.Value], err = treeOf(node.Content[i+1])
		}
		if err != nil {
			return nil, err
		}
	}
	return mapping, nil
}

// lineOf follows keys as far as they lead, and returns the line of the last, or else zero.
func lineOf(node *yaml.Node, path ...string) int {
	for i := 0; len(path) > 0 && node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if key := node.Content[i]; key.Value == path[0] {
			return max(key.Line, lineOf(node.Content[i+1], path[1:]...))
		}
	}
	return 0
}
