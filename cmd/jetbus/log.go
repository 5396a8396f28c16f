package main

import (
	"fmt"
	"io"
	"time"

	"github.com/rs/zerolog"
)

// logFormat is a flag that says whether the log is for people or for programs.
type logFormat string

const (
	consoleLog logFormat = "console"
	jsonLog    logFormat = "json"
)

func (f *logFormat) UnmarshalText(text []byte) error {
	if *f = logFormat(text); *f != consoleLog && *f != jsonLog {
		return fmt.Errorf("%q is not console or json", text)
	}
	return nil
}

func (f logFormat) newLog(w io.Writer, level zerolog.Level) zerolog.Logger {
	if w = zerolog.SyncWriter(w); f == consoleLog {
		w = zerolog.ConsoleWriter{Out: w, NoColor: true, TimeFormat: time.RFC3339}
	}
	return zerolog.New(w).Level(level).With().Timestamp().Logger()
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
