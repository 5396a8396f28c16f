package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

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

// durations has each flag that is a time.Duration read as a setting is.
func durations() kong.Option {
	return kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		text, err := ctx.Scan.PopValue("time")
		if err != nil {
			return err
		}
		d, err := definition.ParseDuration(text.String())
		target.SetInt(int64(d))
		return err
	}))
}

// logLevel is a flag that names the least severe level to log.
type logLevel zerolog.Level

func (l *logLevel) UnmarshalText(text []byte) error {
	level, err := zerolog.ParseLevel(string(text))
	if err != nil || level < zerolog.DebugLevel || level > zerolog.ErrorLevel {
		return fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	*l = logLevel(level)
	return nil
}

// count is a flag in plain decimal. Kong's own integers would read 010 as 8.
type count int

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a whole number", text)
	}
	*c = count(n)
	return nil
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
