package jms

import (
	"slices"
	"strings"
)

// The words that make a topic's name a pattern.
const (
	// OneWord stands for exactly one dot-separated word.
	OneWord = "*"
	// AnyWords stands for any number of them, or none.
	AnyWords = "#"
	// AnyWordsClassic is how ActiveMQ Classic writes [AnyWords].
	AnyWordsClassic = ">"
)

// Matching a pattern takes up to the product of these in steps.
const (
	// MaxWords limits the words of a name or a pattern.
	MaxWords = 64
	// MaxTailWords limits those that follow a pattern's first [AnyWords].
	MaxTailWords = 8
)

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
	words := strings.Split(a.Name, ".")
	rest := slices.IndexFunc(words, func(word string) bool { return word == AnyWords || word == AnyWordsClassic })
	switch tail := len(words) - 1 - rest; {
	case a.Temporary():
		return Address{}, Errorf(Invalid, "cannot use the address %.100q: wildcards never match a temporary destination", text)
	case a.Kind == Queue:
		return Address{}, Errorf(NotImplemented, "cannot use the address %.100q: wildcards are for subscribing to topics; name one queue", text)
	case rest >= 0 && tail > MaxTailWords:
		return Address{}, Errorf(Invalid, "a pattern has %d words after its %s, which is over the limit of %d", tail, words[rest], MaxTailWords)
	}
	a.Kind = Topic
	return a, nil
}
