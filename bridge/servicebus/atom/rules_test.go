package atom_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

func (f *fixture) rules(topic, subscription string) (rules []admin.RuleProperties) {
	f.t.Helper()
	for pager := f.NewListRulesPager(topic, subscription, &admin.ListRulesOptions{MaxPageSize: 2}); pager.More(); {
		rules = append(rules, must(pager.NextPage(f.t.Context()))(f.t).Rules...)
	}
	return rules
}

func TestRulesOfEveryKindAreKept(t *testing.T) {
	f := start(t, nil)
	f.subscribe("eu/sales", "s")
	values := map[string]any{
		"@text": " <ü> ", "@yes": true, "@small": int64(-7), "@large": int64(1 << 40), "@rate": 0.25,
		"@when": time.Date(2024, 2, 29, 1, 2, 3, 4e6, time.UTC),
	}
	want := []admin.RuleProperties{
		{Name: "$Default", Filter: &admin.TrueFilter{}},
		{Name: "action", Filter: &admin.TrueFilter{}, Action: &admin.SQLAction{Expression: "SET a = @text", Parameters: values}},
		{Name: "correlation", Filter: &admin.CorrelationFilter{
			CorrelationID: new("1"), MessageID: new("2"), To: new("3"), ReplyTo: new("4"), Subject: new("5"),
			SessionID: new("6"), ReplyToSessionID: new("7"), ContentType: new("8"), ApplicationProperties: values,
		}},
		{Name: "false", Filter: &admin.FalseFilter{}},
		{Name: "sql", Filter: &admin.SQLFilter{Expression: "a < @small AND b <> '&'", Parameters: values}},
	}
	for _, r := range want[1:] {
		created := must(f.CreateRule(t.Context(), "eu/sales", "s", &admin.CreateRuleOptions{Name: &r.Name, Filter: r.Filter, Action: r.Action}))(t)
		equal(t, created.RuleProperties, r)
		equal(t, must(f.GetRule(t.Context(), "eu/sales", "s", strings.ToUpper(r.Name), nil))(t).RuleProperties, r)
	}
	equal(t, f.rules("eu/sales", "s"), want)
	equal(t, f.call(broker.GetRule{Address: brokertest.Address("eu/sales/Subscriptions/s"), Name: "correlation"}).Rules[0].Filter.Fields,
		[...]string{"1", "2", "3", "4", "5", "6", "7", "8"})
}

func TestRulesDecideWhatASubscriptionGets(t *testing.T) {
	f := start(t, nil)
	must(f.CreateTopic(t.Context(), "t", nil))(t)
	rule := admin.RuleProperties{Name: "store", Filter: &admin.SQLFilter{Expression: "store = @s", Parameters: map[string]any{"@s": "1"}}}
	must(f.CreateSubscription(t.Context(), "t", "s", &admin.CreateSubscriptionOptions{Properties: &admin.SubscriptionProperties{DefaultRule: &rule}}))(t)
	c := brokertest.Connect(t, f.core)
	producer := c.Producer("t")
	publish := func(round string) {
		c.Put(producer, round+"1", "store", "1")
		c.Put(producer, round+"2", "store", "2")
	}
	publish("a")
	rule.Filter = &admin.CorrelationFilter{ApplicationProperties: map[string]any{"store": "2"}}
	must(f.UpdateRule(t.Context(), "t", "s", rule))(t)
	publish("b")
	must(f.DeleteRule(t.Context(), "t", "s", "store", nil))(t)
	publish("c")
	must(f.CreateRule(t.Context(), "t", "s", &admin.CreateRuleOptions{}))(t)
	publish("d")

	equal(t, c.Texts("t/Subscriptions/s"), []string{"a1", "b2", "d1", "d2"})
	equal(t, f.rules("t", "s"), []admin.RuleProperties{{Name: "$Default", Filter: &admin.TrueFilter{}}})
}

func parameter(schemaType, text string) string {
	return entry("RuleDescription", `<Filter i:type="SqlFilter"><SqlExpression>a = @p</SqlExpression><Parameters><KeyValueOfstringanyType>
		<Key>@p</Key><Value i:type="l28:`+schemaType+`">`+text+`</Value></KeyValueOfstringanyType></Parameters></Filter>`)
}

func TestValuesOfTheOtherSDKsKeepTheirTypes(t *testing.T) {
	f := start(t, nil)
	f.subscribe("t", "s")
	for _, c := range []struct {
		schemaType, given, echoed string
		value                     any
	}{
		{"int", " 7 ", "7", int32(7)},
		{"long", "7", "7", int64(7)},
		{"boolean", "1", "true", true},
		{"double", "-INF", "-INF", math.Inf(-1)},
		{"dateTime", "1970-01-01T00:00:01.5", "1970-01-01T00:00:01.5Z", jms.Time(1500)},
		{"dateTime", "1970-01-01T02:00:00+02:00", "1970-01-01T00:00:00Z", jms.Time(0)},
		{"duration", "-PT90S", "-PT1M30S", -90 * time.Second},
		{"guid", "01000000-0000-0000-0000-0000000000FF", "01000000-0000-0000-0000-0000000000ff", [16]byte{0: 1, 15: 255}},
	} {
		status, answer := f.do(http.MethodPut, "/t/subscriptions/s/rules/%24Default", parameter(c.schemaType, c.given), "If-Match", "*")
		if status != http.StatusOK || !strings.Contains(answer, `i:type="d6p1:`+c.schemaType+`"`) || !strings.Contains(answer, ">"+c.echoed+"</Value>") {
			t.Fatalf("%s %s: got %d %s", c.schemaType, c.given, status, answer)
		}
		stored := f.call(broker.GetRule{Address: brokertest.Address("t/Subscriptions/s"), Name: jms.DefaultRule}).Rules[0]
		equal(t, stored.Filter.SQL.Parameters, []jms.NamedValue{{Name: "@p", Value: c.value}})
	}
}
