// Package exit has the command line's exit codes, and lets an error carry one.
package exit

import (
	"errors"
	"fmt"
)

// Code tells a script what kind of failure it was.
type Code int

// The exit codes.
const (
	Failure     Code = 1   // none of the others
	Usage       Code = 2   // a mistake in a flag, a variable, an argument or a file
	NotFound    Code = 3   // no such entity, rule, message, connection or namespace
	Conflict    Code = 4   // it exists already, or is in use
	NotAllowed  Code = 5   // the login failed, or lacks the right
	Unreachable Code = 6   // no broker answers, or it is not serving now
	Unconfirmed Code = 7   // messages would be lost, and nobody agreed to that
	Damaged     Code = 8   // the store is damaged
	Interrupted Code = 130 // as a shell reports Ctrl-C
)

type coded struct {
	error
	code Code
}

func (c coded) Unwrap() error { return c.error }

// With gives err a code, in place of any that it had.
func With(code Code, err error) error { return coded{err, code} }

// Errorf is [fmt.Errorf] with a code.
func Errorf(code Code, format string, args ...any) error {
	return With(code, fmt.Errorf(format, args...))
}

// CodeOf returns the code that err carries, or else [Failure].
func CodeOf(err error) Code {
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	return Failure
}
