package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// How much of a condition's outcome is put into words. The lengths are in characters.
const (
	maxFacts   = 4
	maxQuoted  = 60
	maxExcerpt = 120
)

// Facts are what a message has, or lacks, that decides a condition.
type Facts []string

// Add takes those that are new, as far as there is room.
func (f *Facts) Add(more ...string) {
	for _, fact := range more {
		if len(*f) < maxFacts && !slices.Contains(*f, fact) {
			*f = append(*f, fact)
		}
	}
}

// Junction explains an AND or an OR of count terms, which is the least or the greatest of
// their outcomes. It keeps the facts of the terms that decide it.
func Junction[T cmp.Ordered](and bool, isFalse, isTrue T, count int, term func(int) (T, Facts)) (result T, facts Facts) {
	result, decisive := isFalse, isTrue
	if and {
		result, decisive = isTrue, isFalse
	}
	for i := range count {
		switch t, more := term(i); {
		case t == decisive:
			return t, more
		case !and:
			result = max(result, t)
			facts.Add(more...)
		case t < result:
			result, facts = t, more
		case t == result:
			facts.Add(more...)
		}
	}
	return result, facts
}

// Conclude says that a condition is false or unknown, and why.
func (f Facts) Conclude(subject string, unknown bool) string {
	outcome := subject + " is false"
	if unknown {
		outcome = subject + " is unknown"
	}
	if len(f) == 0 {
		return outcome
	}
	return outcome + ": " + strings.Join(f, "; ")
}

// Quote writes the beginning of a string as a literal.
func Quote(text []byte) string {
	return "'" + strings.ReplaceAll(shorten(string(text[:min(len(text), 4*maxQuoted+1)]), maxQuoted), "'", "''") + "'"
}

// Excerpt returns the beginning of a condition, on one line.
func Excerpt(text string) string { return shorten(strings.Join(strings.Fields(text), " "), maxExcerpt) }

func shorten(text string, limit int) string {
	short := fmt.Sprintf("%.*s", limit, text)
	if len(short) < len(text) {
		short += "…"
	}
	return strings.ToValidUTF8(short, "\uFFFD")
}
