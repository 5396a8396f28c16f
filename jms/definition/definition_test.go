package definition_test

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/definition"
)

const day = 24 * time.Hour

func TestATimeReadsInEitherForm(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		30 * time.Second:        {"30s", "PT30S", "pt30s", "0.5m"},
		1500 * time.Millisecond: {"1.5s", "PT1.5S", "1500ms"},
		90 * time.Minute:        {"1h30m", "PT1H30M"},
		day:                     {"24h", "1d", "P1D"},
		7*day + 12*time.Hour:    {"7d12h", "P7DT12H", "180h"},
		0:                       {"0s", "0", "PT0S", "0d"},
	} {
		for _, text := range texts {
			if got, err := definition.ParseDuration(text); got != want || err != nil {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
		if got := definition.FormatDuration(want); got != texts[0] {
			t.Errorf("%v is written as %s", want, got)
		}
	}
	for _, text := range []string{"", "30", "-1s", "-PT1S", "1d-1h", "1d5", "1.5d", "d", "P", "30 s", "999999d", "106751d24h", "P300Y"} {
		if got, err := definition.ParseDuration(text); err == nil {
			t.Errorf("%q reads as %v", text, got)
		}
	}
}

func TestASizeReadsInEitherUnit(t *testing.T) {
	for want, texts := range map[int64][]string{
		64 << 20: {"64MiB", "64 mib", "67108864"}, 64e6: {"64MB", "64M"}, 1536 << 20: {"1536MiB", "1.5GiB"}, 1025: {"1025B", "1025"},
	} {
		for _, text := range texts {
			if got, err := definition.ParseSize(text); got != want || err != nil {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
		if got := definition.FormatSize(want); got != texts[0] {
			t.Errorf("%v is written as %s", want, got)
		}
	}
	for _, text := range []string{"", "-1", "1,5GiB", "9EiB", "lots"} {
		if got, err := definition.ParseSize(text); err == nil {
			t.Errorf("%q reads as %v", text, got)
		}
	}
}

func TestTheKeyThatWasMeantIsSuggested(t *testing.T) {
	known := definition.KeyNames(definition.OnQueue)
	for word, want := range map[string]string{
		"max_deliveries": "max-deliveries", "maxDeliveries": "max-deliveries", "max-delivries": "max-deliveries", "MaxDeliveryCount": "max-deliveries",
		"--max-size": "max-size", "statsu": "status", "ttl": "default-ttl", "require-sessions": "requires-session",
		"max": "", "colour": "", "": "", strings.Repeat("express", 1<<16): "",
	} {
		if got := definition.Suggest(word, known); got != want {
			t.Errorf("%.20q: got %q, want %q", word, got, want)
		}
	}
}

// A field without a key would be lost by export, and reset by apply.
func TestEveryFieldOfTheSettingsButTheNotesHasAKey(t *testing.T) {
	s := jms.Settings{}
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		switch {
		case field.Name == "Notes":
		case value.CanInt():
			value.SetInt(int64(time.Second))
		case value.CanUint():
			value.SetUint(2)
		case value.CanFloat():
			value.SetFloat(1.25)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		default:
			value.SetString("off")
		}
	}
	if got, err := definition.Merge(jms.Settings{}, definition.Values(s)); got != s || err != nil {
		t.Errorf("got %+v, %v\nwant %+v", got, err, s)
	}
}

func TestMergeSetsUnsetsAndTurnsOff(t *testing.T) {
	old := jms.Settings{LockDuration: time.Second, MaxDeliveries: 3, TimeToLive: time.Hour, Express: true, Notes: "keys"}
	got, err := definition.Merge(old, map[string]any{"lock-duration": nil, "default-ttl": false, "express": "no", "max-size": 1e9, "status": "SendDisabled"})
	want := jms.Settings{MaxDeliveries: 3, TimeToLive: jms.Off, MaxSize: 1e9, Status: jms.SendDisabled, Notes: "keys"}
	if got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAMistakeInJSONHasItsPathAndStaysText(t *testing.T) {
	var d definition.Document
	err := json.Unmarshal([]byte(`{"topics":{"t":{"subscriptions":{"s":{"rules":{"r":{"sql\u001b":"a"}}}}}}}`), &d)
	mistake, ok := errors.AsType[*definition.Error](err)
	if !ok || jms.CodeOf(err) != jms.Invalid || !slices.Equal(mistake.Path, []string{"topics", "t", "subscriptions", "s", "rules", "r", "sql\x1b"}) ||
		err.Error() != `topic "t": subscription "s": rule "r": "sql\x1b" is not a key of a rule; did you mean sql?` {
		t.Errorf("got %#v", err)
	}
}

func TestARulesValuesKeepTheirTypesThroughJSON(t *testing.T) {
	values := map[string]any{
		"@a": "7", "@b": true, "@c": int32(7), "@d": int64(7), "@e": int64(math.MinInt64), "@f": 7.0, "@g": 7.5, "@h": math.Inf(-1),
		"@i": jms.Time(1769860800123), "@j": -time.Minute, "@k": [16]byte{1, 15: 0xff},
	}
	want := definition.NamedRule{Name: "r", Rule: definition.Rule{SQL: "a = @a", Parameters: values, Action: "SET b = @b", ActionParameters: values}}
	text, err := json.Marshal(want)
	var got definition.NamedRule
	if err = errors.Join(err, json.Unmarshal(text, &got)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, %v", text, got, err)
	}
	for _, form := range []string{`"@c":{"int":7}`, `"@d":7`, `"@i":{"date":"2026-01-31T12:00:00.123Z"}`, `"01000000-0000-0000-0000-0000000000ff"`} {
		if !strings.Contains(string(text), form) {
			t.Errorf("%s lacks %s", text, form)
		}
	}
	for bad, says := range map[string]string{`{"int":3000000000}`: "int cannot be", `{"guid":"1"}`: "did you mean uuid?", `null`: "needs text"} {
		if err := json.Unmarshal([]byte(`{"parameters":{"@a":`+bad+`}}`), &got); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
