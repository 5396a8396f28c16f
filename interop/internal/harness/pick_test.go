package harness

import (
	"slices"
	"testing"
)

func TestPick(t *testing.T) {
	all := []string{"a", "b", "c"}
	for list, want := range map[string][]string{"": all, "c,a": {"a", "c"}, "a,d": nil} {
		got, err := Pick(all, list, func(name string) string { return name })
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("Pick(%q) = %q, %v; want %q", list, got, err, want)
		}
	}
}
