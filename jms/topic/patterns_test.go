package topic_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"jetbus/jms"
	"jetbus/jms/topic"
)

func TestMatches(t *testing.T) {
	for pattern, test := range map[string]struct{ yes, no string }{
		"a.*":   {"a.b a.", "a a.b.c b.b A.b ab"},
		"*.b":   {"a.b .b", "b a.a.b"},
		"a.>":   {"a a.b a.b.c", "ab b.a"},
		"a.#":   {"a a.b a.b.c", "ab b.a"},
		"a.#.z": {"a.z a.b.z a.z.z a.b.c.z", "a a.z.b z"},
		"a.*.>": {"a.b a.b.c", "a"},
		"#":     {"a a.b/c", ""},
		"a*.*":  {"a*.b", "ab.b"},
	} {
		for name := range strings.FieldsSeq(test.yes + " " + test.no) {
			if got := topic.Matches(pattern, name); got != slices.Contains(strings.Fields(test.yes), name) {
				t.Errorf("%s matches %s: %t", pattern, name, got)
			}
		}
	}
}

// naive tries every way to match.
func naive(pattern, name []string) bool {
	switch {
	case len(pattern) == 0:
		return len(name) == 0
	case pattern[0] == "#" || pattern[0] == ">":
		return naive(pattern[1:], name) || (len(name) > 0 && naive(pattern, name[1:]))
	}
	return len(name) > 0 && (pattern[0] == "*" || pattern[0] == name[0]) && naive(pattern[1:], name[1:])
}

func TestPatternsThatComeAndGoMatchAsTheNaiveWay(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		draw := func(choices ...string) string {
			words := []string{choices[1+random.IntN(len(choices)-1)]}
			for range random.IntN(5) {
				words = append(words, choices[random.IntN(len(choices))])
			}
			return strings.Join(words, ".")
		}
		var (
			all    topic.Patterns
			topics = map[string]*topic.Topic{}
			names  = map[*topic.Topic]string{}
			name   = "a"
		)
		for range 400 {
			pattern := draw("", "a", "b", "*", "#", ">")
			if len(topics) > 0 && random.IntN(5) < 2 {
				pattern = slices.Sorted(maps.Keys(topics))[random.IntN(len(topics))]
			}
			if old := topics[pattern]; old != nil {
				all.Remove(pattern, old)
				delete(topics, pattern)
			} else {
				topics[pattern] = topic.New()
				names[topics[pattern]] = pattern
				all.Add(pattern, topics[pattern])
			}
			// The first name is the one that was matched before the change.
			for _, name = range []string{name, draw("", "a", "b", "c")} {
				var got []string
				for _, match := range all.Match(name) {
					got = append(got, names[match])
				}
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(topics)), func(pattern string) bool {
					return !naive(strings.Split(pattern, "."), strings.Split(name, "."))
				})
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("seed %d: %q matches %q, want %q", seed, name, got, want)
				}
			}
		}
	}
}

// A matcher that backtracks at every # would not finish.
func TestMatchingDoesNotBacktrack(t *testing.T) {
	pattern, name := strings.Repeat("#.a.", jms.MaxWords/2-1)+"#.b", strings.Repeat("a.", jms.MaxNameLength/2-1)
	if topic.Matches(pattern, name+"a") || !topic.Matches(pattern, name+"b") {
		t.Error("the last word does not decide")
	}
}
