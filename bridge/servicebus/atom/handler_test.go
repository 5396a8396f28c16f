package atom_test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"jetbus/jms"
	"jetbus/jms/broker"
)

func queue(elements string) string { return entry("QueueDescription", elements) }

func property(name, text string) string { return "<" + name + ">" + text + "</" + name + ">" }

func TestARefusalHasItsStatusAndNamesTheCause(t *testing.T) {
	f := start(t, nil)
	must(f.CreateQueue(t.Context(), "q", nil))(t)
	f.subscribe("t", "s")
	const rules = "/t/Subscriptions/s/Rules/"
	rule := func(elements string) string { return entry("RuleDescription", elements) }
	badFilter := `<Filter i:type="SqlFilter"><SqlExpression>a = = 1</SqlExpression></Filter>`
	keys := func(n int, elements string) string {
		return queue(property("AuthorizationRules", strings.Repeat(property("AuthorizationRule", elements), n)))
	}

	for _, c := range []struct {
		method, path, body string
		status             int
		words              string
	}{
		{"GET", "/none", "", 404, "none"},
		{"GET", "/", "", 404, ""},
		{"GET", "/none/Subscriptions", "", 404, "none"},
		{"GET", "/t/Subscriptions/none/Rules", "", 404, "none"},
		{"GET", rules + "none", "", 404, "none"},
		{"DELETE", "/none", "", 404, "none"},
		{"DELETE", rules + "none", "", 404, "none"},
		{"DELETE", "/t/Subscriptions//Rules/x", "", 404, ""},
		{"DELETE", "/t/Subscriptions/", "", 405, "method"},
		{"DELETE", rules, "", 405, "method"},
		{"DELETE", "/$Resources/Queues", "", 405, "method"},
		{"UPDATE", "/none", queue(""), 404, "none"},
		{"UPDATE", "/t", queue(""), 404, `"t"`},
		{"UPDATE", rules + "none", rule(""), 404, "none"},
		{"PUT", "/none/Subscriptions/s", entry("SubscriptionDescription", ""), 404, "none"},
		{"PUT", "/Q", queue(""), 409, ""},
		{"PUT", "/t", queue(""), 409, `"t"`},
		{"PUT", rules + "$default", rule(""), 409, "efault"},

		{"PUT", "/new", "", 400, "Atom entry"},
		{"PUT", "/new", `{"json": true}`, 400, "Atom entry"},
		{"PUT", "/new", "<entry><content>", 400, "unexpected EOF"},
		{"PUT", "/new", `<?xml version="1.0" encoding="latin1"?>` + queue(""), 400, "only UTF-8"},
		{"PUT", "/new", `<!DOCTYPE e [<!ENTITY x "text">]>` + queue(property("UserMetadata", "&x;")), 400, "entity &x;"},
		{"PUT", "/new", strings.Repeat("<a>", 10_000), 400, "nested more than 16 deep"},
		{"PUT", "/new", queue(strings.Repeat(" ", 1<<20)), 413, "limit of 1048576 bytes"},
		{"PUT", "/new", rule(""), 400, "takes a QueueDescription, not a RuleDescription"},
		{"PUT", "/t/Subscriptions/new", queue(""), 400, "takes a SubscriptionDescription"},
		{"PUT", "/new", queue(strings.Repeat(property("Status", "Active"), 2)), 400, "Status: is given twice"},
		{"PUT", "/new", queue(property("UserMetadata", "a <b>c</b>")), 400, "UserMetadata: has both text and elements"},

		{"PUT", "/new", queue(property("LockDuration", "30")), 400, `LockDuration: "30" is not an ISO 8601 duration`},
		{"PUT", "/new", queue(property("LockDuration", never)), 400, "LockDuration: must be less than"},
		{"PUT", "/new", queue(property("DefaultMessageTimeToLive", "PT0S")), 400, "DefaultMessageTimeToLive: must be at least"},
		{"PUT", "/new", queue(property("AutoDeleteOnIdle", "-PT1M")), 400, "AutoDeleteOnIdle: must be at least"},
		{"PUT", "/new", queue(property("MaxDeliveryCount", "0")), 400, "MaxDeliveryCount: must be a whole number from 1 to 2147483647"},
		{"UPDATE", "/q", queue(property("MaxDeliveryCount", "2147483648")), 400, "MaxDeliveryCount"},
		{"PUT", "/new", queue(property("MaxSizeInMegabytes", "-1")), 400, "MaxSizeInMegabytes"},
		{"PUT", "/new", queue(property("MaxMessageSizeInKilobytes", "9007199254740993")), 400, "MaxMessageSizeInKilobytes"},
		{"PUT", "/new", queue(property("RequiresSession", "&lt;yes&gt;")), 400, `RequiresSession: must be true or false, not "<yes>"`},
		{"PUT", "/new", queue(property("Status", "Creating")), 400, "Status: must be one of"},
		{"PUT", "/new", queue(property("UserMetadata", strings.Repeat("x", jms.MaxNotes))), 400, "UserMetadata"},
		{"PUT", "/new", queue(property("ForwardTo", "sb://example.com/")), 400, "ForwardTo"},
		{"PUT", "/new", entry("TopicDescription", property("FilteringMessagesBeforePublishing", "true")), 400, "not supported"},
		{"PUT", "/new", keys(1, ""), 400, "KeyName is missing"},
		{"PUT", "/new", keys(13, property("KeyName", "k")), 400, "at most 12"},
		{"PUT", "/new", keys(1, property("KeyName", "k")+property("Rights", property("AccessRights", "All"))), 400, "AccessRights"},

		{"PUT", "/new", queue(property("ForwardTo", "none")), 400, "none"},
		{"UPDATE", "/q", queue(property("ForwardDeadLetteredMessagesTo", "Q")), 400, "itself"},
		{"UPDATE", "/q", queue(property("ForwardTo", "sb://example.com/Q")), 400, "forward-to leads back"},
		{"PUT", "/new", queue(property("ForwardTo", "q") + property("RequiresSession", "true")), 400, "session"},
		{"PUT", "/new", queue(property("EnableExpress", "true") + property("RequiresDuplicateDetection", "true")), 400, "duplicate"},
		{"PUT", "/", queue(""), 400, "name"},
		{"PUT", "/a,b", queue(""), 400, "a,b"},
		{"PUT", "/t::new", queue(""), 400, "t::new"},
		{"PUT", "/q/$DeadLetterQueue", queue(""), 400, "DeadLetterQueue"},
		{"PUT", "/$temp-queue.1", queue(""), 400, "temp"},

		{"PUT", rules + "new", rule(badFilter), 400, "filter at character 5"},
		{"PUT", "/t/Subscriptions/new", entry("SubscriptionDescription", property("DefaultRuleDescription", badFilter)), 400, "filter at character 5"},
		{"PUT", rules + "new", rule(`<Filter i:type="XPathFilter"/>`), 400, `Filter: its type must be SqlFilter`},
		{"PUT", rules + "new", rule(`<Filter i:type="SqlFilter"/>`), 400, "Filter: SqlExpression is missing"},
		{"PUT", rules + "new", rule(`<Filter i:type="CorrelationFilter"/>`), 400, "correlation"},
		{"PUT", rules + "new", rule(`<Action/>`), 400, "Action: its type must be SqlRuleAction"},
		{"PUT", rules + "new", parameter("int", "seven"), 400, `Filter: Parameters: "@p": cannot read "seven"`},
		{"PUT", rules + "new", parameter("guid", "0102"), 400, `cannot read "0102"`},
		{"PUT", rules + "new", parameter("base64Binary", "AA=="), 400, `the type "base64Binary"`},

		{"GET", "/$Resources/Queues?$top=0", "", 400, "$top"},
		{"GET", "/$Resources/Queues?$skip=-1", "", 400, "$skip"},
		{"GET", "/$Resources/Queues?$filter=x", "", 400, "$filter is not supported"},
	} {
		method, ifMatch := c.method, ""
		if method == "UPDATE" {
			method, ifMatch = http.MethodPut, "*"
		}
		status, answer := f.do(method, c.path, c.body, "If-Match", ifMatch)
		var e struct {
			Code   int
			Detail string
		}
		if err := xml.Unmarshal([]byte(answer), &e); err != nil || status != c.status || e.Code != status || !strings.Contains(e.Detail, c.words) {
			t.Errorf("%s %s %.300s\ngot  %d %.300s\nwant %d with %q", c.method, c.path, c.body, status, answer, c.status, c.words)
		}
	}
	for _, path := range []string{"/new", "/t/Subscriptions/new", rules + "new"} {
		if status, _ := f.do(http.MethodGet, path, ""); status != http.StatusNotFound {
			t.Errorf("%s was made", path)
		}
	}
}

