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
var routine = []string{"Plaintext passwords detected", "Metalayer ", "Waiting for routing", "JetStream has not established contact", "Maximum payloads over"}

// linkFault pairs what the server says at each attempt to reach a hub or a peer with what to do about it.
type linkFault struct{ words, advice string }

var linkFaults = [...]linkFault{
	{"Error trying to connect as leafnode", "the hub cannot be reached: start it, or correct --nats-leaf"},
	{"attempted to connect to wrong port", "--nats-leaf needs the hub's port for leaf nodes, not the one for clients"},
	{"Leafnode Error 'Authorization Violation'", "the hub refuses the login: check --nats-creds, --nats-nkey, --nats-token, or --nats-user and --nats-password"},
	{"TLS leafnode handshake error", "TLS with the hub fails: check --nats-tls-ca, --nats-tls-cert and --nats-tls-key"},
	{"Leafnode Error 'Maximum Payload", "a message was too large for the hub: set --nats-max-payload to its max_payload"},
	{"maximum payload exceeded", "a client or the hub sent a message that is over --nats-max-payload, which must be the hub's"},
	{"Error trying to connect to route", "a peer cannot be reached: start it, or correct --cluster-peers"},
	{"TLS route handshake error", "the handshake with a peer fails: check that it is a node with the same --cluster-secret"},
	{"duplicate name", "two nodes have the same --node: give each its own"},
}

// serverLogger sends the embedded server's log through zerolog.
type serverLogger struct {
	log zerolog.Logger
	// faults lets each of the linkFaults through once a minute, and others bounds what follows from them.
	faults [len(linkFaults)]zerolog.BurstSampler
	others zerolog.BurstSampler
	// fatal is the first fatal message.
	fatal atomic.Pointer[string]
	// diskFailed is told when the server stores no more.
	diskFailed func(error)
}

func newServerLogger(log zerolog.Logger) *serverLogger {
	l := &serverLogger{log: log.With().Str("part", "nats").Logger(), others: zerolog.BurstSampler{Burst: 30, Period: time.Minute}}
	for i := range l.faults {
		l.faults[i] = zerolog.BurstSampler{Burst: 1, Period: time.Minute}
	}
	return l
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

// report leaves to the debug level what it passes over.
func (l *serverLogger) report(level zerolog.Level, format string, v []any) {
	text := fmt.Sprintf(format, v...)
	if err := diskFailure(text); err != nil {
		l.diskFailed(err)
	}
	fault := slices.IndexFunc(linkFaults[:], func(f linkFault) bool { return strings.Contains(text, f.words) })
	isRoutine := slices.ContainsFunc(routine, func(start string) bool { return strings.HasPrefix(text, start) })
	switch {
	case fault >= 0 && l.faults[fault].Sample(level):
		l.log.WithLevel(level).Str("error", text).Msg(linkFaults[fault].advice)
	case fault < 0 && !isRoutine && l.others.Sample(level):
		l.log.WithLevel(level).Msg(text)
	default:
		l.log.Debug().Msg(text)
	}
}
