package selector_test

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
	"jetbus/jms/selector"
)

func TestBlankTextIsNoSelector(t *testing.T) {
	for _, text := range []string{"", " \t\r\n\f"} {
		s := compile(t, text)
		if _, ok := s.CorrelationID(); s != nil || ok || s.String() != "" || !s.Matches(sections{}.view(t)) {
			t.Errorf("%q acts as a selector", text)
		}
	}
}

func TestStringIsTheTextAsGiven(t *testing.T) {
	const text = " a  =1 /* b */"
	if got := compile(t, text).String(); got != text {
		t.Errorf("got %q", got)
	}
}

var refusals = map[string]string{
	"a =":                      `4: expected a value, found the end`,
	"größe = = 1":              `9: expected a value, found "="`,
	"a = 1 b":                  `7: expected an operator or the end, found "b"`,
	"(a = 1":                   `7: expected ")", found the end`,
	"a = 1)":                   `6: expected an operator or the end, found ")"`,
	"and = 1":                  `1: expected a value, found "and"`,
	"escape = 1":               `1: expected a value, found "escape"`,
	"/* only */":               `11: expected a value, found the end`,
	"a = 'it''s":               `5: the string is not closed with '`,
	`"a = 1`:                   `1: the identifier is not closed with "`,
	"a /*/":                    `3: the comment is not closed with */`,
	"a.b = 1":                  `2: unexpected character '.'`,
	"a != 1":                   `3: != is not an operator; use <>`,
	"é = '\xff'":               `6: the text is not valid UTF-8`,
	"a = NULL":                 `5: NULL is not a value; use IS NULL or IS NOT NULL`,
	"a IS 1":                   `6: expected "NULL", found "1"`,
	"a NOT NULL":               `7: expected BETWEEN, IN or LIKE, found "NULL"`,
	"a BETWEEN 1 OR 2":         `13: expected "AND", found "OR"`,
	"a IN ()":                  `7: expected a string in single quotes, found ")"`,
	"a IN ('x', 1)":            `12: expected a string in single quotes, found "1"`,
	"a IN 'x'":                 `6: expected "(", found "'x'"`,
	"a LIKE b":                 `8: expected a string in single quotes, found "b"`,
	"a LIKE 'x' ESCAPE ''":     `19: ESCAPE needs exactly one character`,
	"a LIKE 'x' ESCAPE '!!'":   `19: ESCAPE needs exactly one character`,
	"a LIKE 'x!' ESCAPE '!'":   `8: the pattern ends with its escape character`,
	"a LIKE '!x' ESCAPE '!'":   `8: in the pattern, the escape character must be followed by _, % or itself, not 'x'`,
	"a = 9223372036854775808":  `5: the number "9223372036854775808" is out of the range of a long`,
	"a = -9223372036854775809": `5: the number "9223372036854775809" is out of the range of a long`,
	"a = 0x10000000000000000":  `5: the number "0x10000000000000000" is out of the range of a long`,
	"a = 1e309":                `5: the number "1e309" is out of the range of a double`,
	"a = 1e-400":               `5: the number "1e-400" is out of the range of a double`,
	"a = 1e39f":                `5: the number "1e39f" is out of the range of a float`,
	"a = 08":                   `5: the number "08" starts with 0 but is not octal`,
	"a = 1_":                   `6: expected an operator or the end, found "_"`,
	"5":                        `1: a selector needs a boolean, not a number`,
	" (a + b)":                 `2: a selector needs a boolean, not a number`,
	"JMSType":                  `1: a selector needs a boolean, not a string`,
	"a AND 'x'":                `7: AND needs a boolean, not a string`,
	"1 OR a":                   `1: OR needs a boolean, not a number`,
	"NOT 1":                    `5: NOT needs a boolean, not a number`,
	"'a' > 'b'":                `1: > needs a number, not a string`,
	"a <= 'b'":                 `6: <= needs a number, not a string`,
	"TRUE < FALSE":             `1: < needs a number, not a boolean`,
	"1 < a < 3":                `1: < needs a number, not a boolean`,
	"a + 'x' = 1":              `5: + needs a number, not a string`,
	"TRUE * 2 = 1":             `1: * needs a number, not a boolean`,
	"-'x' = 1":                 `2: - needs a number, not a string`,
	"a + 1 = 'x'":              `7: cannot compare a number with a string`,
	"a BETWEEN 'a' AND 'b'":    `11: BETWEEN needs a number, not a string`,
	"JMSPriority IN ('1')":     `1: IN needs a string, not a number`,
	"1 LIKE '1'":               `1: LIKE needs a string, not a number`,

	"a " + strings.Repeat("é", 99): `3: expected an operator or the end, found "` + strings.Repeat("é", 40) + `"...`,
}