func TestAWebPageCannotChangeEntities(t *testing.T) {
	f := start(t, nil)
	must(f.CreateQueue(t.Context(), "q", nil))(t)
	for _, c := range []struct {
		method, path, origin string
		status               int
	}{
		{http.MethodPost, "/new", "", http.StatusMethodNotAllowed},
		{http.MethodOptions, "/new", "https://example.com", http.StatusForbidden},
		{http.MethodPut, "/new", f.server.URL, http.StatusForbidden},
		{http.MethodDelete, "/q", "null", http.StatusForbidden},
		{http.MethodGet, "/new", "", http.StatusNotFound},
		{http.MethodGet, "/q", "", http.StatusOK},
	} {
		if status, _ := f.do(c.method, c.path, queue(""), "Origin", c.origin); status != c.status {
			t.Errorf("%s %s from %q: got %d, want %d", c.method, c.path, c.origin, status, c.status)
		}
	}
}

func TestAStoppedBrokerIsUnavailable(t *testing.T) {
	f := start(t, nil)
	if err := f.core.Close(); err != nil {
		t.Fatal(err)
	}
	_, err := f.CreateQueue(t.Context(), "q", nil)
	refused(t, err, http.StatusServiceUnavailable, "shutting down")
}

func TestTheOtherSDKsSpellingsAreRead(t *testing.T) {
	f := start(t, nil)
	must(f.CreateQueue(t.Context(), "next", nil))(t)
	status, answer := f.do(http.MethodPut, "/eu%2Forders", "\uFEFF<?xml version='1.0' encoding='utf8'?>\n"+queue(`
		<EnableExpress>True</EnableExpress> <LockDuration i:nil="true"/> <MessageCount>9</MessageCount> <Novelty><x/></Novelty>
		<AutoDeleteOnIdle>PT256204778H48M5.4775807S</AutoDeleteOnIdle> <ForwardTo>https://example.com/sb://example.com/next</ForwardTo>`))
	if status != http.StatusCreated {
		t.Fatalf("got %d %s", status, answer)
	}
	got, want := f.settings("eu/orders"), f.settings("next")
	want.Express, want.ForwardTo, want.Notes = true, "next", got.Notes
	equal(t, got, want)
}

