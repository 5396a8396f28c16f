package rule

import (
	"reflect"
	"strings"
	"testing"

	"jetbus/jms"
	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

// acted returns the one copy that an action makes of a message, and how a consumer sees it.
func acted(t *testing.T, s sections, text string) (Copy[int], *message.View) {
	t.Helper()
	copies := route(t, s.arrival(), action(text, parameters...))
	if len(copies) != 1 || copies[0].Err != nil {
		t.Fatalf("%s: got %v", text, copies)
	}
	c := copies[0]
	head, tail := message.Outgoing(nil, &jms.Delivery{Encoded: s.encode(), Changes: c.Changes, Expires: c.Expires}, now)
	m, err := message.Parse(append(head, tail...))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	v := m.View()
	return c, &v
}

func goValue(encoded message.Value) any {
	r := codec.NewReader(encoded)
	return r.Value()
}

func TestActionsOnUserProperties(t *testing.T) {
	date := described("com.microsoft:datetime-offset", int64(638396640000000000))
	for _, c := range []struct {
		text       string
		sent, want props
	}{
		{"SET a = 1; SET b = 1.5, SET c = 'x' SET d = TRUE;", nil, props{"a": int64(1), "b": 1.5, "c": "x", "d": true}},
		{"set a = @ten; set b = @now; set c = @id", nil, props{"a": int32(10), "b": codec.Timestamp(now), "c": guid}},
		{"SET a = @second", nil, props{"a": described("com.microsoft:timespan", int64(10_000_000))}},
		{"SET a = 1; SET A = a + 1; SET b = a * 2", nil, props{"a": int64(2), "b": int64(4)}},
		{"SET QUANTITY = quantity / 2", props{"Quantity": int32(10)}, props{"Quantity": int32(5)}},
		{"SET a = 300; SET b = 2.5; SET c = -1", props{"a": int8(0), "b": int32(0), "c": uint64(0)}, props{"a": int64(300), "b": 2.5, "c": int64(-1)}},
		{"SET a = '7'; SET b = 2; SET c = 'True'", props{"a": int16(0), "b": float32(0), "c": false}, props{"a": int16(7), "b": float32(2), "c": true}},
		{"SET a = 7; SET b = @now; SET c = @second", props{"a": "", "b": "", "c": ""}, props{"a": "7", "b": "2024-01-01T00:00:00Z", "c": "00:00:01"}},
		{"SET a = '2024-01-01'; SET b = '" + guidText + "'", props{"a": described("com.microsoft:datetime-offset", int64(0)), "b": codec.UUID{}}, props{"a": date, "b": guid}},
		{"SET b = a; REMOVE a", props{"a": []byte{1}}, props{"b": []byte{1}}},
		{"REMOVE a; SET a = 'x'", props{"a": true}, props{"a": "x"}},
		{"REMOVE a; REMOVE missing; SET b = missing; SET c = NULL", props{"a": true, "A": true, "b": true, "c": true}, props{}},
		{"SET RuleName = 'mine'", props{"RuleName": "earlier"}, props{}},
	} {
		_, v := acted(t, sections{props: c.sent}, c.text)
		got := props{}
		v.EachProperty(func(name []byte, value message.Value) {
			if _, repeated := got[string(name)]; repeated {
				t.Errorf("%s: %s is there twice", c.text, name)
			}
			got[string(name)] = goValue(value)
		})
		if c.want["RuleName"] = "r"; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s:\n got %#v\nwant %#v", c.text, got, c.want)
		}
	}
}

func TestActionsOnSystemProperties(t *testing.T) {
	_, v := acted(t, sale, `SET sys.Label = sys.Label + '!'; SET sys.CorrelationId = quantity; SET sys.MessageId = newid();
		SET sys.SessionId = StoreName; SET sys.ContentType = 'a/b'; REMOVE sys.To; SET sys.PartitionKey = sys.Label`)
	for place, want := range (fields{
		message.SubjectPlace: "sale!", message.CorrelationIDPlace: "10", message.GroupIDPlace: "Store1",
		message.ContentTypePlace: codec.Symbol("a/b"), message.ToPlace: nil, message.ReplyToPlace: "back",
	}) {
		if got := goValue(v.At(place)); got != want {
			t.Errorf("field %d is %#v, want %#v", place, got, want)
		}
	}
	if id, _ := goValue(v.At(message.MessageIDPlace)).(string); len(id) != len(guidText) || id[14] != '4' {
		t.Errorf("the message id is %q", id)
	}
	if got := goValue(v.Annotation("x-opt-partition-key")); got != "sale!" {
		t.Errorf("the partition key is %v", got)
	}
}

func TestActionsOnTimes(t *testing.T) {
	const minute, hour = 60_000, 3_600_000
	const later = "SET sys.ScheduledEnqueueTimeUtc = sys.EnqueuedTimeUtc + '01:00:00';"
	expiring := sections{fields: fields{message.AbsoluteExpiryPlace: codec.Timestamp(now + minute)}}
	for text, want := range map[string][2]jms.Time{
		"SET a = 1":                                      {now, now + minute},
		"SET sys.TimeToLive = '00:10:00'":                {now, now + 10*minute},
		"SET sys.TimeToLive = '1.00:00:00.25'":           {now, now + 24*hour + 250},
		"SET sys.TimeToLive = sys.TimeToLive + @second":  {now, now + minute + 1000},
		"REMOVE sys.TimeToLive":                          {now, 0},
		"SET sys.ScheduledEnqueueTimeUtc = '2000-01-01'": {now, now + minute},
		later:                                   {now + hour, now + hour + minute},
		later + "SET sys.TimeToLive = @second":  {now + hour, now + hour + 1000},
		"SET sys.TimeToLive = @second;" + later: {now + hour, now + hour + 1000},
		"REMOVE sys.TimeToLive;" + later:        {now + hour, 0},
	} {
		c, v := acted(t, expiring, text)
		if got := [2]jms.Time{c.Due, c.Expires}; got != want || v.AbsoluteExpiry() != c.Expires {
			t.Errorf("%s: got %v and an absolute expiry of %d, want %v", text, got, v.AbsoluteExpiry(), want)
		}
		if c.Due > now && v.DeliveryTime() != c.Due {
			t.Errorf("%s: the consumer sees the time %d", text, v.DeliveryTime())
		}
	}
}

func TestAFailedActionChangesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"SET quantity = 'many'":                       `"quantity": cannot convert "many" to an integer`,
		"SET urgent = 1":                              `"urgent": cannot convert an integer to a boolean`,
		"SET sys.TimeToLive = text":                   `sys.TimeToLive: cannot convert "15" to a time span`,
		"SET a = 1 / 0":                               "division by zero",
		"SET a = long":                                "its changes take more than the limit of 65536 bytes",
		strings.Repeat("SET text = text + text;", 40): "the strings that it joins take more than the limit of 1048576 bytes",
	} {
		a := sale.arrival()
		copies := route(t, a, action("SET sys.TimeToLive = '01:00';"+text))
		want := []Copy[int]{{Rule: copies[0].Rule, Due: a.Due, Expires: a.Expires, Err: jms.Errorf(jms.Invalid, `the action of rule "r" failed: %s`, want)}}
		if !reflect.DeepEqual(copies, want) {
			t.Errorf("%.40s: got %v, want %v", text, copies, want)
		}
	}
}
