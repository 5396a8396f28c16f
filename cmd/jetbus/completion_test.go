package main

import (
	"slices"
	"strings"
	"testing"
)

func TestSuggestionsComeFromTheCommandsAndTheBroker(t *testing.T) {
	o := newOperator(t, nil)
	for _, line := range []string{"queue create orders", "queue create or;echo", "topic create orbit", "sub create orbit::s"} {
		o.do(line)
	}
	url := " --url " + o.httpURL
	t.Setenv("JETBUS_ADMIN_URL", "none") // so that no other broker is asked
	for typed, want := range map[string]string{
		"s":                                    "send serve status subscription",
		"queue p":                              "purge",
		"queue create q --max-d":               "--max-deliveries",
		"queue update q --unset exp":           "express",
		"queue edit q --status d":              "disabled",
		"serve --log-format ":                  "console json",
		"peek" + url + " orbit::":              "s",
		"queue show or":                        "",
		"queue show" + url + " or":             "orders",
		"peek" + url + " ":                     "orbit/Subscriptions/s orders",
		"sub rm --url=" + o.httpURL + " orbit": "orbit/Subscriptions/s",
		"rule list" + url + " orbit/Sub":       "orbit/Subscriptions/s",
	} {
		t.Setenv("COMP_LINE", "jetbus "+typed)
		var out strings.Builder
		o.equal(run(t.Context(), []string{"suggest", "--", "jetbus", "--x", "y"}, &streams{out: &out, err: t.Output()}), 0)
		if got := strings.Join(slices.Sorted(strings.FieldsSeq(out.String())), " "); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
