package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"jetbus"
)

const configFlag = "config"

// configFile is what the configuration file says.
type configFile struct {
	flags map[string]string
	// Namespace is the default one.
	jetbus.Namespace
	namespaces map[string]jetbus.Namespace
	lines      lines
}

func (f *configFile) addTo(cfg *jetbus.Config) {
	cfg.Queues, cfg.Topics, cfg.Routes, cfg.Namespaces = f.Queues, f.Topics, f.Routes, f.namespaces
}

// lines has the line of each key in a file, by the keys that lead to it.
type lines map[string]int

func (l lines) add(parent []string, entries []entry) error {
	for _, e := range entries {
		if l.of(parent, e.key) != 0 {
			return e.errorf("%s is set twice", e.key)
		}
		l[fmt.Sprintf("%q", append(slices.Clip(parent), e.key))] = e.line
	}
	return nil
}

func (l lines) of(parent []string, keys ...string) int {
	return l[fmt.Sprintf("%q", slices.Concat(parent, keys))]
}

// BeforeReset has the configuration file supply the flags that neither the
// command line nor the environment gives. With a resolver in place this early,
// kong also overlooks a bad variable that a flag overrides.
func (c *serveCommand) BeforeReset(command *kong.Context) error { //nolint:unparam // kong requires the result
	command.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if text, ok := c.file.flags[flag.Name]; ok && os.Getenv(flag.Envs[0]) == "" {
			return text, nil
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

// AfterApply checks the settings together.
func (c *serveCommand) AfterApply(command *kong.Context) error {
	cfg := c.config()
	return c.locate(command, cfg.Validate())
}

// locate adds to a mistake where the bad setting came from.
func (c *serveCommand) locate(command *kong.Context, cause error) error {
	err, bad := errors.AsType[*jetbus.ConfigError](cause)
	switch {
	case !bad:
		return cause
	case err.Setting == configFlag:
		return &jetbus.ConfigError{Setting: configFlag, Problem: c.Config + " " + err.Problem}
	}
	inFile := func(line int) error { return fmt.Errorf("configuration file %s: line %d: %w", c.Config, line, err) }
	line := c.file.lines.of(err.Entity, err.Setting)
	if len(err.Entity) > 0 {
		return inFile(cmp.Or(line, c.file.lines.of(err.Entity)))
	}
	flag := flagNamed(command.Selected().Flags, err.Setting)
	switch i := slices.IndexFunc(command.Path, func(p *kong.Path) bool { return p.Flag == flag }); {
	case i >= 0 && command.Path[i].Resolved:
		return inFile(line)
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

func readConfig(path string, flags []*kong.Flag) (configFile, error) {
	file := configFile{flags: map[string]string{}, lines: lines{}}
	entries, err := readYAML(path)
	if err != nil {
		return file, err
	}
	if err := file.lines.add(nil, entries); err != nil {
		return file, err
	}
	r := newEntityReader(file.lines)
	for _, e := range entries {
		switch flag := flagNamed(flags, e.key); {
		case slices.Contains(namespaceKeys, e.key):
			err = r.list(e, []string{e.key}, &file.Namespace)
		case e.key == namespacesKey:
			file.namespaces, err = readNamed(r, e, []string{e.key}, r.namespace)
		case flag != nil && e.key != configFlag:
			if flag.IsSlice() {
				e = e.joined()
			}
			// The value is tried on its flag here, so that a mistake is told with its line.
			file.flags[e.key], err = e.text(), e.decode(flag, reflect.New(flag.Target.Type()).Elem())
		case flagNamed(r.flags, e.key) != nil || owners[e.key] != "":
			err = e.errorf("%s means nothing for the whole broker; indent it below a name in queues or topics", e.key)
		default:
			err = e.errorf("%q is not a setting; the keys are queues, topics, routes, namespaces, and the flags that \"jetbus serve --help\" lists, without their --", e.key)
		}
		if err != nil {
			return file, err
		}
	}
	return file, nil
}
