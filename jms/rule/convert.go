package rule

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// convert gives a value the type of the one that it replaces. A number that
// would lose by that keeps its own.
func convert(v, old value) (value, error) {
	switch {
	case v.kind == nullKind || old.kind == nullKind || old.kind == otherKind:
		return v, nil
	case v.kind == old.kind:
	case v.isNumber() && old.kind == doubleKind:
		v = doubleValue(v.float())
	case v.isNumber() && old.kind == integerKind:
		if v = v.whole(); v.kind == doubleKind {
			return v, nil
		}
	case old.kind == stringKind && v.kind != otherKind:
		v = stringValue([]byte(format(v)))
	case v.kind == stringKind:
		parsed, ok := parse(v.text, old.kind)
		if !ok {
			return value{}, fmt.Errorf("cannot convert %.40q to %v", v.text, old.kind)
		}
		v = parsed
	default:
		return value{}, fmt.Errorf("cannot convert %v to %v", v.kind, old.kind)
	}
	v.wire = old.wire
	return v, nil
}

// parse reads a string as a value of another kind.
func parse(text []byte, k kind) (v value, ok bool) {
	switch k {
	case boolKind:
		b, err := strconv.ParseBool(strings.ToLower(string(text)))
		return boolValue(b), err == nil
	case integerKind:
		n, err := strconv.ParseInt(string(text), 10, 64)
		return integerValue(n), err == nil
	case doubleKind:
		f, err := strconv.ParseFloat(string(text), 64)
		return doubleValue(f), err == nil
	case dateKind:
		return parseDate(text)
	case spanKind:
		return parseSpan(text)
	default:
		return parseGUID(text)
	}
}

// parseDate reads ISO 8601, in UTC unless it says otherwise.
func parseDate(text []byte) (value, bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return value{}, false
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			return dateValue(jms.TimeOf(t)), true
		}
	}
	return value{}, false
}

var spanSyntax = regexp.MustCompile(`^(-?)(?:(\d{1,8})\.)?([01]?\d|2[0-3]):([0-5]?\d)(?::([0-5]?\d)(?:\.(\d{1,7}))?)?$`)

// parseSpan reads .NET's [-][d.]hh:mm[:ss[.fffffff]].
func parseSpan(text []byte) (value, bool) {
	if bytes.IndexByte(text, ':') < 0 || text[0] > '9' {
		return value{}, false
	}
	parts := spanSyntax.FindStringSubmatch(string(text))
	if parts == nil {
		return value{}, false
	}
	parts[6] = (parts[6] + "000")[:3]
	var ms int64
	for i, perLargerUnit := range [...]int64{1, 24, 60, 60, 1000} {
		n, _ := strconv.ParseInt("0"+parts[2+i], 10, 64)
		ms = ms*perLargerUnit + n
	}
	if parts[1] == "-" {
		ms = -ms
	}
	return spanValue(ms), true
}

func parseGUID(text []byte) (value, bool) {
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return value{}, false
	}
	guid := make([]byte, 0, len(codec.UUID{}))
	for _, group := range [...][]byte{text[:8], text[9:13], text[14:18], text[19:23], text[24:]} {
		var err error
		if guid, err = hex.AppendDecode(guid, group); err != nil {
			return value{}, false
		}
	}
	return value{kind: guidKind, text: guid}, true
}

// format is the reverse of parse.
func format(v value) string {
	switch v.kind {
	case dateKind:
		return time.UnixMilli(v.n).UTC().Format(time.RFC3339Nano)
	case spanKind:
		return formatSpan(v.n)
	case doubleKind:
		if v.wire == codec.TypeFloat {
			return strconv.FormatFloat(v.float(), 'f', -1, 32)
		}
		return strconv.FormatFloat(v.float(), 'f', -1, 64)
	default:
		return message.Value(codec.AppendValue(nil, v.encodable())).String()
	}
}

func formatSpan(ms int64) string {
	const day = 24 * 60 * 60 * 1000
	if ms < 0 {
		return "-" + formatSpan(-ms)
	}
	clock := time.UnixMilli(ms % day).UTC().Format("15:04:05.999")
	if ms < day {
		return clock
	}
	return fmt.Sprintf("%d.%s", ms/day, clock)
}