func TestErrorsNamePositionAndCause(t *testing.T) {
	for text, want := range refusals {
		s, err := selector.Compile(text)
		if want = "invalid selector at character " + want; s != nil || jms.CodeOf(err) != jms.Invalid || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestMaxLength(t *testing.T) {
	longest := "TRUE" + strings.Repeat(" ", selector.MaxLength-len("TRUE"))
	compile(t, longest)
	if _, err := selector.Compile(longest + " "); jms.CodeOf(err) != jms.Invalid {
		t.Errorf("got %v", err)
	}
}

func TestMaxDepth(t *testing.T) {
	for name, nest := range map[string]func(int) string{
		"parentheses": func(n int) string { return strings.Repeat("(", n) + "a" + strings.Repeat(")", n) },
		"NOT":         func(n int) string { return strings.Repeat("NOT ", n) + "a" },
		"signs":       func(n int) string { return strings.Repeat("+", n) + "a = 1" },
		"comparisons": func(n int) string { return "a = a" + strings.Repeat(" = a", n) },
	} {
		compile(t, nest(selector.MaxDepth))
		for _, depth := range []int{selector.MaxDepth + 1, 15000} {
			if _, err := selector.Compile(nest(depth)); err == nil || !strings.Contains(err.Error(), "nested more than") {
				t.Errorf("%d levels of %s: got %v", depth, name, err)
			}
		}
	}
}

// run joins n terms, each formatted with its number.
func run(format, separator string, n int) string {
	terms := make([]string, n)
	for i := range terms {
		terms[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(terms, separator)
}

func TestFlatRunsAreNotNesting(t *testing.T) {
	cases{
		T: {run("(n = %d)", " OR ", 4000), run("%d", "+", 4000) + " = 7998000", "s IN (" + run("'%d'", ",", 8000) + ")"},
		F: {run("NOT n=%d", " AND ", 4000)},
	}.check(t, sections{props: props{"n": int32(3999), "s": "7999"}}.view(t))
}

// A matcher that backtracks at every % would not finish.
func TestLikeDoesNotBacktrack(t *testing.T) {
	cases{F: {
		"s LIKE '" + strings.Repeat("%a", 1000) + "%b%'", "s LIKE '" + strings.Repeat("%a_", 1000) + "b'",
	}}.check(t, sections{props: props{"s": strings.Repeat("a", 100_000)}}.view(t))
}

// Each of these would be true or false after seconds of searching, in which the namespace did nothing else.
func TestLikeGivesUpPastItsSteps(t *testing.T) {
	costly := "'%" + strings.Repeat("a_", 10_000) + "b%'"
	cases{
		T: {"s LIKE '%a_a_b%'", strings.Repeat("s LIKE '%c%' OR ", 300) + "s LIKE '%b%'"},
		U: {"s LIKE " + costly, "s NOT LIKE " + costly, strings.Repeat("s LIKE '%a_c%' OR ", 3000) + "s LIKE '%b%'"},
	}.check(t, sections{props: props{"s": strings.Repeat("a", 100_000) + "b"}}.view(t))
}

func TestCorrelationID(t *testing.T) {
	for text, want := range map[string]string{
		"JMSCorrelationID = 'it''s'":                       "it's",
		"JMSCorrelationID = 'ID:AMQP_NO_PREFIX:x'":         "x",
		"JMSCorrelationID = ''":                            "",
		"(('x') = (JMSCorrelationID))":                     "x",
		"JMSCorrelationID IN ('x')":                        "x",
		"a = 1 AND (b AND JMSCorrelationID = 'x') AND c":   "x",
		"(a OR b) AND JMSCorrelationID IN ('x') AND NOT c": "x",
	} {
		if got, ok := compile(t, text).CorrelationID(); !ok || got != want {
			t.Errorf("%s: got %q, %t", text, got, ok)
		}
	}
	for _, text := range []string{
		"JMSCorrelationID <> 'x'", "NOT JMSCorrelationID = 'x'", "JMSCorrelationID = 'x' OR a", "JMSCorrelationID = a",
		"JMSCorrelationID = 1", "JMSCorrelationID IN ('x', 'y')", "JMSCorrelationID NOT IN ('x')", "JMSCorrelationID LIKE 'x%'",
		"JMSMessageID = 'x'", "a IN ('x')", "(JMSCorrelationID = 'x') = FALSE", "a AND JMSCorrelationID = 'x' OR b",
	} {
		if got, ok := compile(t, text).CorrelationID(); ok {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestAReplyIsSelectedByItsRequestsMessageID(t *testing.T) {
	cases{
		T: {"JMSCorrelationID = 'ID:AMQP_NO_PREFIX:x'", "JMSCorrelationID IN ('ID:AMQP_NO_PREFIX:x')", "JMSMessageID = 'ID:AMQP_NO_PREFIX:x'"},
		F: {"'ID:AMQP_NO_PREFIX:x' <> JMSCorrelationID", "JMSType = 'ID:AMQP_NO_PREFIX:x'"},
	}.check(t, sections{fields: fields{messageID: "x", correlationID: "x", subject: "x"}}.view(t))
}

func TestMatchesDoesNotAllocate(t *testing.T) {
	long := strings.Repeat("x", 5000)
	s := compile(t, `JMSMessageID LIKE 'ID:%' AND JMSCorrelationID NOT IN ('a', 'b') AND JMSCorrelationID <> 'c'
		AND JMSDeliveryMode = 'PERSISTENT' AND JMSPriority BETWEEN 1 AND 9 AND JMSTimestamp + JMSExpiration < JMSDeliveryTime
		AND JMSType = 'car' AND JMSXUserID = 'ann' AND JMSXGroupID = 'g' AND JMSXGroupSeq = 0
		AND (JMSRedelivered OR JMSXDeliveryCount = 1)
		AND -i * l / f % d < 0 AND b AND missing IS NULL AND s LIKE '%x_x%x' AND s NOT IN (`+run("'%d'", ",", 50)+`)`)
	changes := message.NewChanges(nil, codec.Map{{Key: "i", Value: int32(70000)}})
	ids := []any{"ID:plain", "bare", "ID:AMQP_ULONG:1", uint64(1 << 63), codec.UUID{1}, []byte{1, 2}}
	// The race detector makes a pool drop buffers, and a long id has to grow its own again.
	if info, ok := debug.ReadBuildInfo(); ok && !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		ids = append(ids, long, []byte(long))
	}
	for i, id := range ids {
		encoded := sections{
			header:      []any{true},
			annotations: codec.Map{{Key: codec.Symbol("x-opt-delivery-time"), Value: int64(1 << 40)}},
			fields:      fields{messageID: id, correlationID: id, subject: "car", userID: []byte("ann"), groupID: "g"},
			props:       props{"i": int32(1000), "l": int64(1000), "f": float32(3), "d": 1e9, "b": true, "s": long},
		}.encode()
		m, err := message.Parse(encoded)
		if err != nil {
			t.Fatal(err)
		}
		matched := true
		ofStored := testing.AllocsPerRun(200, func() {
			v := message.ViewOf(encoded, changes, 1)
			matched = matched && s.Matches(&v)
		})
		ofArrived := testing.AllocsPerRun(200, func() {
			v := m.View()
			matched = matched && s.Matches(&v)
		})
		if !matched || ofStored != 0 || ofArrived != 0 {
			t.Errorf("id %d, a %T: matched %t with %v and %v allocations", i, id, matched, ofStored, ofArrived)
		}
	}
}
