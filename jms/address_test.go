package jms_test

import (
	"strings"
	"testing"

	"jetbus/internal/fuzztest"
	"jetbus/jms"
)

func TestParseAddress(t *testing.T) {
	longest := strings.Repeat("n", jms.MaxNameLength)
	for _, test := range []struct {
		text string
		kind jms.Kind
		want jms.Address
	}{
		{"orders", jms.AnyKind, jms.Address{Name: "orders"}},
		{"Orders", jms.Topic, jms.Address{Kind: jms.Topic, Name: "Orders"}},
		{"/queue/a.b/c", jms.AnyKind, jms.Address{Kind: jms.Queue, Name: "a.b/c"}},
		{"/queues/q", jms.AnyKind, jms.Address{Kind: jms.Queue, Name: "q"}},
		{"queue://q", jms.Topic, jms.Address{Kind: jms.Queue, Name: "q"}},
		{"/topic/t", jms.Queue, jms.Address{Kind: jms.Topic, Name: "t"}},
		{"topic://größe", jms.AnyKind, jms.Address{Kind: jms.Topic, Name: "größe"}},
		{"a*.b$", jms.AnyKind, jms.Address{Name: "a*.b$"}},
		{longest, jms.AnyKind, jms.Address{Name: longest}},
		{"q/$transfer/$DeadLetterQueue", jms.AnyKind, jms.Address{Name: "q", DeadLetter: true, Transfer: true}},
		{"q/$DeadLetterQueue", jms.AnyKind, jms.Address{Name: "q", DeadLetter: true}},
		{"t/Subscriptions/s", jms.Queue, jms.Address{Kind: jms.Topic, Name: "t", Subscription: "s"}},
		{"t::a", jms.Queue, jms.Address{Kind: jms.Topic, Name: "t", Subscription: "a"}},
		{"q::q", jms.Topic, jms.Address{Kind: jms.Queue, Name: "q"}},
		{"t::a/$DeadLetterQueue", jms.Queue, jms.Address{Kind: jms.Topic, Name: "t", Subscription: "a", DeadLetter: true}},
		{"/queue/Consumer.A.VirtualTopic.T.x", jms.AnyKind, jms.Address{Kind: jms.Topic, Name: "VirtualTopic.T.x", Subscription: "A"}},
		{"VirtualTopic.T::Consumer.A.VirtualTopic.T", jms.Queue, jms.Address{Kind: jms.Topic, Name: "VirtualTopic.T", Subscription: "A"}},
		{"Consumer.orders", jms.Queue, jms.Address{Kind: jms.Queue, Name: "Consumer.orders"}},
		{"a.*", jms.AnyKind, jms.Address{Kind: jms.Topic, Name: "a.*"}},
		{"a.#::7@a.#", jms.Queue, jms.Address{Kind: jms.Topic, Name: "a.#", Subscription: "7@a.#"}},
		{"Consumer.A.VirtualTopic.>", jms.Queue, jms.Address{Kind: jms.Topic, Name: "VirtualTopic.>", Subscription: "A"}},
		{"$temp-queue.X", jms.AnyKind, jms.TemporaryAddress(jms.Queue, "X")},
		{"/queue/$temp-topic.X", jms.AnyKind, jms.TemporaryAddress(jms.Topic, "X")},
		{"/queue/t/subscriptions/S/$deadletterqueue", jms.AnyKind,
			jms.Address{Kind: jms.Topic, Name: "t", Subscription: "S", DeadLetter: true}},
	} {
		if got, err := jms.ParseAddress(test.text, test.kind); err != nil || got != test.want {
			t.Errorf("ParseAddress(%q, %d) = %#v, %v; want %#v", test.text, test.kind, got, err, test.want)
		}
	}
}

func TestParseAddressRefuses(t *testing.T) {
	for _, test := range []struct {
		text string
		code jms.Code
		says string
	}{
		{"", jms.Invalid, "missing"},
		{"/queue/", jms.Invalid, "missing"},
		{"t/Subscriptions/", jms.Invalid, "missing"},
		{"/$DeadLetterQueue", jms.Invalid, "missing"},
		{strings.Repeat("n", jms.MaxNameLength+1), jms.Invalid, "over the limit"},
		{"a\nb", jms.Invalid, "control characters"},
		{"a\xffb", jms.Invalid, "UTF-8"},
		{"/exchange/x/key", jms.Invalid, "prefix is unknown"},
		{"temp-queue://x", jms.Invalid, "prefix is unknown"},
		{"$cbs", jms.Invalid, "reserved"},
		{"q/$management", jms.Invalid, "reserved"},
		{"a,b", jms.NotImplemented, "composite"},
		{"queue://a,topic://b", jms.NotImplemented, "composite"},
		{"t::a::b", jms.Invalid, "TOPIC::NAME"},
		{"t::", jms.Invalid, "missing"},
		{"Consumer..VirtualTopic.T", jms.Invalid, "missing"},
		{"/queue/Consumer.*.VirtualTopic.T", jms.NotImplemented, "name one queue"},
		{"q?consumer.exclusive=true", jms.NotImplemented, "destination options"},
		{"$temp-queue.X/$DeadLetterQueue", jms.Invalid, "no dead-letter queue"},
		{"$temp-topic.X::s", jms.Invalid, "TOPIC::NAME"},
		{"/queue/a.*", jms.NotImplemented, "name one queue"},
		{"queue://#/$DeadLetterQueue", jms.NotImplemented, "name one queue"},
		{"a.>::a.>", jms.NotImplemented, "name one queue"},
		{"$temp-topic.>", jms.Invalid, "never match a temporary"},
		{strings.Repeat("a.", jms.MaxWords) + "a", jms.Invalid, "65 words"},
		{"a.>" + strings.Repeat(".*", jms.MaxTailWords+1), jms.Invalid, "9 words after its >"},
	} {
		_, err := jms.ParseAddress(test.text, jms.AnyKind)
		if err == nil || jms.CodeOf(err) != test.code || !strings.Contains(err.Error(), test.says) {
			t.Errorf("ParseAddress(%.40q) = %v; want code %d and %q", test.text, err, test.code, test.says)
		}
	}
}

func TestAWildcardIsAWholeWordOfTheTopic(t *testing.T) {
	for text, want := range map[string]bool{
		"#": true, "a.>": true, "*.a": true, "a.#.b": true, "a.*::s": true, "a.*/Subscriptions/s/$DeadLetterQueue": true,
		"a": false, "a*": false, "a.**": false, "a/*": false, "a.#b": false, "a::*": false, "a/Subscriptions/7@a.*": false,
	} {
		if a, err := jms.ParseAddress(text, jms.AnyKind); err != nil || a.Wildcard() != want {
			t.Errorf("%s: got %t, %v", text, a.Wildcard(), err)
		}
	}
}

func FuzzAddressRoundTrip(f *testing.F) {
	for _, seed := range []string{"q", "/topic/t", "t/subscriptions/s/$DeadLetterQueue", "a/Subscriptions/Subscriptions/b", "t::a", "Consumer.A.VirtualTopic.T", "a.*.>::#"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fuzztest.LimitAllocation(t, len(text))
		address, err := jms.ParseAddress(text, jms.AnyKind)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\x00\n\x1b") {
				t.Fatalf("the refusal has a control character: %q", err)
			}
			return
		}
		if again, err := jms.ParseAddress(address.String(), address.Kind); err != nil || again != address {
			t.Fatalf("%#v came back as %#v, %v", address, again, err)
		}
	})
}
