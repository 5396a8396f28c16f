package main

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	configFlag    = "config"
	maxConfigSize = 1 << 20
)

// BeforeResolve has the configuration file supply the flags that neither the
// command line nor the environment gives.
func (c *serveCommand) BeforeResolve(command *kong.Context) error {
	flags := command.Selected().Flags
	path, _ := command.FlagValue(flagNamed(flags, configFlag)).(string)
	if path == "" {
		return nil
	}
	values, err := readConfig(path, flags)
	if err != nil {
		return fmt.Errorf("configuration file %s: %w", path, err)
	}
	command.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		value, ok := values[flag.Name]
		if !ok || os.Getenv(flag.Envs[0]) != "" {
			return nil, nil
		}
		return value, nil
	}))
	return nil
}

func flagNamed(flags []*kong.Flag, name string) *kong.Flag {
	if i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == name }); i >= 0 {
		return flags[i]
	}
	return nil
}

// readConfig returns the text that the file has for each flag.
func readConfig(path string, flags []*kong.Flag) (map[string]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return nil, fmt.Errorf("it is not YAML: %s", yaml.FormatError(err, false, false))
	}
	values := map[string]string{}
	for _, doc := range file.Docs {
		if doc.Body == nil {
			continue
		}
		mapping, ok := doc.Body.(*ast.MappingNode)
		if !ok {
			return nil, fmt.Errorf("line %d: expected lines such as \"data: /var/lib/jetbus\"", doc.Body.GetToken().Position.Line)
		}
		for _, pair := range mapping.Values {
			if err := addSetting(values, pair, flags); err != nil {
				return nil, fmt.Errorf("line %d: %w", pair.Key.GetToken().Position.Line, err)
			}
		}
	}
	return values, nil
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

// addSetting tries the value on its flag, so that a mistake is told with its line.
func addSetting(values map[string]string, pair *ast.MappingValueNode, flags []*kong.Flag) error {
	key, value := pair.Key.GetToken().Value, pair.Value.GetToken().Value
	flag := flagNamed(flags, key)
	if flag == nil || key == configFlag {
		return fmt.Errorf("%q is not a setting; the keys are the flags that \"jetbus serve --help\" lists, without their --", key)
	}
	if _, again := values[key]; again {
		return fmt.Errorf("%s is set twice", key)
	}
	switch pair.Value.Type() {
	case ast.StringType, ast.IntegerType, ast.FloatType, ast.BoolType:
	default:
		return fmt.Errorf("%s needs one plain value; put it in quotes if it has brackets", key)
	}
	values[key] = value
	scratch := reflect.New(flag.Target.Type()).Elem()
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: kong.Scan().PushTyped(value, kong.FlagValueToken)}, scratch); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
