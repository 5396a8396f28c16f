package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"jetbus/jms"
	"jetbus/jms/message"
)

// property names a system or a user property.
type property struct {
	// name is empty for a system property.
	name string
	// key is the nameKey of a user property, or the place in systemProperties.
	key uint64
}

func userProperty(name string) property { return property{name, nameKey([]byte(name))} }

func systemProperty(place int) property { return property{key: uint64(place)} }

// system returns nil for a user property.
func (p property) system() *system {
	if p.name != "" {
		return nil
	}
	return &systemProperties[p.key]
}

func (p property) is(other property) bool {
	return p.key == other.key && strings.EqualFold(p.name, other.name)
}

func (p property) String() string {
	if s := p.system(); s != nil {
		return "sys." + s.name
	}
	return fmt.Sprintf("%.40q", p.name)
}

func isScope(word string) bool {
	return strings.EqualFold(word, "sys") || strings.EqualFold(word, "user")
}

func propertyIn(scope, name string) (property, error) {
	if name == "" {
		return property{}, errors.New("the name of a property is empty")
	}
	if !strings.EqualFold(scope, "sys") {
		return userProperty(name), nil
	}
	place := slices.IndexFunc(systemProperties[:], func(s system) bool {
		return strings.EqualFold(name, s.name) || strings.EqualFold(name, s.alias)
	})
	if place < 0 {
		return property{}, fmt.Errorf("there is no system property %.40q", name)
	}
	return systemProperty(place), nil
}

// propertyNamed resolves the operand of p().
func propertyNamed(name value) (property, error) {
	if name.kind != stringKind {
		return property{}, fmt.Errorf("the name of a property must be a string, not %v", name.kind)
	}
	if scope, rest, ok := strings.Cut(string(name.text), "."); ok && isScope(scope) {
		return propertyIn(scope, rest)
	}
	return propertyIn("user", string(name.text))
}

// nameKey is an FNV-1a hash that is the same for names that differ only in case.
func nameKey(name []byte) uint64 {
	const basis, prime = 14695981039346656037, 1099511628211
	key := uint64(basis)
	for len(name) > 0 {
		c, size := utf8.DecodeRune(name)
		key, name = (key^uint64(leastCase(c)))*prime, name[size:]
	}
	return key
}

// leastCase returns the least of the characters that strings.EqualFold takes for c.
func leastCase(c rune) rune {
	if c < utf8.RuneSelf {
		return unicode.ToUpper(c)
	}
	least := c
	for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// system describes a system property. One that is a string lies in the message,
// in its annotation if it has one and otherwise at its place.
type system struct {
	// alias is the name in the newer SDKs.
	name, alias string
	kind        kind
	writable    bool
	place       message.Place
	annotation  string
}

// The places in systemProperties, after those of a correlation filter's fields.
const (
	partitionKey = jms.CorrelationFields + iota
	viaPartitionKey
	deadLetterSource
	timeToLive
	scheduledTime
	enqueuedTime
	expiresAt
	sequenceNumber
	enqueuedSequenceNumber
	deliveryCount
	messageSize
	systemCount
)

var systemProperties = [systemCount]system{
	jms.CorrelationIDField:    {name: "CorrelationId", kind: stringKind, writable: true, place: message.CorrelationIDPlace},
	jms.MessageIDField:        {name: "MessageId", kind: stringKind, writable: true, place: message.MessageIDPlace},
	jms.ToField:               {name: "To", kind: stringKind, writable: true, place: message.ToPlace},
	jms.ReplyToField:          {name: "ReplyTo", kind: stringKind, writable: true, place: message.ReplyToPlace},
	jms.LabelField:            {name: "Label", alias: "Subject", kind: stringKind, writable: true, place: message.SubjectPlace},
	jms.SessionIDField:        {name: "SessionId", kind: stringKind, writable: true, place: message.GroupIDPlace},
	jms.ReplyToSessionIDField: {name: "ReplyToSessionId", kind: stringKind, writable: true, place: message.ReplyToGroupIDPlace},
	jms.ContentTypeField:      {name: "ContentType", kind: stringKind, writable: true, place: message.ContentTypePlace},

	partitionKey:     {name: "PartitionKey", kind: stringKind, writable: true, annotation: "x-opt-partition-key"},
	viaPartitionKey:  {name: "ViaPartitionKey", alias: "TransactionPartitionKey", kind: stringKind, writable: true, annotation: "x-opt-via-partition-key"},
	deadLetterSource: {name: "DeadLetterSource", kind: stringKind, annotation: "x-opt-deadletter-source"},

	timeToLive:             {name: "TimeToLive", kind: spanKind, writable: true},
	scheduledTime:          {name: "ScheduledEnqueueTimeUtc", alias: "ScheduledEnqueueTime", kind: dateKind, writable: true, annotation: "x-opt-scheduled-enqueue-time"},
	enqueuedTime:           {name: "EnqueuedTimeUtc", alias: "EnqueuedTime", kind: dateKind},
	expiresAt:              {name: "ExpiresAtUtc", alias: "ExpiresAt", kind: dateKind},
	sequenceNumber:         {name: "SequenceNumber", kind: integerKind},
	enqueuedSequenceNumber: {name: "EnqueuedSequenceNumber", kind: integerKind},
	deliveryCount:          {name: "DeliveryCount", kind: integerKind},
	messageSize:            {name: "Size", kind: integerKind},
}

// accept returns a value as the property would hold it.
func (s *system) accept(v value) (value, error) {
	v, err := convert(v, value{kind: s.kind})
	switch {
	case err != nil:
		return value{}, fmt.Errorf("sys.%s: %w", s.name, err)
	case v.kind == spanKind && v.n <= 0:
		return value{}, fmt.Errorf("sys.%s must be positive", s.name)
	case s.place == message.ContentTypePlace && slices.ContainsFunc(v.text, func(c byte) bool { return c > unicode.MaxASCII }):
		// It is an AMQP symbol, and a client may fail to decode any other.
		return value{}, fmt.Errorf("sys.%s must be ASCII", s.name)
	}
	return v, nil
}
