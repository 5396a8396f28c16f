package access

import (
	"math/bits"
	"strings"

	"jetbus/jms"
)

// name is an address as rights see it: in lower case, since some clients ignore
// case, and with no kind, since a name may become a queue or a topic.
type name struct {
	words        []string
	subscription string
	deadLetter   bool
}

// nameOf takes an address with no name for all that there is.
func nameOf(a jms.Address) name {
	if a.Name == "" {
		a.Name = jms.AnyWords
	}
	n := name{strings.Split(strings.ToLower(a.Name), "."), strings.ToLower(a.Subscription), a.DeadLetter}
	for i, word := range n.words {
		if word == jms.AnyWordsClassic {
			n.words[i] = jms.AnyWords
		}
	}
	return n
}

// Pattern is the queues and topics whose names match, with their subscriptions
// and dead-letter queues; or only such subscriptions, or only their dead letters.
type Pattern name

// maxPatternWords lets a set of places in a pattern, its end included, fit 64 bits.
const maxPatternWords = 63

// ParsePattern reads an address in which * is a word or the rest of one, and # or > any number of words.
func ParsePattern(text string) (Pattern, error) {
	a, err := jms.ParseAddress(text, jms.AnyKind)
	switch {
	case err != nil:
		return Pattern{}, err
	case a.Temporary():
		return Pattern{}, jms.Errorf(jms.Invalid, "%.100q is a temporary destination, which needs no right", text)
	case text[0] == '/' || strings.Contains(text, "://"):
		return Pattern{}, jms.Errorf(jms.Invalid, "a right is on the queue and the topic of a name alike: write %.100q", a)
	}
	p := Pattern(nameOf(a))
	if len(p.words) > maxPatternWords {
		return Pattern{}, jms.Errorf(jms.Invalid, "a pattern may have %d words", maxPatternWords)
	}
	for _, word := range p.words {
		if word != jms.AnyWords && isMuddled(word) {
			return Pattern{}, jms.Errorf(jms.Invalid, "in %.100q, * may only end a word, and # must stand alone between dots", text)
		}
	}
	if isMuddled(p.subscription) {
		return Pattern{}, jms.Errorf(jms.Invalid, "in %.100q, the only wildcard for a subscription is * at its end", text)
	}
	return p, nil
}

func isMuddled(word string) bool {
	return strings.ContainsAny(strings.TrimSuffix(word, jms.OneWord), jms.OneWord+jms.AnyWords+jms.AnyWordsClassic)
}

// covers reports whether the pattern matches a name or, if that has wildcards, all that it can match.
// In doubt it says no: *.# does not cover #.*, although the two are the same.
func (p Pattern) covers(n name) bool {
	if p.deadLetter && (!n.deadLetter || p.subscription == "" && n.subscription != "") ||
		p.subscription != "" && (n.subscription == "" || !matches(p.subscription, n.subscription)) {
		return false
	}
	places := p.skip(1)
	for _, word := range n.words {
		var next uint64
		for ; places != 0; places &= places - 1 {
			switch i := bits.TrailingZeros64(places); {
			case i == len(p.words):
			case p.words[i] == jms.AnyWords:
				next |= 1 << i
			case word != jms.AnyWords && matches(p.words[i], word):
				next |= 2 << i
			}
		}
		places = p.skip(next)
	}
	return places>>len(p.words) != 0
}

// skip adds the places that follow a [jms.AnyWords] that stands for no word.
func (p Pattern) skip(places uint64) uint64 {
	for i, word := range p.words {
		if word == jms.AnyWords {
			places |= places & (1 << i) << 1
		}
	}
	return places
}

func matches(pattern, word string) bool {
	if prefix, open := strings.CutSuffix(pattern, jms.OneWord); open {
		return strings.HasPrefix(word, prefix)
	}
	return pattern == word
}
