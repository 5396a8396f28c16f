package main

import (
	"context"
	"errors"
	"regexp"

	"github.com/alecthomas/kong"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
)

// strayLogin is a URL that was given with no --url before it, as kong quotes it.
var strayLogin = regexp.MustCompile(`^(unexpected argument \w+://).*@`)

// failure returns what to say of a command that failed, and how to exit.
func failure(ctx context.Context, err error) (text string, code exit.Code) {
	_, badConfig := errors.AsType[*jetbus.ConfigError](err)
	switch parse, badCommand := errors.AsType[*kong.ParseError](err); {
	case ctx.Err() != nil && (err.Error() == ctx.Err().Error() || err.Error() == context.Cause(ctx).Error()):
		return "interrupted", exit.Interrupted
	case ctx.Err() != nil:
		return err.Error(), exit.Interrupted
	case badCommand:
		return strayLogin.ReplaceAllString(err.Error(), "$1") + helpHint(parse), exit.Usage
	case badConfig:
		return err.Error(), exit.Usage
	}
	return err.Error(), exit.CodeOf(err)
}
