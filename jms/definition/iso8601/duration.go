// Package iso8601 reads and writes durations as .NET does.
package iso8601

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Never stands for .NET's largest TimeSpan, and for all others that a
// time.Duration cannot hold. Each SDK rounds that value in its own way.
const Never = time.Duration(math.MaxInt64)

const (
	neverText = "P10675199DT2H48M5.4775807S"
	day       = 24 * time.Hour
)

var (
	pattern = regexp.MustCompile(`^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.(\d+))?S)?)?$`)
	units   = []time.Duration{365 * day, 30 * day, 7 * day, day, time.Hour, time.Minute, time.Second}
)

// ParseDuration reads a text such as PT1M30S. A year has 365 days, and a month 30.
func ParseDuration(text string) (time.Duration, error) {
	parts := pattern.FindStringSubmatch(text)
	if parts == nil || strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return 0, fmt.Errorf("%.100q is not an ISO 8601 duration, such as PT30S, PT5M or P14D", text)
	}
	sign, counts, fraction := parts[1], parts[2:], parts[len(parts)-1]
	total := add(0, (fraction + "000000000")[:9], time.Nanosecond)
	for i, unit := range units {
		total = add(total, "0"+counts[i], unit)
	}
	if sign != "" {
		return -total, nil
	}
	return total, nil
}

// add stops at [Never].
func add(total time.Duration, digits string, unit time.Duration) time.Duration {
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n > int64((Never-total)/unit) {
		return Never
	}
	return total + time.Duration(n*int64(unit))
}

// FormatDuration writes d with days as the largest unit.
func FormatDuration(d time.Duration) string {
	switch {
	case d < 0:
		return "-" + FormatDuration(-max(d, -Never))
	case d == 0:
		return "PT0S"
	case d == Never:
		return neverText
	}
	part := func(n int64, letter string) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10) + letter
	}
	clock := part(int64(d%day/time.Hour), "H") + part(int64(d%time.Hour/time.Minute), "M")
	if rest := d % time.Minute; rest != 0 {
		seconds := fmt.Sprintf("%d.%09d", rest/time.Second, rest%time.Second)
		clock += strings.TrimSuffix(strings.TrimRight(seconds, "0"), ".") + "S"
	}
	return strings.TrimSuffix("P"+part(int64(d/day), "D")+"T"+clock, "T")
}
