package emulator_test

import (
	_ "embed"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"jetbus/bridge/servicebus/emulator"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

//go:embed testdata/Config.json
var sample string

// edited returns the sample with each old text, which must be in it, replaced by the new one after it.
func edited(t *testing.T, pairs ...string) string {
	t.Helper()
	text := sample
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("the sample has no %s", pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func parse(t *testing.T, text string) []jms.Declaration {
	t.Helper()
	declarations, err := emulator.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return declarations
}

func TestEntitiesHaveTheirPropertiesOrTheSchemasDefaults(t *testing.T) {
	subscription := jms.Settings{
		LockDuration: time.Minute, MaxDeliveries: 3, TimeToLive: time.Hour,
		Expired: jms.DiscardExpired, ForwardDeadLettersTo: jms.OwnDeadLetterQueue,
	}
	queue, withSessions := subscription, subscription
	queue.MaxSize, queue.DuplicateWindow = 1<<30, 20*time.Second
	withSessions.RequiresSession = true

	want := []jms.Declaration{
		{Address: jms.Address{Kind: jms.Queue, Name: "intake"}, Settings: jms.Settings{
			LockDuration: 15 * time.Second, MaxDeliveries: 7, TimeToLive: 30 * time.Minute, Expired: jms.DeadLetterExpired,
			ForwardDeadLettersTo: "failed/intake", ForwardTo: "sales", MaxSize: 1 << 30, DuplicateWindow: 45 * time.Second, DetectDuplicates: true,
		}},
		{Address: jms.Address{Kind: jms.Queue, Name: "failed/intake"}, Settings: queue},
		{Address: jms.Address{Kind: jms.Topic, Name: "sales"}, Settings: jms.Settings{
			TimeToLive: time.Hour, MaxSize: 1 << 30, DuplicateWindow: 20 * time.Second, Express: true,
		}},
		{Address: brokertest.Address("sales/Subscriptions/zürich"), Settings: withSessions, Rules: []jms.Rule{
			{
				Name:   "large",
				Filter: jms.Filter{Kind: jms.SQLFilter, SQL: jms.Expression{Text: "total > 100"}},
				Action: jms.Expression{Text: "SET size = 'large'"},
			},
			{Name: "refunds", Filter: jms.Filter{
				Kind:   jms.CorrelationFilter,
				Fields: [jms.CorrelationFields]string{jms.LabelField: "refund", jms.ReplyToField: "http://example.com/*"},
				Properties: []jms.NamedValue{
					{Name: "store", Value: "7"}, {Name: "till", Value: int64(7)}, {Name: "rate", Value: 0.5}, {Name: "cash", Value: true},
				},
			}},
		}},
		{Address: brokertest.Address("sales/Subscriptions/audit"), Settings: subscription},
	}
	if got := parse(t, sample); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestHowTheFileIsWrittenDoesNotCount(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	brackets := strings.Repeat("[", 100)
	for name, text := range map[string]string{
		"a byte-order mark and CRLF": "\uFEFF" + strings.ReplaceAll(edited(t, `"intake",`, `"intake", // first`), "\n", "\r\n"),
		"UTF-16":                     utf16,
		"comments":                   "/* " + brackets + " */" + edited(t, `"Queues": [`, `"Queues": [ // it's "`+brackets) + "// the end",
		"brackets in text":           edited(t, `"Console"`, `"\/\"`+brackets+`"`),
		"trailing commas":            edited(t, `"Rules": [] }`, `"Rules": [], },`),
		"case":                       edited(t, "UserConfig", "userconfig", `"Name": "intake"`, `"name": "intake"`, "LockDuration", "lockDuration", `"Sql"`, `"SQL"`),
		"the case of a target":       edited(t, `To": "sales"`, `To": "SALES"`, `To": "failed/intake"`, `To": "Failed/Intake"`),
		"quoted values":              edited(t, `Count": 7`, `Count": "7"`, `Expiration": true`, `Expiration": "True"`),
		"nulls":                      edited(t, `"ForwardTo": ""`, `"ForwardTo": null`, `"Rules": []`, `"Rules": null, "Properties": null`),
		"a schema, and no logging":   edited(t, `"UserConfig"`, `"$schema": "Config-schema.json", "UserConfig"`, `"Logging": { "Type": "Console" }`, ""),
		"the other kind of filter":   edited(t, `"Sql",`, `"Sql", "CorrelationFilter": {},`),
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := parse(t, text), parse(t, sample); !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestAMistakeNamesTheLineTheEntityAndTheField(t *testing.T) {
	const zurich = `topic "sales": subscription "zürich": `
	for _, c := range []struct{ old, new, want string }{
		{`"PT15S",`, `"PT15S"`, `line 16, column 15: invalid character`},
		{`"PT15S"`, strings.Repeat("[", 1<<20), `line 15, column 56: values are nested more than 32 deep`},
		{`ü`, "\xfc", `line 29: this is not UTF-8 text`},
		{sample, " \n", `the file is empty`},
		{sample, "[]", `line 1: must be an object, not a list`},
		{sample, "{}", `line 1: UserConfig: is missing`},
		{`"Namespaces": [`, `"Namespaces": [{},`, `line 3: Namespaces: must list exactly one namespace, not 2`},
		{`"Queues"`, `"Queue"`, `line 6: Namespaces: unknown key "Queue"; the keys here are Name, Queues, Topics`},
		{`"LockDuration"`, `"LockTime"`, `line 15: queue "intake": Properties: unknown key "LockTime"; the keys here are LockDuration, `},
		{`"EnableExpress"`, `"RequiresSession"`, `line 26: topic "sales": Properties: unknown key "RequiresSession"`},
		{`"PT15S",`, `"PT15S", "lockduration": "PT1S",`, `line 15: queue "intake": LockDuration: is given twice`},
		{`"PT15S"`, `"00:00:15"`, `line 15: queue "intake": LockDuration: "00:00:15" is not an ISO 8601 duration, such as PT30S`},
		{`"PT15S"`, `"PT0S"`, `line 15: queue "intake": LockDuration: must be at least a millisecond, not PT0S`},
		{`"PT15S"`, `["PT15S"]`, `line 15: queue "intake": LockDuration: must be a single value, not a list`},
		{`Count": 7`, `Count": 7.5`, `line 16: queue "intake": MaxDeliveryCount: must be a whole number from 1 to 2147483647, not "7.5"`},
		{`Session": true`, `Session": "yes"`, `line 30: ` + zurich + `RequiresSession: must be true or false, not "yes"`},
		{`To": "failed/intake"`, `To": "lost"`, `line 13: queue "intake": ForwardDeadLetteredMessagesTo: "lost" is no queue or topic of this file`},
		{`{ "Name": "failed/intake" }`, `{}`, `line 21: queue number 2: Name: is missing`},
		{`{ "Name": "failed/intake" }`, `"failed"`, `line 21: queue number 2: must be an object, not text`},
		{`"Name": "sales"`, `"Name": "Intake"`, `line 25: topic "Intake": Name: is used already, on line 8`},
		{`"audit"`, `"zürich"`, `line 53: ` + zurich + `Name: is used already, on line 29`},
		{`"refunds"`, `"LARGE"`, `line 41: ` + zurich + `rule "LARGE": Name: is used already, on line 33`},
		{`"Rules": []`, `"Rules": {}`, `line 53: topic "sales": subscription "audit": Rules: must be a list, not an object`},
		{`"Rules": []`, `"Rules": [{"Name": "r"}]`, `line 53: topic "sales": subscription "audit": rule "r": Properties: is missing`},
		{`"Sql"`, `"SqlFilter"`, `line 35: ` + zurich + `rule "large": FilterType: must be Sql or Correlation, not "SqlFilter"`},
		{`"FilterType": "Sql",`, ``, `line 34: ` + zurich + `rule "large": FilterType: is missing`},
		{`"Correlation"`, `"Sql"`, `line 42: ` + zurich + `rule "refunds": SqlFilter: is missing`},
		{`"total > 100"`, `" "`, `line 36: ` + zurich + `rule "large": SqlFilter: SqlExpression is missing`},
		{`"Sql",`, `"Correlation", "CorrelationFilter": {"To": ""},`, `line 35: ` + zurich + `rule "large": CorrelationFilter: compares nothing`},
		{`"till"`, `"Store"`, `line 47: ` + zurich + `rule "refunds": CorrelationFilter: Properties: "Store": is given twice`},
		{`0.5`, `null`, `line 47: ` + zurich + `rule "refunds": CorrelationFilter: Properties: "rate": is missing`},
		{`0.5`, `99999999999999999999`, `line 47: ` + zurich + `rule "refunds": CorrelationFilter: Properties: "rate": 99999999999999999999 does not fit`},
	} {
		got, err := emulator.Parse([]byte(edited(t, c.old, c.new)))
		if got != nil || err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %d entities and %v\nwant %s", len(got), err, c.want)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	for end := range len(strings.TrimSpace(sample)) {
		if _, err := emulator.Parse([]byte(sample[:end])); err == nil {
			t.Fatalf("the first %d bytes are accepted", end)
		}
	}
}

func call(t *testing.T, core *broker.Broker, r broker.Request) *broker.Answer {
	t.Helper()
	answer, err := core.Call(t.Context(), broker.Client{}, r)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestWhatOnlyTheBrokerCanJudgeIsNamedToo(t *testing.T) {
	for _, c := range []struct {
		old, new string
		want     []string
	}{
		{`total > 100`, `total >`, []string{"zürich", "large", "filter"}},
		{`SET size`, `SETT size`, []string{"zürich", "large", "action"}},
		{`"ForwardTo": "sales"`, `"ForwardTo": "sails"`, []string{"intake", "forward-to", "sails"}},
		{`"audit"`, `"a,b"`, []string{"a,b"}},
	} {
		core := brokertest.New(t, nil)
		_, err := core.Call(t.Context(), broker.Client{}, broker.Declare{Entities: parse(t, edited(t, c.old, c.new))})
		for _, word := range c.want {
			if err == nil || !strings.Contains(strings.ToLower(err.Error()), word) {
				t.Errorf("%s: got %v, which does not say %q", c.new, err, word)
			}
		}
		if left := call(t, core, broker.List{Address: jms.Address{Kind: jms.Queue}, Page: jms.Page{Top: 10}}).Entities; len(left) > 0 {
			t.Errorf("%s: half applied: %+v", c.new, left)
		}
	}
}

func TestAnotherStartRestoresListedRulesAndKeepsTheOthers(t *testing.T) {
	core := brokertest.New(t, nil)
	call(t, core, broker.Declare{Entities: parse(t, sample)})
	want := map[string]string{"sales/Subscriptions/zürich": "large refunds", "sales/Subscriptions/audit": "$Default added"}
	for address := range want {
		call(t, core, broker.PutRule{Address: brokertest.Address(address), Rule: jms.Rule{Name: "added"}})
	}

	call(t, core, broker.Declare{Entities: parse(t, sample)})
	for address, want := range want {
		var names []string
		for _, rule := range call(t, core, broker.ListRules{Address: brokertest.Address(address), Page: jms.Page{Top: 10}}).Rules {
			names = append(names, rule.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has the rules %s, want %s", address, got, want)
		}
	}
}
