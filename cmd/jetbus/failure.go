package main

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"jetbus"
	"jetbus/cmd/jetbus/internal/exit"
)

var loginInURL = regexp.MustCompile(`://.*@`)

// withoutLogins takes those of the arguments' URLs out of an error, which quotes one that was put in the wrong place.
func withoutLogins(text string, args []string) string {
	for _, arg := range args {
		if login := loginInURL.FindString(arg); login != "" {
			text = strings.NewReplacer(login, "://", strings.Trim(strconv.Quote(login), `"`), "://").Replace(text)
		}
	}
	return text
}

// mayBePassword reports whether the mistake is a word too many for a command that asks for a password.
func mayBePassword(mistake *kong.ParseError) bool {
	if mistake.Context == nil || mistake.Context.Selected() == nil || !strings.HasPrefix(mistake.Error(), "unexpected argument") {
		return false
	}
	path := mistake.Context.Selected().Path()
	return path == "user add" || path == "user passwd"
}

// failure returns what to say of a command that failed, and how to exit.
func failure(ctx context.Context, err error) (text string, code exit.Code) {
	_, badConfig := errors.AsType[*jetbus.ConfigError](err)
	switch parse, badCommand := errors.AsType[*kong.ParseError](err); {
	case ctx.Err() != nil && (err.Error() == ctx.Err().Error() || err.Error() == context.Cause(ctx).Error()):
		return "interrupted", exit.Interrupted
	case ctx.Err() != nil:
		return err.Error(), exit.Interrupted
	case badCommand && mayBePassword(parse):
		return "there is an argument too many: a password comes from the prompt, or from standard input" + helpHint(parse), exit.Usage
	case badCommand:
		return err.Error() + helpHint(parse), exit.Usage
	case badConfig:
		return err.Error(), exit.Usage
	}
	return err.Error(), exit.CodeOf(err)
}
