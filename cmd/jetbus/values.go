package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"
)

// size is a flag in bytes, written as 64MiB, 64MB or a plain number.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	// The parser drops commas, which would read 1,5GiB as 15GiB.
	if err != nil || n > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size such as 512MiB or 1.5GB", text)
	}
	*s = size(n)
	return nil
}

func (s size) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(s)), " ", "") }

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
