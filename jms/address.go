package jms

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind tells a queue from a topic, since the two may share a name.
type Kind uint8

// The kinds of destination. Their values are part of the journal format.
const (
	// AnyKind means the queue if it exists, else the topic, else a new queue.
	AnyKind Kind = iota
	Queue
	Topic
)

// MaxNameLength limits the name of a queue, topic or subscription, in bytes.
const MaxNameLength = 1024

const (
	subscriptionsSegment = "/Subscriptions/"
	deadLetterSuffix     = "/$DeadLetterQueue"
)

// Address names something to send to or receive from.
type Address struct {
	Kind Kind
	Name string
	// Subscription names a durable subscription of the topic.
	Subscription string
	// DeadLetter selects the dead-letter queue of the queue or subscription.
	DeadLetter bool
}

var kindPrefixes = []struct {
	prefix string
	kind   Kind
}{
	{"queue://", Queue},
	{"topic://", Topic},
	{"/queue/", Queue},
	{"/topic/", Topic},
	{"/queues/", Queue},
}

// ParseAddress reads an address as a client wrote it. The kind is what the
// protocol says beside the text; a prefix in the text overrides it.
func ParseAddress(text string, kind Kind) (Address, error) {
	a := Address{Kind: kind, Name: text}
	for _, p := range kindPrefixes {
		if name, ok := strings.CutPrefix(text, p.prefix); ok {
			a.Kind, a.Name = p.kind, name
			break
		}
	}
	if i := len(a.Name) - len(deadLetterSuffix); i >= 0 && strings.EqualFold(a.Name[i:], deadLetterSuffix) {
		a.Name, a.DeadLetter = a.Name[:i], true
	}
	if i := indexFold(a.Name, subscriptionsSegment); i >= 0 {
		a.Kind, a.Name, a.Subscription = Topic, a.Name[:i], a.Name[i+len(subscriptionsSegment):]
		if err := checkName(text, a.Subscription); err != nil {
			return Address{}, err
		}
	}
	if err := checkName(text, a.Name); err != nil {
		return Address{}, err
	}
	return a, nil
}

// String returns the address without its kind.
func (a Address) String() string {
	text := a.Name
	if a.Subscription != "" {
		text += subscriptionsSegment + a.Subscription
	}
	if a.DeadLetter {
		text += deadLetterSuffix
	}
	return text
}

// indexFold finds the ASCII text substr in s, whatever its case.
func indexFold(s, substr string) int {
	for i := 0; i+len(substr) <= len(s); i++ {
		if s[i] == substr[0] && strings.EqualFold(s[i:i+len(substr)], substr) {
			return i
		}
	}
	return -1
}

// checkName also refuses what other brokers give a meaning to, which creation
// on first use would turn into a silent, empty queue.
func checkName(address, name string) error {
	refuse := func(code Code, why string) error {
		return Errorf(code, "cannot use the address %.100q: %s", address, why)
	}
	switch {
	case name == "":
		return refuse(Invalid, "a name is missing")
	case len(name) > MaxNameLength:
		return Errorf(Invalid, "a name of %d bytes is over the limit of %d", len(name), MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return refuse(Invalid, "a name must be UTF-8 text without control characters")
	case name[0] == '/' || strings.Contains(name, "://"):
		return refuse(Invalid, "its prefix is unknown; write NAME, /queue/NAME or /topic/NAME")
	case name[0] == '$' || strings.Contains(name, "/$"):
		return refuse(Invalid, "a segment that starts with $ is reserved")
	case strings.Contains(name, ","):
		return refuse(NotImplemented, "composite destinations are not supported; name one at a time")
	case strings.Contains(name, "::") || (strings.HasPrefix(name, "Consumer.") && strings.Contains(name, ".VirtualTopic.")):
		return refuse(NotImplemented, "this form is not supported; name a subscription as TOPIC/Subscriptions/NAME")
	}
	for word := range strings.SplitSeq(name, ".") {
		if word == "*" || word == ">" || word == "#" {
			return refuse(NotImplemented, "wildcards are not supported; name one destination")
		}
	}
	return nil
}
