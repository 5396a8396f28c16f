package rule

import (
	"strings"
	"testing"

	"jetbus/jms"
)

var badFilters = map[string]string{
	"":                        `1: expected a value, found the end`,
	"a = ":                    `5: expected a value, found the end`,
	"größe == 1":              `8: expected a value, found "="`,
	"a = 1 b":                 `7: expected an operator or the end, found "b"`,
	"a BETWEEN 1 AND 2":       `3: expected an operator or the end, found "BETWEEN"`,
	"urgent":                  `1: expected a condition, found a value; compare it, as in x = TRUE`,
	"a = 1 AND b":             `11: expected a condition, found a value; compare it, as in x = TRUE`,
	"1 + (a = 1) = 2":         `5: expected a value, found a condition`,
	"a = 'x":                  `5: the string is not closed with '`,
	"[a = 1":                  `1: the identifier is not closed with ]`,
	"[] = 1":                  `1: the name of a property is empty`,
	"sys.Colour = 1":          `5: there is no system property "Colour"`,
	"p('sys.Colour') = 1":     `3: there is no system property "Colour"`,
	"p(1) = 1":                `3: the name of a property must be a string, not an integer`,
	"order.id = 1":            `1: the scope "order" is neither sys nor user; put a name with a dot in [brackets]`,
	"upper(a) = 'A'":          `1: there is no function "upper", only newid, property and p`,
	"a = @limit":              `5: the parameter "@limit" has no value`,
	"a = 9223372036854775808": `5: the number "9223372036854775808" is out of the range of a 64-bit integer`,
	"a = 1e999":               `5: the number "1e999" is out of the range of a double`,
	"a IN ()":                 `7: expected a value, found ")"`,
	"a NOT NULL":              `7: expected IN or LIKE, found "NULL"`,
	"EXISTS(1)":               `8: expected a property, found "1"`,
	"a LIKE 1":                `8: LIKE needs a string, not an integer`,
	"a LIKE b ESCAPE 'xy'":    `17: ESCAPE needs exactly one character`,
	"a LIKE 'x!' ESCAPE '!'":  `8: the pattern ends with its escape character`,
	"a = '\xff'":              `6: the text is not valid UTF-8`,

	strings.Repeat("(", 101):  `101: it is nested more than 100 levels deep`,
	strings.Repeat("p(", 101): `201: it is nested more than 100 levels deep`,
}

var badActions = map[string]string{
	"a = 1":                      `1: expected SET or REMOVE, found "a"`,
	"SET a 1":                    `7: expected "=", found "1"`,
	"SET a = 1, b = 2":           `12: expected SET or REMOVE, found "b"`,
	"SET a = (b = 1)":            `9: expected a value, found a condition`,
	"SET p(a) = 1":               `5: the name of the property to change must be a constant`,
	"SET sys.Colour = 1":         `9: there is no system property "Colour"`,
	"SET sys.size = 1":           `5: sys.Size is read-only`,
	"REMOVE sys.ExpiresAtUtc":    `8: sys.ExpiresAtUtc is read-only`,
	"SET sys.TimeToLive = 60":    `22: sys.TimeToLive: cannot convert an integer to a time span`,
	"SET sys.TimeToLive = '0:0'": `22: sys.TimeToLive must be positive`,
	"SET sys.ContentType = 'ä'":  `23: sys.ContentType must be ASCII`,

	strings.Repeat("REMOVE a; ", MaxStatements+1): `2561: it has more than 256 statements`,
}

func refused(t *testing.T, d jms.Rule, want string) {
	t.Helper()
	if _, err := Compile(d); err == nil || jms.CodeOf(err) != jms.Invalid || err.Error() != want {
		t.Errorf("%.60s%.60s:\n got %v\nwant %s", d.Filter.SQL.Text, d.Action.Text, err, want)
	}
}

func TestABadTextIsRefusedWithThePositionAndTheCause(t *testing.T) {
	for text, want := range badFilters {
		refused(t, sql(text), "invalid filter at character "+want)
	}
	for text, want := range badActions {
		refused(t, action(text), "invalid action at character "+want)
	}
}

func TestABadDefinitionIsRefused(t *testing.T) {
	for want, d := range map[string]jms.Rule{
		"a rule needs a name": {},
		"the name of a rule is longer than the limit of 260 characters":                  {Name: strings.Repeat("n", MaxName+1)},
		`the rule name "a/b" must be UTF-8 without a / or a control character`:           {Name: "a/b"},
		"invalid filter: its kind, 9, is unknown":                                        {Name: "r", Filter: jms.Filter{Kind: 9}},
		"invalid correlation filter: it needs at least one field or property to compare": correlation(""),
		"invalid correlation filter: Label is not valid UTF-8":                           correlation("\xff"),
		`invalid correlation filter: the name "" is empty or not valid UTF-8`:            correlation("", named("", true)),
		`invalid filter: the parameter "@A" is given twice`:                              sql("1=1", named("a", true), named("@A", true)),
		`invalid action: the value of "a" is not valid UTF-8`:                            action("", named("a", "\xff")),
		"invalid rule: its filter and action take 65537 bytes, over the limit of 65536":  correlation("", named("a", strings.Repeat("v", MaxSize))),

		`invalid correlation filter: the value of "a" must be a boolean, a number, a string, a date, a time span or a GUID, not []uint8`: correlation("", named("a", []byte{})),
	} {
		refused(t, d, want)
	}
}

func TestARuleKeepsItsOwnDefinition(t *testing.T) {
	d := correlation("", named("a", "before"))
	r := compile(t, d)
	d.Filter.Properties[0].Value = "after"
	if got := r.Definition().Filter.Properties[0].Value; got != "before" {
		t.Errorf("got %v", got)
	}
}
