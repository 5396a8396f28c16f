package rest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/bridge/web/api"
)

const bodyType = "x-opt-jms-msg-type"

func TestASentMessageIsOneOfJMS(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.do(`POST /queues {"name":"q"}`, 201)
	for body, want := range map[string]string{
		`{}`:                          "0 <nil> [] []",
		`{"text":""}`:                 "5  [] []",
		`{"text":"é<"}`:               "5 é< [] []",
		`{"bytes":"AAE="}`:            "3 <nil> [[0 1]] []",
		`{"bytes":""}`:                "3 <nil> [[]] []",
		`{"value":{"a":1,"b":"two"}}`: "2 map[a:1 b:two] [] []",
		`{"value":[1,true]}`:          "4 <nil> [] [[1 true]]",
		`{"bytes":"rO0=","contentType":"application/x-java-serialized-object"}`: "1 <nil> [[172 237]] []",
	} {
		c.do("POST /queues/q/messages "+body, 204)
		m := c.hold("q")
		equal(t, fmt.Sprintf("%v %v %v %v", m.Annotations[bodyType], m.Value, m.Data, m.Sequence), want)
		equal(t, m.Header.Durable && m.Header.Priority == 4 && strings.HasPrefix(m.Properties.MessageID.(string), "ID:"), true)
	}

	const content = `"messageId":"order-1","correlationId":"ID:AMQP_ULONG:7","to":"q","replyTo":"/topic/answers","type":"sale","contentType":"text/csv",` +
		`"groupId":"g","priority":0,"properties":{"s":"1","i":1,"l":9007199254740993,"d":2.0,"b":true,"traceparent":"00-ab"},"text":"a,b"`
	c.do("POST /queues/q/messages {"+content+`,"ttl":"1h"}`, 204)
	c.do("GET /queues/q/messages?selector=l%3D9007199254740993", 200, `"bodyType":"text",`+content+"}", `"expires":"`)
	m := c.hold("q")
	equal(t, fmt.Sprintf("%#v", m.ApplicationProperties), `map[string]interface {}{"b":true, "d":2, "i":1, "l":9007199254740993, "s":"1", "traceparent":"00-ab"}`)
	equal(t, fmt.Sprintf("%T %T %T", m.ApplicationProperties["i"], m.ApplicationProperties["l"], m.ApplicationProperties["d"]), "int32 int64 float64")
	equal(t, fmt.Sprintln(m.Properties.MessageID, m.Properties.CorrelationID, *m.Properties.ReplyTo, m.Annotations["x-opt-jms-reply-to"]), "order-1 7 answers 1\n")

	c.do(`POST /queues/none/messages {}`, 404)
	c.do(`POST /queues {"name":"once","settings":{"detect-duplicates":true}}`, 201)
	for _, duplicate := range []string{"", "true"} {
		equal(t, c.do(`POST /queues/once/messages {"messageId":"1"}`, 204).header.Get("Jetbus-Duplicate"), duplicate)
	}
	c.do(`POST /queues/once/messages {"text":"`+strings.Repeat("x", 2<<20)+`"}`, 204)
	c.do(`PATCH /queues/once {"settings":{"max-size":"1MiB"}}`, 200)
	c.do(`POST /queues/once/messages {}`, 409, `"code":"limit-exceeded"`)
}

