package rule

import (
	"math"
	"strings"
	"testing"
	"time"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

var sale = sections{
	annotations: codec.Map{{Key: codec.Symbol("x-opt-partition-key"), Value: "key"}},
	fields: fields{
		message.MessageIDPlace: guid, message.CorrelationIDPlace: "request", message.ToPlace: "to", message.ReplyToPlace: "back",
		message.SubjectPlace: "sale", message.GroupIDPlace: "session", message.ReplyToGroupIDPlace: "answers",
		message.ContentTypePlace: codec.Symbol("text/plain"),
	},
	props: props{
		"StoreName": "Store1", "quantity": int32(10), "price": 2.5, "urgent": true, "nothing": nil, "text": "15",
		"Größe": "L", "a b]\"": int64(1), "twin": "lower", "TWIN": "upper", "which": "quantity", "big": int64(math.MaxInt64),
		"id": guid, "made": codec.Timestamp(now - 1000), "blob": []byte{1}, "nan": math.NaN(), "huge": uint64(math.MaxUint64),
		"letter": codec.Char('x'), "long": strings.Repeat("x", 400_000), "percent": "5%",
		"wait":   described("com.microsoft:timespan", int64(15_000_000)),
		"offset": described("com.microsoft:datetime-offset", int64(638396640000000000)),
		"link":   described("com.microsoft:uri", "urn:x"),
		"cost":   codec.Decimal128{0xb0, 0x3c, 14: 0x07, 15: 0xcf}, // -1999e-2
	},
}

var parameters = []jms.NamedValue{
	named("@store", "Store1"), named("Ten", int32(10)), named("second", time.Second), named("now", now), named("id", [16]byte(guid)),
}

// verdict tells false from unknown by trying the negation too.
func verdict(t *testing.T, a *Arrival, text string) string {
	t.Helper()
	holds, fails := route(t, a, sql(text, parameters...)), route(t, a, sql("NOT ("+text+")", parameters...))
	switch {
	case len(holds) > 0 && holds[0].Err != nil:
		return strings.TrimPrefix(holds[0].Err.Error(), `the filter of rule "r" failed: `)
	case len(holds) > 0 && len(fails) > 0:
		return "both"
	case len(holds) > 0:
		return "true"
	case len(fails) > 0:
		return "false"
	}
	return "unknown"
}

func TestFilters(t *testing.T) {
	a := sale.arrival()
	for want, texts := range map[string][]string{
		"true": {
			"1=1", "StoreName = 'Store1' AND sys.Label = 'sale'", "storename = 'Store1' and SYS.label = 'sale'", "'Store1' = user.StoreName",
			"gRÖße = 'L'", `[a b]]"] = 1`, `"a b]""" = 1`, "twin = 'lower' AND TWIN = 'upper' AND Twin = 'upper'",
			"quantity = 10.0", "quantity = 010", "price = 25e-1", "price > .5", "quantity != 9", "quantity <> 9", "quantity <= 10", "StoreName < 'Store2'",
			"urgent = TRUE", "1 + 2 * 3 = 7", "(1 + 2) * 3 = 9", "10 - 2 - 3 = 5", "7 / 2 = 3", "-7 % 4 = -3", "7 / 2.0 = 3.5", "-quantity = -(+10)",
			"1 / 0.0 > big", "-9223372036854775808 < 0", "big < 9223372036854775808.0", "big - 1 <> big", "huge > big",
			"StoreName + 'x' = 'Store1x'", "1=1 OR 1=1 AND 1=0", "NOT 1=0 AND 1=1", "'it''s' LIKE 'it_s'",
			"missing IS NULL", "nothing IS NULL", "quantity IS NOT NULL", "EXISTS(nothing)", "NOT EXISTS(missing)", "EXISTS(sys.To)",
			"quantity IN (1, 5 + 5)", "text IN (15, '15')", "StoreName NOT IN ('a', 'b')",
			"StoreName LIKE 'St%_'", "StoreName NOT LIKE 's%'", "percent LIKE '_!%' ESCAPE '!'", "percent LIKE '5' + 'x%' ESCAPE letter",
			"p('quantity') = 10", "property(which) = 10", "p('sys.' + 'Label') = 'sale'", "EXISTS(p(which))", "newid() <> newid()",
			"StoreName = @store AND quantity = @ten", "sys.EnqueuedTimeUtc - made = @second", "made + @second = @now", "id = @id",
			"id = '" + strings.ToUpper(guidText) + "'", "made = '2023-12-31T23:59:59Z'", "made < '2024-01-01'", "made + '00:00:01' = @now",
			"wait = '00:00:01.5'", "offset = @now", "link = 'urn:x'", "cost = -19.99", "letter = 'x'",
			"sys.MessageId = '" + guidText + "' AND sys.CorrelationId = 'request' AND sys.To = 'to' AND sys.ReplyTo = 'back'",
			"sys.SessionId = 'session' AND sys.ReplyToSessionId = 'answers' AND sys.ContentType = 'text/plain' AND sys.Subject = 'sale'",
			"sys.PartitionKey = 'key' AND sys.SequenceNumber = 7 AND sys.Size = 100 AND sys.DeliveryCount = 0",
			"sys.TimeToLive = '00:01:00' AND sys.ExpiresAtUtc = '2024-01-01 00:01:00' AND sys.ScheduledEnqueueTimeUtc IS NULL",
			"missing = 1 OR 1=1", "1/0 = 1 OR 1=1", "1 IN (1/0, 1)",
		},
		"false": {
			"1=0", "StoreName = 'store1'", "quantity = 10.5", "EXISTS(missing)", "EXISTS(sys.DeadLetterSource)", "quantity IN (1, 2)",
			"missing = 1 AND 1=0", "1/0 = 1 AND 1=0", "big = 9223372036854775808.0",
		},
		"unknown": {
			"missing = 1", "missing <> 1", "nothing = NULL", "missing + 1 > 0", "-missing = 0", "missing IN (1)", "quantity IN (1, NULL)",
			"missing LIKE '%'", "quantity LIKE '%'", "StoreName LIKE missing", "text = 15", "text > 10", "urgent = 1", "blob = blob", "nan = nan",
			"p(missing) = 1", "missing = 1 AND 1=1", "missing = 1 OR 1=0", "1/0 = 1 AND missing = 1", "Label = 'sale'",
		},
		"division by zero": {"quantity / 0 = 1", "1 % 0 = 1 AND 1=1", "missing = 1 OR 1/0 = 1", "(text * 2 = 1 AND 1=0) OR 1/0 = 1"},
		"the result is out of the range of a 64-bit integer": {"big + 1 > 0", "-big - 2 < 0", "big * 2 > 0", "-(-big - 1) > 0", "(-big - 1) / -1 > 0"},
		"cannot apply * to a string and an integer":          {"text * 2 = 30"},
		"cannot apply + to a date and a date":                {"made + made > made"},
		"cannot apply a sign to a boolean":                   {"-urgent = 1"},
		"ESCAPE needs exactly one character":                 {"text LIKE '%' ESCAPE text"},
		"LIKE needs a string, not an integer":                {"text LIKE quantity"},
		`there is no system property "15"`:                   {"p('sys.' + text) = 1"},

		"the computed pattern takes 400000 bytes, over the limit of 1024": {"text LIKE long"},
		"its LIKE patterns may take more than the limit of 33554432 steps": {
			"long LIKE '%" + strings.Repeat("x_", 50) + "y%'", strings.Repeat("long LIKE '%y%' OR ", 90) + "1 = 0",
		},
		"the computed name takes 400000 bytes, over the limit of 1024":        {"p(long) = 1", "EXISTS(p(long))"},
		"the strings that it joins take more than the limit of 1048576 bytes": {"long + long + long = ''"},
	} {
		for _, text := range texts {
			if got := verdict(t, a, text); got != want {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestAMessageThatNeverExpiresHasTheLongestLife(t *testing.T) {
	a := sale.arrival()
	a.Expires = 0
	if got := verdict(t, a, "sys.TimeToLive > '10000000.00:00' AND sys.ExpiresAtUtc > '9999-12-31'"); got != "true" {
		t.Error(got)
	}
}

func TestFiltersSeeEarlierChanges(t *testing.T) {
	v := message.ViewOf(sale.encode(), message.NewChanges(nil, codec.Map{{Key: "quantity", Value: int64(1)}, {Key: "price"}},
		message.FieldChange{Place: message.SubjectPlace, Value: "refund"}), 0)
	if got := verdict(t, &Arrival{View: &v}, "quantity = 1 AND NOT EXISTS(price) AND sys.Label = 'refund' AND urgent = TRUE"); got != "true" {
		t.Error(got)
	}
}

func TestACorrelationFilterNeedsAllItsParts(t *testing.T) {
	full := correlation("", named("storename", "Store1"), named("quantity", 10.0), named("id", [16]byte(guid)), named("made", now-1000))
	full.Filter.Fields = [...]string{"request", guidText, "to", "back", "sale", "session", "answers", "text/plain"}
	a := sale.arrival()
	if len(route(t, a, full)) != 1 {
		t.Fatal("no match")
	}
	for i := range full.Filter.Fields {
		other := full
		if other.Filter.Fields[i] = strings.ToUpper(full.Filter.Fields[i]); len(route(t, a, other)) != 0 {
			t.Errorf("matches %q", other.Filter.Fields)
		}
	}
	if len(route(t, a, correlation("sale", named("quantity", "10")))) != 0 {
		t.Error("a string matches a number")
	}
}
