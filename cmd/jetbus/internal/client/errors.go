package client

import (
	"crypto/tls"
	"errors"
	"strings"
	"unicode"

	"jetbus/cmd/jetbus/internal/exit"
)

// exitCodes are by AMQP's condition.
var exitCodes = map[string]exit.Code{
	"amqp:invalid-field":              exit.Usage,
	"amqp:not-found":                  exit.NotFound,
	"amqp:resource-locked":            exit.Conflict,
	"amqp:not-allowed":                exit.Conflict,
	"amqp:resource-limit-exceeded":    exit.Conflict,
	"amqp:link:message-size-exceeded": exit.Usage,
	"amqp:unauthorized-access":        exit.NotAllowed,
	"amqp:connection:forced":          exit.Unreachable,
}

// refusal is an error in the broker's words, which are not trusted with a terminal.
type refusal string

func (r refusal) Error() string {
	return "the broker says: " + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, string(r))
}

// Refused reports whether the broker has turned the client down, so that the address was right and err says enough.
func Refused(err error) bool {
	_, said := errors.AsType[refusal](err)
	return said || exit.CodeOf(err) == exit.NotAllowed
}

func lost(err error) error {
	return exit.Errorf(exit.Unreachable, "the connection to the broker was lost: %w", err)
}

// Untrusted explains an error that is about a broker's certificate, and returns nil for any other.
// flag is the one that names an authority for that broker.
func Untrusted(err error, broker, flag string) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
		return nil
	}
	return exit.Errorf(exit.Unreachable, "cannot trust %s: use a name that its certificate has, and give its authority with %s (%w)", broker, flag, err)
}
