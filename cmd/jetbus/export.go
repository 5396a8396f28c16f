package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"jetbus/jms/definition"
)

type exportCommand struct {
	outputFlags
	adminFlags
}

func (c *exportCommand) Run(ctx context.Context, stdio *streams) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	var tree map[string]any
	if err := client.Do(ctx, http.MethodGet, definitionsPath, nil, &tree); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(stdio.out, tree)
	}
	text, err := formatYAML(tree)
	if err != nil {
		return err
	}
	if len(text) > maxTextSize {
		_, _ = fmt.Fprintf(stdio.err, "jetbus: this is over the %s that apply reads: apply it in parts\n", definition.FormatSize(maxTextSize)) // only a note
	}
	_, err = stdio.out.Write(text)
	return err
}

func formatYAML(tree map[string]any) ([]byte, error) {
	text, err := yaml.Dump(nodeOf(tree, false), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	return escapeLines(text), err // what it escapes is in double quotes, where YAML reads it as JSON does
}

// nodeOf takes whether the keys of a mapping are names.
func nodeOf(tree any, names bool) *yaml.Node {
	switch tree := tree.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range inOrder(tree, names) {
			node.Content = append(node.Content, textNode(key), nodeOf(tree[key], !names && slices.Contains(definition.ListKeys, key)))
		}
		return node
	case string:
		return textNode(tree)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(tree)}
}

// misread matches what the library leaves bare, though YAML 1.1 takes it for a boolean, a number or a directive.
var misread = regexp.MustCompile(`^((?i:y|n|yes|no|on|off)|=|<<|[-+]?[\d_]+(:[\d_.]+)+)$`)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if misread.MatchString(text) || string(escapeControls([]byte(text))) != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// inOrder sorts names by their bytes, and other keys as the documentation lists them.
func inOrder(mapping map[string]any, names bool) []string {
	keys := slices.Sorted(maps.Keys(mapping))
	if !names {
		slices.SortStableFunc(keys, func(a, b string) int {
			return cmp.Compare(slices.Index(definition.KeyOrder, a), slices.Index(definition.KeyOrder, b))
		})
	}
	return keys
}
