package selector

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"jetbus/jms/message"
	"jetbus/jms/syntax"
)

// Java's numeric literals. An underscore may stand between digits.
const (
	digits    = `\d(?:[\d_]*\d)?`
	hexDigits = `[\da-f](?:[\da-f_]*[\da-f])?`
	exponent  = `[+-]?` + digits

	hexFloat     = `0x(?:` + hexDigits + `(?:\.(?:` + hexDigits + `)?)?|\.` + hexDigits + `)p` + exponent + `[fd]?`
	decimalFloat = `(?:` + digits + `\.(?:` + digits + `)?|\.` + digits + `)(?:e` + exponent + `)?[fd]?|` +
		digits + `(?:e` + exponent + `[fd]?|[fd])`
)

var (
	approximateSyntax = regexp.MustCompile(`^(?i:` + hexFloat + `|` + decimalFloat + `)`)
	exactSyntax       = regexp.MustCompile(`^(?i:(?:0x` + hexDigits + `|0b[01](?:[01_]*[01])?|` + digits + `)l?)`)
)

func scanNumber(text string) (syntax.Kind, string) {
	if literal := approximateSyntax.FindString(text); literal != "" {
		return syntax.Approximate, literal
	}
	return syntax.Exact, exactSyntax.FindString(text)
}

// parseExact returns an int if the value fits one and has no L, or else a long.
// It takes the sign since the least int and long have no positive counterpart.
func parseExact(literal string, negative bool) (value, error) {
	literal, long := strings.CutSuffix(normalize(literal), "l")
	magnitude, err := strconv.ParseUint(literal, 0, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return value{}, errors.New("starts with 0 but is not octal")
	}
	n, limit := int64(magnitude), uint64(math.MaxInt64)
	if negative {
		n, limit = -n, limit+1
	}
	// As in Java, a literal that is not decimal may set the sign bit of a long.
	if err != nil || (magnitude > limit && literal[0] != '0') {
		return value{}, errors.New("is out of the range of a long")
	}
	if long || magnitude > limit || n != int64(int32(n)) {
		return longValue(n), nil
	}
	return intValue(n), nil
}

// parseApproximate returns a float if the literal ends in F, or else a double.
func parseApproximate(literal string, negative bool) (value, error) {
	literal = normalize(literal)
	t, bits, name := message.DoubleField, 64, "double"
	if strings.HasSuffix(literal, "f") {
		t, bits, name = message.FloatField, 32, "float"
	}
	f, err := strconv.ParseFloat(strings.TrimRight(literal, "fd"), bits)
	if err != nil || (f == 0 && !denotesZero(literal)) {
		return value{}, errors.New("is out of the range of a " + name)
	}
	if negative {
		f = -f
	}
	return value{Type: t, Float: f}, nil
}

func normalize(literal string) string { return strings.ToLower(strings.ReplaceAll(literal, "_", "")) }

// denotesZero tells a zero from a literal that is so small that it rounds to one.
func denotesZero(literal string) bool {
	afterMantissa := "efd"
	if strings.HasPrefix(literal, "0x") {
		afterMantissa = "p"
	}
	rest := strings.TrimLeft(literal, "0x.")
	return rest == "" || strings.Contains(afterMantissa, rest[:1])
}
