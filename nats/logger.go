package nats

import (
	"fmt"
	"sync/atomic"

	"github.com/rs/zerolog"
)

// serverLogger sends the embedded server's log through zerolog.
type serverLogger struct {
	log zerolog.Logger
	// fatal is the first fatal message.
	fatal atomic.Pointer[string]
}

// Noticef logs at the debug level: the server's progress is no news to a broker's operator.
func (l *serverLogger) Noticef(format string, v ...any) { l.log.Debug().Msgf(format, v...) }
func (l *serverLogger) Warnf(format string, v ...any)   { l.log.Warn().Msgf(format, v...) }
func (l *serverLogger) Errorf(format string, v ...any)  { l.log.Error().Msgf(format, v...) }
func (l *serverLogger) Debugf(format string, v ...any)  { l.log.Trace().Msgf(format, v...) }
func (l *serverLogger) Tracef(format string, v ...any)  { l.log.Trace().Msgf(format, v...) }

// Fatalf does not exit, since the process may be a program that embeds the broker.
func (l *serverLogger) Fatalf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	l.fatal.CompareAndSwap(nil, &text)
	l.log.Error().Msg(text)
}
