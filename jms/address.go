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
	deadLetterSuffix     = "/" + OwnDeadLetterQueue
	transferSuffix       = "/$Transfer"

	// The name alone must say that a destination is temporary, since most
	// clients pass a reply-to on as bare text.
	temporaryQueuePrefix = "$temp-queue."
	temporaryTopicPrefix = "$temp-topic."
)

// Address names something to send to or receive from.
type Address struct {
	Kind Kind
	Name string
	// Subscription names a durable subscription of the topic.
	Subscription string
	// DeadLetter selects the dead-letter queue of the queue or subscription.
	DeadLetter bool
	// Transfer, with DeadLetter, selects the transfer dead-letter queue. That is
	// always empty, since a transfer is part of its transaction and fails with it.
	Transfer bool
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
	if a.Temporary() {
		return parseTemporary(text, a.Name)
	}
	if a.Name, a.DeadLetter = cutSuffixFold(a.Name, deadLetterSuffix); a.DeadLetter {
		a.Name, a.Transfer = cutSuffixFold(a.Name, transferSuffix)
	}
	if queue, same, ok := strings.Cut(a.Name, "::"); ok && queue == same {
		a.Kind, a.Name = Queue, queue
	} else if topic, subscription, ok := cutSubscription(a.Name); ok {
		a.Kind, a.Name, a.Subscription = Topic, topic, subscription
		if err := checkName(text, a.Subscription); err != nil {
			return Address{}, err
		}
	}
	if err := checkName(text, a.Name); err != nil {
		return Address{}, err
	}
	if words := strings.Count(a.Name, ".") + 1; words > MaxWords {
		return Address{}, Errorf(Invalid, "a name of %d words, between dots, is over the limit of %d", words, MaxWords)
	}
	if a.Wildcard() {
		return asPattern(text, a)
	}
	return a, nil
}

// cutSubscription reads the ways to name a subscription: that of Service Bus,
// Artemis's fully qualified queue name, and ActiveMQ's virtual topic.
func cutSubscription(name string) (topic, subscription string, ok bool) {
	if i := indexFold(name, subscriptionsSegment); i >= 0 {
		return name[:i], name[i+len(subscriptionsSegment):], true
	}
	if topic, subscription, ok = strings.Cut(name, "::"); ok {
		// Artemis advises VirtualTopic.T::Consumer.A.VirtualTopic.T for what ActiveMQ calls the latter.
		if virtual, consumer, ok := cutVirtualTopic(subscription); ok && virtual == topic {
			subscription = consumer
		}
		return topic, subscription, true
	}
	return cutVirtualTopic(name)
}

// cutVirtualTopic takes no wildcard for the consumer, since to ActiveMQ that means many queues.
func cutVirtualTopic(name string) (topic, consumer string, ok bool) {
	rest, ok := strings.CutPrefix(name, "Consumer.")
	if i := strings.Index(rest, ".VirtualTopic."); ok && i >= 0 && !hasWildcard(rest[:i]) {
		return rest[i+1:], rest[:i], true
	}
	return "", "", false
}

// TemporaryAddress returns the temporary queue or topic with the given id.
func TemporaryAddress(kind Kind, id string) Address {
	if kind == Topic {
		return Address{Kind: Topic, Name: temporaryTopicPrefix + id}
	}
	return Address{Kind: Queue, Name: temporaryQueuePrefix + id}
}

// Temporary reports whether the address has the form of a temporary destination's.
func (a Address) Temporary() bool {
	return strings.HasPrefix(a.Name, temporaryQueuePrefix) || strings.HasPrefix(a.Name, temporaryTopicPrefix)
}

func parseTemporary(text, name string) (Address, error) {
	a := Address{Kind: Queue, Name: name}
	if strings.HasPrefix(name, temporaryTopicPrefix) {
		a.Kind = Topic
	}
	if strings.Contains(name, "/") {
		return Address{}, Errorf(Invalid,
			"cannot use the address %.100q: a temporary destination has no dead-letter queue and no durable subscription", text)
	}
	if err := checkName(text, name[1:]); err != nil {
		return Address{}, err
	}
	if a.Wildcard() {
		return asPattern(text, a)
	}
	return a, nil
}

// String returns the address without its kind.
func (a Address) String() string {
	text := a.Name
	if a.Subscription != "" {
		text += subscriptionsSegment + a.Subscription
	}
	if a.Transfer {
		text += transferSuffix
	}
	if a.DeadLetter {
		text += deadLetterSuffix
	}
	return text
}

func cutSuffixFold(s, suffix string) (before string, found bool) {
	if i := len(s) - len(suffix); i >= 0 && strings.EqualFold(s[i:], suffix) {
		return s[:i], true
	}
	return s, false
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
	case strings.Contains(name, ","):
		return refuse(NotImplemented, "composite destinations are not supported; name one at a time")
	case name[0] == '/' || strings.Contains(name, "://"):
		return refuse(Invalid, "its prefix is unknown; write NAME, /queue/NAME or /topic/NAME")
	case name[0] == '$' || strings.Contains(name, "/$"):
		return refuse(Invalid, "a segment that starts with $ is reserved")
	case strings.Contains(name, "::"):
		return refuse(Invalid, "it names a subscription of a subscription; write TOPIC::NAME")
	case strings.Contains(name, "?consumer."):
		return refuse(NotImplemented, "destination options are not supported; use the client's settings, or the queue's in the broker's configuration")
	}
	return nil
}