func TestOnlyMarkupIsEscaped(t *testing.T) {
	const text = "'a' \"b\"\n\t&lt;c&gt; &amp;#39;"
	_, answer := start(t, nil).do(http.MethodPut, "/q", queue(property("UserMetadata", text)))
	if !strings.Contains(answer, property("UserMetadata", text)) {
		t.Errorf("got %s", answer)
	}
}

// JavaScript takes names from the id, and it, Python and Java follow the second link.
func TestAFeedLinksToItsNextPage(t *testing.T) {
	f := start(t, nil)
	f.subscribe("eu/sales", "s")
	f.call(broker.PutRule{Address: jms.Address{Kind: jms.Topic, Name: "eu/sales", Subscription: "s"}, Rule: jms.Rule{Name: "last"}})

	var got []string
	for path := "/eu/sales/subscriptions/s/rules?$top=1"; path != ""; {
		_, answer := f.do(http.MethodGet, path, "")
		var feed struct {
			IDs   []string `xml:"entry>id"`
			Links []struct {
				Rel  string `xml:"rel,attr"`
				Href string `xml:"href,attr"`
			} `xml:"link"`
		}
		if err := xml.Unmarshal([]byte(answer), &feed); err != nil {
			t.Fatal(err)
		}
		got, path = append(got, strings.Join(feed.IDs, " ")), ""
		if len(feed.Links) == 2 && feed.Links[1].Rel == "next" {
			path = strings.TrimPrefix(feed.Links[1].Href, f.server.URL)
		}
	}
	rules := f.server.URL + "/eu/sales/Subscriptions/s/Rules/"
	equal(t, got, []string{rules + "$Default", rules + "last"})
}

func TestAPageOverTheLimitIsRefusedAndNotCutShort(t *testing.T) {
	f := start(t, nil)
	f.declare("topic://t", jms.Settings{})
	subscription := jms.Declaration{Address: jms.Address{Kind: jms.Topic, Name: "t", Subscription: "s"}}
	for i := range 10_001 {
		filter := jms.Filter{Kind: jms.CorrelationFilter, Fields: [jms.CorrelationFields]string{fmt.Sprint(i)}}
		subscription.Rules = append(subscription.Rules, jms.Rule{Name: fmt.Sprint(i), Filter: filter})
	}
	f.call(broker.Create{Declaration: subscription})

	if status, answer := f.do(http.MethodGet, "/t/Subscriptions/s/Rules?$top=2147483647", ""); status != http.StatusBadRequest || !strings.Contains(answer, "at most 10000") {
		t.Errorf("got %d %.300s", status, answer)
	}
	_, answer := f.do(http.MethodGet, "/t/Subscriptions/s/Rules?$top=2147483647&$skip=9999", "")
	equal(t, strings.Count(answer, "<entry>"), 2)
}
