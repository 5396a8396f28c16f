package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"jetbus"
	"jetbus/internal/textfile"
)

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
		var text []byte
		if text, err = textfile.Read(path, maxTextSize); err == nil {
			c.file, err = parseConfig(text, flags)
		}
		if err != nil {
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
	inFile := fmt.Errorf("configuration file %s: %w", c.Config, c.file.at(err, append(slices.Clip(err.Entity), err.Setting)...))
	if len(err.Entity) > 0 {
		return inFile
	}
	flag := flagNamed(command.Selected().Flags, err.Setting)
	switch i := slices.IndexFunc(command.Path, func(p *kong.Path) bool { return p.Flag == flag }); {
	case i >= 0 && command.Path[i].Resolved:
		return inFile
	case i < 0 && os.Getenv(flag.Envs[0]) != "":
		return fmt.Errorf("%s: %w", flag.Envs[0], err)
	default:
		return err
	}
}
