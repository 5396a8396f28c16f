package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"

	"jetbus"
	"jetbus/jms/definition"
)

const (
	configFlag    = "config"
	namespacesKey = "namespaces"
	routesKey     = "routes"
)

// namespaceKeys are those of a namespace, and of the file's top level for the default one.
var namespaceKeys = slices.Concat(definition.DocumentKeys, []string{routesKey})

// configFile is what a configuration file says.
type configFile struct {
	flags map[string]string
	// top is the default namespace.
	top        section
	namespaces map[string]*section
	nodes      *yaml.Node
}

// section is what the file says of one namespace.
type section struct {
	definition.Document
	routes map[string]jetbus.Route
	// lists reports whether it has one of the keys of a document, if only an empty one.
	lists bool
}

func (f *configFile) addTo(cfg *jetbus.Config) {
	top := f.top.namespace()
	cfg.Queues, cfg.Topics, cfg.Patterns, cfg.Routes = top.Queues, top.Topics, top.Patterns, top.Routes
	if len(f.namespaces) > 0 {
		cfg.Namespaces = map[string]jetbus.Namespace{}
	}
	for name, s := range f.namespaces {
		cfg.Namespaces[name] = s.namespace()
	}
}

func (s *section) namespace() jetbus.Namespace {
	n := jetbus.NamespaceOf(&s.Document)
	n.Routes = s.routes
	return n
}

// at adds to a mistake the line that keys lead to, if they do.
func (f *configFile) at(err error, path ...string) error {
	if line := lineOf(f.nodes, path...); line != 0 {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// parseConfig takes the flags of serve.
func parseConfig(text []byte, flags []*kong.Flag) (f configFile, err error) {
	if f.nodes, err = parseYAML(text); err != nil {
		return f, err
	}
	tree, err := mappingOf(f.nodes)
	if err != nil {
		return f, err
	}
	f.flags, f.namespaces = map[string]string{}, map[string]*section{}
	err = f.top.read(tree, func(key string, value any) error { return f.readKey(key, value, flags) })
	if mistake, ok := errors.AsType[*definition.Error](err); ok {
		err = f.at(err, mistake.Path...)
	}
	return f, err
}

// read leaves to other the keys that are not of a namespace.
func (s *section) read(keys any, other func(key string, value any) error) error {
	document := map[string]any{}
	err := definition.Each(keys, "queues:", func(key string, value any) (err error) {
		switch {
		case slices.Contains(definition.DocumentKeys, key):
			document[key], s.lists = value, true
		case key == routesKey:
			s.routes, err = readRoutes(value)
		default:
			err = other(key, value)
		}
		return err
	})
	if err == nil {
		s.Document, err = definition.Read(document)
	}
	return err
}

func (f *configFile) readNamespace(name string, keys any) error {
	if slices.Contains(namespaceKeys, name) {
		return definition.ErrNotIndented
	}
	f.namespaces[name] = new(section)
	return f.namespaces[name].read(keys, func(key string, _ any) error { return definition.Unknown(key, "a key of a namespace", namespaceKeys) })
}

// readKey reads a key that only the top level has.
func (f *configFile) readKey(key string, value any, flags []*kong.Flag) (err error) {
	switch flag := flagNamed(flags, key); {
	case key == namespacesKey:
		return definition.Each(value, "NAME:", f.readNamespace)
	case flag != nil && key != configFlag:
		f.flags[key], err = flagText(flag, value)
		return err
	case definition.IsEntityKey(key):
		return errors.New("means nothing for the whole broker; indent it below a name in queues, topics or patterns")
	}
	known := slices.Concat(namespaceKeys, []string{namespacesKey})
	advice := fmt.Sprintf(`the keys are %s, and the flags that "jetbus serve --help" lists, without their --`, strings.Join(known, ", "))
	for _, flag := range flags {
		if flag.Name != configFlag {
			known = append(known, flag.Name)
		}
	}
	if meant := definition.Suggest(key, known); meant != "" {
		advice = "did you mean " + meant + "?"
	}
	return errors.New("is not a setting; " + advice)
}

// flagText returns a value as the command line has it. It is tried on its flag, so that a mistake is told with its line.
func flagText(flag *kong.Flag, value any) (string, error) {
	values, isList := value.([]any)
	if !isList || !flag.IsSlice() {
		values = []any{value}
	}
	texts := make([]string, len(values))
	for i, value := range values {
		var err error
		if texts[i], err = definition.Plain(value); err != nil {
			return "", err
		}
	}
	text := strings.Join(texts, ",")
	scanner := kong.Scan().PushTyped(text, kong.FlagValueToken)
	return text, flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scanner}, reflect.New(flag.Target.Type()).Elem())
}

func flagNamed(flags []*kong.Flag, name string) *kong.Flag {
	if i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == name }); i >= 0 {
		return flags[i]
	}
	return nil
}
