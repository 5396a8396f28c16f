package nats

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"pgregory.net/rapid"
)

func TestEscapingGivesAValidSubjectAndIsReversible(t *testing.T) {
	names := rapid.StringOf(rapid.SampledFrom([]rune("a.%25 \u00a0ü/$")))
	for seed := range 2000 {
		name := names.Example(seed)
		tokens := escapeName(name)
		back, err := unescapeName(tokens)
		if back != name || err != nil || !server.IsValidLiteralSubject(tokens) || strings.Count(tokens, ".") != strings.Count(name, ".") {
			t.Fatalf("%q is escaped as %q, which reads as %q, %v", name, tokens, back, err)
		}
	}
}
