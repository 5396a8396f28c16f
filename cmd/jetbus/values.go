package main

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"jetbus/jms/definition"
)

// size is a flag in bytes, written as 64MiB, 64MB or a plain number.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	n, err := definition.ParseSize(string(text))
	*s = size(n)
	return err
}

func (s size) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(s)), " ", "") }

// plainValues has a time read as a setting is. It also replaces kong's own readers,
// which take 010 for 8, and put U+FFFD for each byte of a text that is not UTF-8.
var plainValues = []kong.Option{
	reader(func(text string) (string, error) { return text, nil }),
	reader(definition.ParseDuration),
	reader(decimal[int]),
	reader(decimal[uint]),
	reader(decimal[uint8]),
}

func reader[T any](parse func(string) (T, error)) kong.Option {
	return kong.TypeMapper(reflect.TypeFor[T](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		token, err := ctx.Scan.PopValue("a")
		if err != nil {
			return err
		}
		value, err := parse(token.String())
		target.Set(reflect.ValueOf(value))
		return err
	}))
}

// decimal reads a whole number that is not negative.
func decimal[N int | uint | uint8](text string) (N, error) {
	switch n, err := strconv.ParseUint(text, 10, strconv.IntSize-1); {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, fmt.Errorf("%q is not a whole number from 0 up", text)
	case err != nil || uint64(N(n)) != n:
		return 0, fmt.Errorf("%s is too large", text)
	default:
		return N(n), nil
	}
}

// address reads the flag of a port, which may be off.
func address(flag string) string {
	if flag == "off" {
		return ""
	}
	return flag
}

// items reads a list flag, which may have spaces after its commas.
func items(flag []string) (trimmed []string) {
	for _, item := range flag {
		trimmed = append(trimmed, strings.TrimSpace(item))
	}
	return trimmed
}

// secret is a flag that no message quotes, as kong's would if it began with a dash.
type secret string

func (s *secret) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("secret")
	if err != nil {
		return errors.New("needs a value; put = before one that begins with a dash")
	}
	*s = secret(token.String())
	return nil
}
