// Package foreign recognises clients of other brokers' protocols by their first
// bytes, so that the log can say which client to use instead.
package foreign

import (
	"strings"

	"jetbus/jms"
)

// OpeningSize is how many bytes [Refusal] needs. Each of these clients sends as
// many before it waits for an answer.
const OpeningSize = 8

const (
	useQpid  = "use Apache Qpid JMS (org.apache.qpid:qpid-jms-client) with an amqp:// URL to the AMQP port"
	useOther = "use any AMQP 1.0 or STOMP client; from Java, " + useQpid
)

var protocols = []struct {
	offset             int
	mark, name, advice string
}{
	// After the frame's length come the type of WireFormatInfo and "ActiveMQ".
	{4, "\x01Act", "OpenWire (ActiveMQ Classic)", useQpid},
	// A ping follows these seven bytes at once.
	{0, "ARTEMIS", "Core (ActiveMQ Artemis)", useQpid},
	{0, "HORNETQ", "Core (HornetQ)", useQpid},
	{0, "AMQP\x00\x00\x09\x01", "AMQP 0-9-1 (RabbitMQ)", useOther},
	{0, "AMQP\x01\x01\x08\x00", "AMQP 0-8", useOther},
	{0, "AMQP\x01\x01\x00\x09", "AMQP 0-9", useOther},
	{0, "AMQP\x01\x01\x00\x0a", "AMQP 0-10", useOther},
}

// Refusal returns why a connection that opens with these bytes cannot be
// served, or nil if they are not known.
func Refusal(opening string) error {
	for _, p := range protocols {
		if len(opening) >= p.offset && strings.HasPrefix(opening[p.offset:], p.mark) {
			return jms.Errorf(jms.NotImplemented, "the client speaks %s, which this broker does not: %s", p.name, p.advice)
		}
	}
	return nil
}
