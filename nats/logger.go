package nats

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

// routine begins the server's warnings that mean nothing here. Its passwords are random, and never leave the process.
var routine = []string{"Plaintext passwords detected", "Metalayer "}

// noRoute begins what the server says several times a second while a peer is down.
const noRoute = "Error trying to connect to route"

// serverLogger sends the embedded server's log through zerolog.
type serverLogger struct {
	log             zerolog.Logger
	noRoutes, noHub zerolog.BurstSampler
	// fatal is the first fatal message.
	fatal atomic.Pointer[string]
}

func newServerLogger(log zerolog.Logger) *serverLogger {
	return &serverLogger{
		log:      log.With().Str("part", "nats").Logger(),
		noRoutes: zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second},
		noHub:    zerolog.BurstSampler{Burst: 1, Period: time.Minute},
	}
}

// Noticef logs at the debug level: the server's progress is no news to a broker's operator.
func (l *serverLogger) Noticef(format string, v ...any) { l.log.Debug().Msgf(format, v...) }
func (l *serverLogger) Warnf(format string, v ...any)   { l.report(zerolog.WarnLevel, format, v) }
func (l *serverLogger) Errorf(format string, v ...any)  { l.report(zerolog.ErrorLevel, format, v) }
func (l *serverLogger) Debugf(format string, v ...any)  { l.log.Trace().Msgf(format, v...) }
func (l *serverLogger) Tracef(format string, v ...any)  { l.log.Trace().Msgf(format, v...) }

// Fatalf does not exit, since the process may be a program that embeds the broker.
func (l *serverLogger) Fatalf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	l.fatal.CompareAndSwap(nil, &text)
	l.log.Error().Msg(text)
}

func (l *serverLogger) report(level zerolog.Level, format string, v []any) {
	text := fmt.Sprintf(format, v...)
	if advice := leafAdvice(text); advice != "" {
		if l.noHub.Sample(level) {
			l.log.WithLevel(level).Str("error", text).Msg(advice)
		}
		return
	}
	if slices.ContainsFunc(routine, func(start string) bool { return strings.HasPrefix(text, start) }) || strings.HasPrefix(text, noRoute) && !l.noRoutes.Sample(level) {
		level = zerolog.DebugLevel
	}
	l.log.WithLevel(level).Msg(text)
}
