package selector_test

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"jetbus/jms"
	"jetbus/jms/selector"
)

const converting, hyphenated = jms.ConvertStrings, "hyphenated_props:"

var headers = props{
	"age": "21", "half": "21.5", "nine": "9", "ten": "10", "padded": "007", "negative": "-3", "tenth": "0.1", "power": "+1.5E3",
	"big": "9007199254740993", "least": "-9223372036854775808", "huge": "9223372036854775808", "seconds": "1700000000",
	"yes": "True", "no": "FALSE", "word": "x", "empty": "", "overflow": "1e999", "nan": "NaN", "long": strings.Repeat("1", 33),
	"int": int32(7), "float": float32(0.1), "bool": true,
}

var conversions = cases{
	T: {
		"age > 18", "half > 18", "18 < age", "age = 21", "age = 21.0", "half <> 21", "padded = 7", "power = 1500", "ten > nine",
		"age BETWEEN nine AND half", "age NOT BETWEEN 1 AND 20", "half * 2 = 43", "nine + ten = 19", "age / 2 = 10", "-negative = 3", "+age = 21",
		"big = 9007199254740993", "big > 9007199254740992", "least = -9223372036854775808", "huge > 9E18", "seconds * 1000 = 1700000000000",
		"tenth = 0.1", "tenth = 0.1f", "tenth = float", "int = '7'", "int = padded", "int > '6'", "int + 1 = '8'", "JMSType > 4",
		"yes", "yes = TRUE", "FALSE = no", "yes <> FALSE", "yes = bool", "bool = 'true'", "yes AND NOT no", "age IN ('21')", "age LIKE '2_'",
	},
	F: {
		"age < 18", "nine > ten", "padded = '7'", "yes = 'true'", "big = 9007199254740992", "no", "yes > no", "age = TRUE", "yes = 1",
		"word > 1", "word = 1", "word <> 1", "word < age", "word = TRUE", "word <> TRUE", "int = 'x'", "int <> 'x'",
		"word BETWEEN 1 AND 2", "word NOT BETWEEN 1 AND 2", "empty = 0", "overflow > 0", "nan <> 0", "long > 0",
	},
	U: {"missing > 1", "age > missing", "word + 1 = 1", "-word = 1", "word", "age", "age / 0 = 1", "int IN ('7')"},
}

func TestConversion(t *testing.T) {
	v := sections{fields: fields{subject: "5"}, props: headers}.view(t)
	for want, texts := range conversions {
		for _, text := range texts {
			s, negation := compile(t, converting+text), compile(t, converting+"NOT ("+text+")")
			if s.Matches(v) != (want == T) || negation.Matches(v) != (want == F) {
				t.Errorf("%s is not %s", text, want)
			}
			outOfRange := strings.HasPrefix(text, "huge") || strings.HasPrefix(text, "overflow")
			if n := testing.AllocsPerRun(10, func() { s.Matches(v) }); n != 0 && !outOfRange {
				t.Errorf("%s makes %v allocations", text, n)
			}
		}
	}
}

func TestAStringIsANumberIfItIsDecimal(t *testing.T) {
	decimal := regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	same, numeric := compile(t, converting+"s = n"), compile(t, converting+"s * 0 IS NOT NULL")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(
			rapid.StringMatching(`[-+.eE_x 019]{0,5}`), rapid.StringMatching(`-?922337203685477580[6-9]0?`),
			rapid.StringMatching(`[-+]?\d{0,10}(\.\d{0,10})?(e-?\d{1,2})?`),
		).Draw(t, "text")
		f, _ := strconv.ParseFloat(text, 64)
		var n any = f
		if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
			n = exact
		}
		v, want := sections{props: props{"s": text, "n": n}}.view(t), decimal.MatchString(text) && !math.IsInf(f, 0)
		// Zero with a huge exponent is out of range too.
		if (same.Matches(v) != want || numeric.Matches(v) != want) && !regexp.MustCompile(`0[eE]\d{3}`).MatchString(text) {
			t.Fatalf("%q is a number: want %t", text, want)
		}
	})
}

func TestTheLaterPrefixWins(t *testing.T) {
	v := sections{props: props{"a": int32(5), "b": int32(4), "a-b": "2"}}.view(t)
	for prefixes, want := range map[string]struct{ kept, holds string }{
		"":                              {"", "a-b = 1"},
		converting + "no_" + converting: {"", "NOT a = '5'"},
		hyphenated + "no_" + hyphenated: {"", "a-b = 1"},
		"no_" + converting + converting: {converting, "a-b = '1'"},
		hyphenated:                      {hyphenated, "a-b = '2' AND NOT a-b = 2 AND a -b = 1"},
		hyphenated + converting:         {converting + hyphenated, "a-b = 2"},
	} {
		if s := compile(t, prefixes+want.holds); !s.Matches(v) || s.String() != want.kept+want.holds {
			t.Errorf("%s%s became %s, and matches: %t", prefixes, want.holds, s, s.Matches(v))
		}
		if s := compile(t, prefixes+" "); s != nil {
			t.Errorf("%q is a selector", prefixes)
		}
	}
}

func TestPrefixesAreNoPartOfTheText(t *testing.T) {
	compile(t, converting+"TRUE"+strings.Repeat(" ", selector.MaxLength-len("TRUE")))
	for text, want := range refusals {
		if text == "JMSType" {
			continue // which may be "true"
		}
		if _, err := selector.Compile(converting + text); err == nil || err.Error() != "invalid selector at character "+want {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSameIgnoresOnlyConversion(t *testing.T) {
	for other, want := range map[string]bool{
		converting + "a-b > 1": true, "no_" + converting + "a-b > 1": true, converting + "a-b > 2": false, converting + hyphenated + "a-b > 1": false,
	} {
		if got := selector.Same(compile(t, "a-b > 1").String(), compile(t, other).String()); got != want {
			t.Errorf("%s: got %t", other, got)
		}
	}
}
