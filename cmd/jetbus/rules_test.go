package main

import (
	"reflect"
	"strings"
	"testing"

	"jetbus"
)

// withRules returns a file in which the first line of rules is line 6.
func withRules(rules string) string {
	return "topics:\n  t:\n    subscriptions:\n      s:\n        rules:" + strings.ReplaceAll("\n"+rules, "\n", "\n          ")
}

func TestRulesAreReadAsWritten(t *testing.T) {
	file := withRules(`$Default:
sale:
  sql: StoreName = 'Store1' AND sys.Label = 'sale'  # why
  action: |
    SET a = 1;
    REMOVE b
long:
  sql: a = 1
    AND b = 2
all: {action: "SET seen = TRUE"}
exact:
  correlation:
    correlation-id: 007
    message-id: b
    to: c
    reply-to: d
    label: e
    session-id: f
    reply-to-session-id: g
    content-type: h
    properties: {text: red, quoted: "7", empty: "", whole: -7, part: 1.5, flag: true, country: no}`)
	want := map[string]jetbus.Rule{
		"$Default": {},
		"sale":     {SQL: "StoreName = 'Store1' AND sys.Label = 'sale'", Action: "SET a = 1;\nREMOVE b"},
		"long":     {SQL: "a = 1 AND b = 2"},
		"all":      {Action: "SET seen = TRUE"},
		"exact": {Correlation: &jetbus.Correlation{
			CorrelationID: "007", MessageID: "b", To: "c", ReplyTo: "d", Label: "e", SessionID: "f", ReplyToSessionID: "g", ContentType: "h",
			Properties: map[string]any{"text": "red", "quoted": "7", "empty": "", "whole": int64(-7), "part": 1.5, "flag": true, "country": "no"},
		}},
	}
	for file, want := range map[string]map[string]jetbus.Rule{
		file: want, strings.ReplaceAll(file, "\n", "\r\n"): want,
		withRules("{}"): {}, "topics: {t: {subscriptions: {s: {}}}}": nil,
	} {
		cfg, err := serveConfig(t, file)
		if got := cfg.Topics["t"].Subscriptions["s"].Rules; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
}

func TestAMistakeInARuleNamesItsLineAndCause(t *testing.T) {
	const rule = `topic "t": subscription "s": rule "r": `
	for rules, want := range map[string]string{
		"# r:":                            `line 5: topic "t": subscription "s": rules lists none`,
		"- r":                             `line 5: topic "t": subscription "s": rules needs keys below it`,
		"r: a = 1":                        "line 6: " + rule + `needs keys below it, such as "sql:`,
		"r:\nsql: a = 1":                  `line 7: topic "t": subscription "s": rule "sql": this is a key that`,
		"r:\n  filter: a = 1":             "line 7: " + rule + "filter is not a key of a rule; those are sql,",
		"r:\n  SQL: a = 1":                "line 7: " + rule + "SQL is not a key of a rule; did you mean sql?",
		"r:\n  correlation: {replyTo: a}": "did you mean reply-to?",
		"r:\n  sql:":                      "line 7: " + rule + "sql needs text",
		"r:\n  sql: ''":                   "line 7: " + rule + "sql needs text",
		"r:\n  sql: a = = 1":              "line 6: " + rule + "invalid",
		"r:\n  action: SET":               "line 6: " + rule + "invalid",
		"R:\nr:":                          "line 7: " + rule + `the rule "R" has the same name`,
		"a/b:":                            "must be UTF-8 without a /",
		"r:\n  correlation:":              "line 6: " + rule + "invalid correlation filter",
		"r:\n  correlation: {color: red}": "line 7: " + rule + "correlation: color is not a key of a correlation filter",
		"r:\n  correlation: {properties: {a: 007}}":  "line 7: " + rule + "correlation: properties: a is 007, which is not a plain 64-bit number",
		"r:\n  correlation: {properties: {a: [1]}}":  "line 7: " + rule + "correlation: properties: a needs text",
		"r:\n  sql: a = 1\n  correlation: {to: you}": "line 8: " + rule + "correlation cannot stand beside sql",
	} {
		if _, err := serveConfig(t, withRules(rules)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error that says %q", rules, err, want)
		}
	}
}
