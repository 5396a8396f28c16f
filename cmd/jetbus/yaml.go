package main

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxConfigSize = 1 << 20

// entry is a key of a YAML file, with its line and what it holds.
type entry struct {
	key   string
	line  int
	value ast.Node
}

// readYAML returns the top-level entries of all of a file's documents.
func readYAML(path string) (all []entry, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return nil, fmt.Errorf("it is not YAML: %s", yaml.FormatError(err, false, false))
	}
	for _, doc := range file.Docs {
		if doc.Body == nil {
			continue
		}
		entries, err := entriesOf(doc.Body, "data: /var/lib/jetbus")
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(encoding.UTF8Validator)), maxConfigSize+1))
	if len(text) > maxConfigSize {
		return nil, fmt.Errorf("it is larger than %s", size(maxConfigSize))
	}
	return text, err
}

// entriesOf takes a mapping apart. One that was left empty has no entries.
func entriesOf(node ast.Node, example string) (entries []entry, err error) {
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		for _, pair := range node.Values {
			if !isPlain(pair.Key) {
				return nil, notPlain(pair.Key, example)
			}
			entries = append(entries, entry{pair.Key.GetToken().Value, pair.Key.GetToken().Position.Line, pair.Value})
		}
	default:
		return nil, notPlain(node, example)
	}
	return entries, nil
}

func isPlain(node ast.Node) bool {
	switch node.Type() {
	case ast.StringType, ast.IntegerType, ast.FloatType, ast.BoolType:
		return true
	default:
		return false
	}
}

func notPlain(node ast.Node, example string) error {
	line := node.GetToken().Position.Line
	switch node.Type() {
	case ast.AnchorType, ast.AliasType, ast.MergeKeyType:
		return fmt.Errorf("line %d: anchors and aliases are not supported; write the settings out", line)
	default:
		return fmt.Errorf("line %d: expected lines such as %q", line, example)
	}
}

func (e entry) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", e.line, fmt.Errorf(format, args...))
}

func (e entry) text() string { return e.value.GetToken().Value }

// joined turns a list of plain values into one, with commas as a flag has them.
func (e entry) joined() entry {
	list, ok := e.value.(*ast.SequenceNode)
	if !ok || slices.ContainsFunc(list.Values, func(n ast.Node) bool { return !isPlain(n) }) {
		return e
	}
	var items []string
	for _, item := range list.Values {
		items = append(items, item.GetToken().Value)
	}
	e.value = ast.String(&token.Token{Value: strings.Join(items, ",")})
	return e
}

// someText returns text that is not empty, and may be a block of lines.
func (e entry) someText() (text string, err error) {
	if block, ok := e.value.(*ast.LiteralNode); ok {
		text = strings.TrimSpace(block.Value.Value)
	} else if isPlain(e.value) {
		text = e.text()
	}
	if text == "" {
		err = e.errorf("%s needs text; put it in quotes if it starts with a bracket or another sign", e.key)
	}
	return text, err
}

// decode reads the value as the command line would read it for flag.
func (e entry) decode(flag *kong.Flag, target reflect.Value) error {
	if !isPlain(e.value) {
		return e.errorf("%s needs one plain value; put it in quotes if it has brackets", e.key)
	}
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: kong.Scan().PushTyped(e.text(), kong.FlagValueToken)}, target); err != nil {
		return e.errorf("%s: %w", e.key, err)
	}
	return nil
}
