package iso8601

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestDurationsAreWrittenAsDotNetDoes(t *testing.T) {
	for text, d := range map[string]time.Duration{
		"PT0S": 0, "PT0.001S": time.Millisecond, "PT10S": 10 * time.Second, "PT1M": time.Minute,
		"PT1H0.5S": time.Hour + 500*time.Millisecond, "P14D": 14 * day, "P1DT2H3M4S": day + 2*time.Hour + 184*time.Second,
		"-PT5M": -5 * time.Minute, "P10675199DT2H48M5.4775807S": Never,
	} {
		if got := FormatDuration(d); got != text {
			t.Errorf("%v is written %s, want %s", d, got, text)
		}
		if got, err := ParseDuration(text); got != d || err != nil {
			t.Errorf("%s is read as %v, %v, want %v", text, got, err, d)
		}
	}
}

func TestOtherSpellingsAreRead(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"PT90S": 90 * time.Second, "P0Y0M0DT0H1M0.000S": time.Minute, "P1Y": 365 * day, "P1M": 30 * day, "P2W": 14 * day,
		"PT1.1234567891S": 1123456789, "P106751D": 106751 * day, "P106752D": Never,
		"PT256204778H48M5.4775807S":           Never, // Java
		"P10675199DT2H48M5.477539S":           Never, // Python
		"PT" + strings.Repeat("9", 100) + "S": Never,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%s is read as %v, %v, want %v", text, got, err, want)
		}
	}
}

func TestWhatIsNoDurationIsRefused(t *testing.T) {
	for _, text := range []string{"", "P", "-P", "PT", "P1DT", "60", "1m", "00:01:00", "P1S", "PT1D", "PT1S1M", "PT1.S", "PT1.5M", "PT1Mx", "PT1M\n"} {
		if d, err := ParseDuration(text); err == nil {
			t.Errorf("%q is read as %v", text, d)
		}
	}
}

func TestEveryDurationSurvivesWritingAndReading(t *testing.T) {
	durations := rapid.Int64Range(-int64(Never), int64(Never))
	for seed := range 500 {
		d := time.Duration(durations.Example(seed))
		if got, err := ParseDuration(FormatDuration(d)); got != d || err != nil {
			t.Fatalf("%d is written %s and read as %d, %v", d, FormatDuration(d), got, err)
		}
	}
}
