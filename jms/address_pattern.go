package jms

import "strings"

// The words that make a topic's name a pattern.
const (
	// OneWord stands for exactly one dot-separated word.
	OneWord = "*"
	// AnyWords stands for any number of them, or none.
	AnyWords = "#"
	// AnyWordsClassic is how ActiveMQ Classic writes [AnyWords].
	AnyWordsClassic = ">"
)

// MaxPatternWords limits the words of a pattern, wildcards or not.
const MaxPatternWords = 64

// Wildcard reports whether the name is a pattern, which stands for all the topics
// that it matches. That holds for a subscription to one, and its dead-letter queue, too.
func (a Address) Wildcard() bool { return hasWildcard(a.Name) }

func hasWildcard(name string) bool {
	if !strings.ContainsAny(name, OneWord+AnyWords+AnyWordsClassic) {
		return false
	}
	for word := range strings.SplitSeq(name, ".") {
		if word == OneWord || word == AnyWords || word == AnyWordsClassic {
			return true
		}
	}
	return false
}

// asPattern checks an address that has a wildcard, and makes it mean topics.
func asPattern(text string, a Address) (Address, error) {
	switch words := strings.Count(a.Name, ".") + 1; {
	case a.Temporary():
		return Address{}, Errorf(Invalid, "cannot use the address %.100q: wildcards never match a temporary destination", text)
	case a.Kind == Queue:
		return Address{}, Errorf(NotImplemented, "cannot use the address %.100q: wildcards are for subscribing to topics; name one queue", text)
	case words > MaxPatternWords:
		return Address{}, Errorf(Invalid, "a pattern of %d words is over the limit of %d", words, MaxPatternWords)
	}
	a.Kind = Topic
	return a, nil
}
