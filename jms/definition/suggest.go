package definition

import (
	"strings"
	"unicode"
)

const (
	// maxSuggested limits a word for which a suggestion is sought, in bytes.
	maxSuggested = 64
	// minStem is the least of a known word with which another must begin to be like it.
	minStem = 6
)

// Suggest returns the known word that was most likely meant, or "" if none is close.
func Suggest(word string, known []string) (best string) {
	if word = letters(word); word == "" || len(word) > maxSuggested {
		return ""
	}
	least := len(word)/3 + 1
	var alike []string
	for _, candidate := range known {
		bare := letters(candidate)
		if d := distance(word, bare); d < least {
			best, least = candidate, d
		}
		stem := bare[:max(min(len(bare), minStem), len(bare)*3/4)]
		if len(word) > 2 && (strings.Contains(bare, word) || strings.HasPrefix(word, stem)) {
			alike = append(alike, candidate)
		}
	}
	if best == "" && len(alike) == 1 { // as with ttl or MaxDeliveryCount
		return alike[0]
	}
	return best
}

// Unknown is the problem with a key that is not among the known ones. what is such as "a key of a rule".
func Unknown(key, what string, known []string) error {
	advice := "those are " + strings.Join(known, ", ")
	if meant := Suggest(key, known); meant != "" {
		advice = "did you mean " + meant + "?"
	}
	return Errorf("", "is not %s; %s", what, advice)
}

// letters makes max-deliveries, max_deliveries and maxDeliveries the same.
func letters(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
}

// distance counts the bytes to add, drop, change or swap with a neighbour to make b of a.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
