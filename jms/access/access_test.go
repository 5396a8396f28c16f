package access

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jetbus/jms"
	"jetbus/jms/topic"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func covers(pattern, address string) bool {
	return must(ParsePattern(pattern)).covers(nameOf(must(jms.ParseAddress(address, jms.AnyKind))))
}

func TestWhatAPatternCovers(t *testing.T) {
	for _, c := range []struct{ pattern, covered, others string }{
		{"orders", "orders ORDERS topic://orders orders/$DeadLetterQueue orders/Subscriptions/s", "orders.eu orders2 orders/eu # *"},
		{"a.*", "a.b a.* a.b::s", "a a.b.c a.# a.> *.b"},
		{"a.>", "a a.b.c a.# a.*.c a.#.c", "ab # *.b"},
		{"#.eu", "eu a.b.eu *.eu a.#.eu", "eu.a a.# a.*"},
		{"team-*", "team- team-a team-a/b", "team team-a.b *"},
		{"#", "a # > a.*.# #::s", ""},
		{"t/Subscriptions/s", "t::s t/subscriptions/S/$DeadLetterQueue", "t t::other u::s"},
		{"t/Subscriptions/eu-*", "t::eu-1", "t t::us-1"},
		{"Consumer.A.VirtualTopic.T", "VirtualTopic.T::A", "Consumer.B.VirtualTopic.T VirtualTopic.T"},
		{"VirtualTopic.>", "Consumer.B.VirtualTopic.T", "Consumer.B"},
		{"q/$DeadLetterQueue", "q/$DeadLetterQueue", "q q/Subscriptions/s/$DeadLetterQueue"},
	} {
		for _, address := range strings.Fields(c.covered + " " + c.others) {
			if want := slices.Contains(strings.Fields(c.covered), address); covers(c.pattern, address) != want {
				t.Errorf("%s on %s: want %v", c.pattern, address, want)
			}
		}
	}
}

// The broker's own matching of topics is the judge.
func TestACoveredWildcardMatchesNothingThatTheRightDoesNot(t *testing.T) {
	nameFrom := func(words ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(words), 1, 4), func(words []string) string { return strings.Join(words, ".") })
	}
	patterns := nameFrom("a", "b", "*", "#", ">")
	rapid.Check(t, func(t *rapid.T) {
		right, wildcard := patterns.Draw(t, "right"), patterns.Draw(t, "wildcard")
		for _, name := range rapid.SliceOfN(nameFrom("a", "b", "c"), 30, 30).Draw(t, "names") {
			allowed := topic.Matches(right, name)
			if covers(right, name) != allowed || covers(right, wildcard) && topic.Matches(wildcard, name) && !allowed {
				t.Fatal(name)
			}
		}
	})
}

func TestASignatureIsReadAsEachSDKWritesIt(t *testing.T) {
	for resource, want := range map[string][2]string{
		"amqps%3a%2f%2fbilling%3a5671%2forders%2f%24management":             {"billing", "orders"},
		"sb%3A%2F%2FLocalhost%2FT%2FSubscriptions%2FS":                      {"localhost", "t/subscriptions/s"},
		"https%3a%2f%2f%5b%3a%3a1%5d%3a1%2fa%2520b%3fapi-version%3d2024-05": {"::1", "a b"},
		"localhost%3A5672": {"localhost", ""},
	} {
		s := must(ParseSignature(SignaturePrefix+"sr="+resource+"&sig=x&se=2&skn=a%40b", 1000))
		if got := [2]string{s.Host, s.Scope}; got != want || s.User != "a@b" || s.Expires != 2000 {
			t.Errorf("%s: got %+v", resource, s)
		}
	}
}

func TestARefusalNamesACertificateThatIsNoUsers(t *testing.T) {
	pass := new(Policy).Admit(jms.Identity{Subject: "CN=stray"}, "default", 0)
	if err := pass.CheckAny(); err == nil || !strings.Contains(err.Error(), `subject, "CN=stray"`) || strings.Contains(err.Error(), "anonymous") {
		t.Errorf("got %v", err)
	}
}
