package main

import (
	"errors"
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

	"jetbus"
)

const (
	configFlag    = "config"
	maxConfigSize = 1 << 20
)

// setting is a flag's text in the configuration file.
type setting struct {
	value string
	line  int
}

// BeforeReset has the configuration file supply the flags that neither the
// command line nor the environment gives. With a resolver in place this early,
// kong also overlooks a bad variable that a flag overrides.
func (c *serveCommand) BeforeReset(command *kong.Context) error { //nolint:unparam // kong requires the result
	command.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if s, ok := c.file[flag.Name]; ok && os.Getenv(flag.Envs[0]) == "" {
			return s.value, nil
		}
		return nil, nil
	}))
	return nil
}

// BeforeResolve reads the configuration file.
func (c *serveCommand) BeforeResolve(command *kong.Context) (err error) {
	flags := command.Selected().Flags
	if path, _ := command.FlagValue(flagNamed(flags, configFlag)).(string); path != "" {
		if c.file, err = readConfig(path, flags); err != nil {
			return fmt.Errorf("configuration file %s: %w", path, err)
		}
	}
	return nil
}

// AfterApply checks the settings together, and says where a bad one came from.
func (c *serveCommand) AfterApply(command *kong.Context) error {
	cfg := c.config()
	err, bad := errors.AsType[*jetbus.ConfigError](cfg.Validate())
	if !bad {
		return nil
	}
	flag := flagNamed(command.Selected().Flags, err.Setting)
	switch i := slices.IndexFunc(command.Path, func(p *kong.Path) bool { return p.Flag == flag }); {
	case i >= 0 && command.Path[i].Resolved:
		return fmt.Errorf("configuration file %s: line %d: %w", c.Config, c.file[flag.Name].line, err)
	case i < 0 && os.Getenv(flag.Envs[0]) != "":
		return fmt.Errorf("%s: %w", flag.Envs[0], err)
	default:
		return err
	}
}

func flagNamed(flags []*kong.Flag, name string) *kong.Flag {
	if i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == name }); i >= 0 {
		return flags[i]
	}
	return nil
}

// readConfig returns what the file has for each flag.
func readConfig(path string, flags []*kong.Flag) (map[string]setting, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return nil, fmt.Errorf("it is not YAML: %s", yaml.FormatError(err, false, false))
	}
	values := map[string]setting{}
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
func addSetting(values map[string]setting, pair *ast.MappingValueNode, flags []*kong.Flag) error {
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
	values[key] = setting{value, pair.Key.GetToken().Position.Line}
	scratch := reflect.New(flag.Target.Type()).Elem()
	if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: kong.Scan().PushTyped(value, kong.FlagValueToken)}, scratch); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
