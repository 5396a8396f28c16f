package definition

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"jetbus/jms/definition/iso8601"
)

const day = 24 * time.Hour

var withDays = regexp.MustCompile(`^(\d+)d(\d.*)?$`)

// ParseDuration reads a time that is not negative: 500ms, 1h30m or 7d, or as in ISO 8601, PT30S or P7D.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if parts := withDays.FindStringSubmatch(text); parts != nil {
		days, _ := iso8601.ParseDuration("P" + parts[1] + "D") // it is digits
		d, err = time.ParseDuration("0" + parts[2])
		d = days + min(d, iso8601.Never-days)
	} else if err != nil {
		d, err = iso8601.ParseDuration(strings.ToUpper(text))
	}
	switch {
	case err != nil || d < 0:
		return 0, fmt.Errorf("%.100q is not a time such as 500ms, 30s, 1h30m, 7d or PT30S", text)
	case d == iso8601.Never:
		return 0, fmt.Errorf("%.100q is over the limit of 292 years", text)
	}
	return d, nil
}

// FormatDuration writes a time that is not negative exactly, with no part that is zero.
func FormatDuration(d time.Duration) (text string) {
	for _, unit := range []struct {
		letter      string
		size, least time.Duration
	}{{"d", day, 2 * day}, {"h", time.Hour, time.Hour}, {"m", time.Minute, time.Minute}} {
		if d >= unit.least {
			text, d = fmt.Sprint(text, int64(d/unit.size), unit.letter), d%unit.size
		}
	}
	if d != 0 || text == "" {
		text += d.String()
	}
	return text
}

// ParseSize reads a number of bytes: 64MiB, 64MB or 65536.
func ParseSize(text string) (int64, error) {
	n, err := humanize.ParseBytes(text)
	// The parser drops commas, which would read 1,5GiB as 15GiB.
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%.100q is not a size such as 512MiB or 1.5GB", text)
	}
	return int64(n), nil
}

// FormatSize writes a number of bytes exactly, in the largest unit that divides it.
func FormatSize(bytes int64) string {
	for _, unit := range []struct {
		name string
		size int64
	}{{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"kB", 1e3}} {
		if bytes != 0 && bytes%unit.size == 0 {
			return strconv.FormatInt(bytes/unit.size, 10) + unit.name
		}
	}
	return strconv.FormatInt(bytes, 10) + "B"
}
