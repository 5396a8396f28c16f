// Package textual is the mapping that STOMP and NATS share: a message is
// headers of text, and one run of bytes.
package textual

import (
	"strconv"
	"strings"

	"jetbus/jms"
)

// ParseNumber reads the value of the named header.
func ParseNumber(name, value string, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil || n < least || n > most {
		return 0, jms.Errorf(jms.Invalid, "%s must be a whole number from %d to %d, not %.40q", name, least, most, value)
	}
	return n, nil
}

// ParseBool reads the value of the named header.
func ParseBool(name, value string) (bool, error) {
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
	if err != nil {
		return false, jms.Errorf(jms.Invalid, "%s must be true or false, not %.40q", name, value)
	}
	return b, nil
}