func TestAPeekShowsEveryKindOfBody(t *testing.T) {
	t.Parallel()
	c := start(t)
	jms := func(t int8) amqp.Annotations { return amqp.Annotations{bodyType: t} }
	typed := func(contentType string) *amqp.MessageProperties {
		return &amqp.MessageProperties{ContentType: &contentType}
	}
	bytes := [][]byte{[]byte("ab"), []byte("cdé")}
	tests := []struct {
		sent       *amqp.Message
		whole, in5 string
	}{
		{&amqp.Message{Annotations: jms(0)}, "none", "none"},
		{&amqp.Message{Annotations: jms(1), Data: bytes}, "object bytes abcdé", "object bytes abcd\xc3 cut"},
		{&amqp.Message{Annotations: jms(2), Value: map[string]any{"n": uint64(1<<64 - 1)}}, `map value {"n":18446744073709551615}`, `map text {"n": cut`},
		{&amqp.Message{Annotations: jms(2)}, "map value {}", "map value {}"},
		{&amqp.Message{Annotations: jms(3), Data: [][]byte{{}}}, "bytes bytes ", "bytes bytes "},
		{&amqp.Message{Annotations: jms(4), Sequence: [][]any{{1.0}, {"x"}}}, `stream value [1.0,"x"]`, "stream text [1.0, cut"},
		{&amqp.Message{Annotations: jms(5), Value: "abcdé"}, "text text abcdé", "text text abcd cut"},
		{&amqp.Message{Value: int32(42)}, "object value 42", "object value 42"},
		// As the Service Bus SDKs send them.
		{&amqp.Message{Data: bytes, Properties: typed("application/json")}, "text text abcdé", "text text abcd cut"},
		{&amqp.Message{Data: [][]byte{{0xff}}, Properties: typed("text/plain")}, "bytes bytes \xff", "bytes bytes \xff"},
		{&amqp.Message{Data: bytes}, "bytes bytes abcdé", "bytes bytes abcd\xc3 cut"},
	}
	var all []*amqp.Message
	for _, test := range tests {
		all = append(all, test.sent)
	}
	c.send("q", all...)
	show := func(m api.Message) string {
		shown := m.BodyType
		if m.Text != nil {
			shown += " text " + *m.Text
		}
		if m.Bytes != nil {
			shown += " bytes " + string(m.Bytes)
		}
		if m.Value != nil {
			shown += " value " + string(m.Value)
		}
		if m.Truncated {
			shown += " cut"
		}
		return shown
	}
	whole, in5 := get[api.Messages](c, "/queues/q/messages"), get[api.Messages](c, "/queues/q/messages?max-body=5")
	for i, test := range tests {
		equal(t, show(whole.Items[i]), test.whole)
		equal(t, show(in5.Items[i]), test.in5)
	}

	c.send("odd", &amqp.Message{
		Value:      "",
		Properties: &amqp.MessageProperties{MessageID: amqp.UUID{15: 1}, AbsoluteExpiryTime: new(time.UnixMilli(1 << 62))},
		ApplicationProperties: map[string]any{
			"time": time.UnixMilli(1500), "binary": []byte{1}, "uuid": amqp.UUID{15: 2}, "ulong": uint64(1<<64 - 1), "list": []any{"x"},
		},
	})
	c.do("GET /queues/odd/messages", 200, `"messageId":"ID:AMQP_UUID:00000000-0000-0000-0000-000000000001"`, `"time":1500`, `"binary":"AQ=="`,
		`"uuid":"00000000-0000-0000-0000-000000000002"`, `"ulong":18446744073709551615`, `"list":["x"]`)
	equal(t, c.fetch("GET", "/api/v1/queues/odd/messages?from=18446744073709551615", "").body, `{"items":[]}`+"\n") // the validator has only 63 bits
	c.do(`POST /queues/odd/messages/purge {"sequences":[18446744073709551615]}`, 200, `"count":0`)
}

func TestAStuckMessageIsFoundAndPutRight(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.do(`POST /definitions {"queues":{"q":{}},"topics":{"t":{"subscriptions":{"s":{"rules":{"r":{"action":"SET sys.Label = 'seen'; SET m = n + 1"}}}}}}}`, 200)
	for _, test := range []struct{ target, path, address string }{
		{"/queues/q", "/queues/q", "q"},
		{"/topics/t", "/topics/t/subscriptions/s", "t/Subscriptions/s"},
	} {
		path := test.path
		for n := range 4 {
			c.do(fmt.Sprintf(`POST %s/messages {"properties":{"n":%d}}`, test.target, n), 204)
		}
		c.hold(test.address)
		first := get[api.Messages](c, path+"/messages?count=2")
		equal(t, first.Items[0].State+" "+first.Items[1].State, "locked ready")
		third := get[api.Messages](c, fmt.Sprint(path, "/messages?count=1&from=", first.Next)).Items[0]
		equal(t, third.Sequence, first.Items[1].Sequence+1)
		c.do("GET "+path+"/consumers", 200, `"address":"`+test.address+`"`, `"mode":"peek-lock"`, fmt.Sprintf(`"locks":[{"sequence":%d`, first.Items[0].Sequence))

		c.do("POST "+path+`/messages/dead-letter {"reason":"stuck"}`, 200, `{"count":3,"skipped":1,"refused":0}`)
		c.do("GET "+path, 200, `"ready":0,"locked":1,"deferred":0,"scheduled":0,"deadLetters":3`)
		dead := get[api.Messages](c, path+"/dead-letters?selector=n%3D2").Items
		equal(t, len(dead) == 1 && strings.Contains(string(dead[0].Properties), `"DeadLetterReason":"stuck"`), true)
		c.do(fmt.Sprintf(`POST %s/dead-letters/purge {"sequences":[%d]}`, path, dead[0].Sequence), 200, `"count":1`)
		c.do("POST "+path+`/dead-letters/resubmit {"selector":"n = 3"}`, 200, `"count":1`)
		c.do("GET "+path, 200, `"ready":1,"locked":1,"deferred":0,"scheduled":0,"deadLetters":1`)
		c.do("POST "+path+`/messages/purge {"selector":"n = 9"}`, 200, `"count":0`)
		c.do("POST "+path+`/messages/resubmit {"selector":"n = 9"}`, 200, `"count":0`)
	}
	c.do("GET /topics/t/subscriptions/s/messages?selector=n%3D3", 200, `"type":"seen"`, `"m":4`)
	c.send("t", &amqp.Message{Value: "", Annotations: amqp.Annotations{"x-opt-scheduled-enqueue-time": time.Now().Add(time.Hour)}})
	c.do("GET /topics/t/messages", 200, `"state":"scheduled"`, `"due":"`)
	c.do("POST /topics/t/messages/purge {}", 200, `"count":2,"skipped":1`)
	c.do("GET /topics/t/consumers", 200, `"items":[]`)

	consumers := get[api.Page[api.Consumer]](c, "/consumers").Items
	equal(t, len(consumers), 2)
	c.do("GET /connections?top=1", 200, `"protocol":"amqp"`, `"clientId":"app"`, `"locks":1`, `"more":true`)
	c.do(fmt.Sprint("DELETE /connections/", consumers[0].Connection.ID), 204)
	c.do(fmt.Sprint("DELETE /connections/", consumers[0].Connection.ID), 404)
	c.do("GET /queues/q", 200, `"ready":2,"locked":0`)

	c.do(`POST /queues {"name":"dlq"}`, 201)
	c.do(`PATCH /queues/q {"settings":{"forward-dead-letters-to":"dlq"}}`, 200)
	c.do(`POST /queues/q/messages/dead-letter {"selector":"n = 0"}`, 200, `"count":1`)
	c.do(`POST /queues/dlq/messages {}`, 204)
	c.do(`POST /queues/dlq/messages/resubmit {"selector":"n = 0 OR n IS NULL"}`, 200, `"count":1,"skipped":0,"refused":1,"refusal":"`)
}

func TestWorkGoesOnPastOneStepOfTheBroker(t *testing.T) {
	t.Parallel()
	c := start(t)
	messages := make([]*amqp.Message, 2500)
	for i := range messages {
		messages[i] = &amqp.Message{Value: "", ApplicationProperties: map[string]any{"n": i}}
	}
	c.send("q", messages...)
	var found []api.Message
	for page := (api.Messages{Next: 1}); page.Next != 0; found = append(found, page.Items...) {
		page = get[api.Messages](c, fmt.Sprint("/queues/q/messages?selector=n%3D5+OR+n%3D2400+OR+n%3D2499&from=", page.Next))
	}
	equal(t, len(found), 3)

	purged, selection := 0, api.Selection{Selector: "n >= 100"}
	for {
		var progress api.Progress
		if err := json.Unmarshal([]byte(c.do("POST /queues/q/messages/purge "+string(must(json.Marshal(selection))), 200).body), &progress); err != nil {
			t.Fatal(err)
		}
		if purged, selection.Cursor = purged+progress.Count, progress.Cursor; progress.Cursor == "" {
			break
		}
	}
	equal(t, purged, 2400)
}

func TestADevelopmentBrokerIsAdvancedAndReset(t *testing.T) {
	t.Parallel()
	c := start(t, func(cfg *jetbus.Config) { cfg.Dev, cfg.Data = true, "" })
	c.do(`POST /queues {"name":"q"}`, 201)
	c.do(`POST /queues/q/messages {"text":"late","delay":"PT10M"}`, 204)
	c.do(`POST /queues/q/messages {"text":"brief","ttl":"5m"}`, 204)
	c.do(`POST /queues/q/messages {"text":"lasting","ttl":"100d"}`, 204)
	c.do("GET /status", 200, `"dev":true`, `"ready":2,"locked":0,"deferred":0,"scheduled":1`)
	c.do(`POST /dev/advance {"by":"soon"}`, 400, "by: ")
	c.do(`POST /dev/advance {"by":"10m"}`, 200)
	c.do("GET /status", 200, `"ready":2,"locked":0,"deferred":0,"scheduled":0`, `"expired":1`)
	c.do(`POST /dev/advance {"by":"100d"}`, 200)
	equal(t, len(get[api.Messages](c, "/queues/q/messages").Items), 1)
	c.do("POST /dev/reset", 204)
	c.do("GET /status", 200, `"queues":0`)
}

func TestABackupIsRestored(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.send("q", amqp.NewMessage([]byte("kept")))
	backup := c.do("GET /backup", 200).body
	c.do("POST /queues/q/messages/purge {}", 200)
	c.do(`POST /queues {"name":"later"}`, 201)
	upload := c.with("Content-Type: application/octet-stream")
	upload.do("POST /restore "+backup, 409)
	upload.do("POST /restore?replace=true "+backup[:len(backup)-1], 400)
	upload.do("POST /restore?replace=true&dry-run=true "+backup, 200, `"queues":1`)
	equal(t, c.names("/queues"), "later q")
	upload.do("POST /restore?replace=true "+backup, 200, `"messages":1`)
	equal(t, c.names("/queues"), "q")
	equal(t, string(c.hold("q").GetData()), "kept")
}

func TestARuleTestOfLargePropertiesComesInPages(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.do(`POST /topics {"name":"t"}`, 201)
	for i := range 20 {
		c.do(fmt.Sprintf(`POST /topics/t/subscriptions {"name":"s%02d"}`, i), 201)
	}
	large := `{"properties":{"p":"` + strings.Repeat("x", 1e6) + `"}}`
	first := c.fetch("POST", api.Prefix+"/topics/t/test", large).body
	equal(t, strings.Count(first, `"subscription":`), 17)
	equal(t, strings.HasSuffix(first, `"more":true}`+"\n"), true)
	c.do("POST /topics/t/test?skip=19 "+large, 200, `"s19"`, `"more":false`)
}
