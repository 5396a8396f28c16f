package rest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"jetbus"
	"jetbus/bridge/web/api"
)

func TestAnEntityIsCreatedChangedListedAndDeleted(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.do(`POST /topics {"name":"parent"}`, 201)
	for list, kind := range map[string]string{"/queues": "queue", "/topics": "topic", "/topics/parent/subscriptions": "subscription"} {
		name := "My-" + kind
		one, create := list+"/"+name, "POST "+list+` {"name":"`+name+`","settings":{"lock-duration":"PT30S","max-deliveries":3}}`
		c.do(create, 201, `"kind":"`+kind+`"`, `"settings":{"lock-duration":"30s","max-deliveries":3}`)
		c.do(create, 409, `"code":"exists"`)
		c.do("PATCH "+one+` {"settings":{"lock-duration":null,"max-size":"64MiB"}}`, 200)
		c.do("PATCH "+one+` {"settings":{"max-size":"1MiB","max-deliveri":4}}`, 400, "did you mean max-deliveries?")
		c.do("GET "+one, 200, `"settings":{"max-deliveries":3,"max-size":"64MiB"}`)
		c.do("POST "+list+` {"name":"my-other-`+kind+`"}`, 201)
		equal(t, c.names(list+"?search=mY-&top=1"), name+" …")
		equal(t, c.names(list+"?search=mY-&skip=1"), "my-other-"+kind)
		c.do("DELETE "+one, 204)
		c.do("GET "+one, 404, `"code":"not-found"`)
		c.do("DELETE "+one, 404)
	}
	c.do("GET /subscriptions", 200, `"name":"my-other-subscription","topic":"parent"`)
	c.do("GET /queues?search=none", 200, `{"items":[],"more":false}`)
	c.do("GET /topics/none/subscriptions", 404)
	c.do("GET /queues/parent", 404)
	c.do("GET /status", 200, `"queues":1,"topics":2,"subscriptions":1`, `"namespaces":["default"]`)
	c.do("GET /settings", 200, `{"key":"lock-duration","type":"duration"`)
	c.do("GET /openapi.json", 200, `"openapi":"3.0.3"`)
}

func TestAnyNameIsOneSegment(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.do(`POST /topics {"name":"t/.."}`, 201)
	for _, name := range []string{"a/b", "a//b/", "a/../b", ".", "..", "...", "a b+c", "100%", "%2F", "a?b#c;d", "日本/é", "<b>\"&", "{queue}", "messages", "q/messages"} {
		body, segment := `{"name":`+string(must(json.Marshal(name)))+"}", api.Segment(name)
		for _, list := range []string{"/queues", "/topics/t%2F../subscriptions"} {
			c.do("POST "+list+" "+body, 201)
			equal(t, get[api.Entity](c, list+"/"+segment).Name, name)
		}
		c.do("POST /queues/"+segment+`/messages {"text":"here"}`, 204)
		equal[any](t, c.hold(name).Value, "here")
	}
	rules := "/topics/t%2F../subscriptions/$../rules"
	for _, name := range []string{"a b%", "..", "$.."} {
		c.do("PUT "+rules+"/"+api.Segment(name)+" {}", 201)
		equal(t, get[struct{ Name string }](c, rules+"/"+api.Segment(name)).Name, name)
	}
	// A client that leaves the dots as they are reaches the subscription too, and never its topic.
	c.do("DELETE /topics/t%2F../subscriptions/..", 204)
	c.do("DELETE /topics/t%2F../subscriptions/%2e", 204)
	c.do("DELETE /topics/t%2F../subscriptions/", 404)
	c.do("GET /topics/t%2F..", 200)

	// curl sends a name that is partly escaped as it was typed.
	conn := must(net.Dial("tcp", c.broker.HTTPAddr()))
	defer conn.Close()
	fmt.Fprint(conn, "GET /api/v1/queues/日本%2Fé HTTP/1.0\r\n\r\n")
	if got := string(must(io.ReadAll(conn))); !strings.Contains(got, `"name":"日本/é"`) {
		t.Errorf("got %s", got)
	}

	for _, name := range []string{"t::s", "q/$DeadLetterQueue", "/queue/q", "$temp-queue.1", "a,b", "a\nb", strings.Repeat("x", 1025)} {
		c.do(`POST /queues {"name":`+string(must(json.Marshal(name)))+"}", 400)
		c.do("GET /queues/"+api.Segment(name)+"/messages", 400)
	}
	c.do("GET /queues/%ff", 400, "UTF-8")
}

func TestRules(t *testing.T) {
	t.Parallel()
	c := start(t)
	const subscriptions, rules = "/topics/t/subscriptions", "/topics/t/subscriptions/s/rules"
	c.do(`POST /topics {"name":"t"}`, 201)
	c.do("POST "+subscriptions+` {"name":"s","rules":{"red":{"sqll":"1=1"}}}`, 400, `"path":["rules","red","sqll"]`, "did you mean sql?")
	c.do("POST "+subscriptions+` {"name":"s","rules":{"red":{"sql":"color = 'red'","action":"SET seen = 1"}}}`, 201)
	c.do("POST "+subscriptions+` {"name":"deaf","rules":{}}`, 201)
	c.do("POST "+subscriptions+` {"name":""}`, 400, "name is missing")
	equal(t, c.names(subscriptions+"/deaf/rules"), "")

	const typed = `{"correlation":{"label":"sale","properties":{"big":{"long":"9007199254740993"},"n":{"int":4},"x":1.5}},"name":"typed"}`
	c.do("POST "+rules+" "+typed, 201, typed)
	c.do("POST "+rules+" "+typed, 409)
	c.do("GET "+rules+"/TYPED", 200, typed)
	c.do("POST "+rules+` {"sql":"1=1"}`, 400, "name is missing")
	c.do("POST "+rules+` {"name":"bad","sql":"color ="}`, 400)
	c.do("PUT "+rules+`/blue {"sql":"color = 'green'"}`, 201)
	c.do("PUT "+rules+`/blue {"name":"blue","sql":"color = 'blue'"}`, 200, `'blue'`)
	c.do("PUT "+rules+`/blue {"name":"cyan"}`, 400, "cannot be renamed")
	c.do("PUT "+subscriptions+`/none/rules/r {}`, 404)
	equal(t, c.names(rules), "blue red typed")
	equal(t, c.names(rules+"?search=ED&top=1"), "red …")
	equal(t, c.names(rules+"?search=ED&top=1&skip=1"), "typed")
	equal(t, c.names(rules+"?skip=9"), "")
	c.do("DELETE "+rules+"/blue", 204)
	c.do("GET "+rules+"/blue", 404)

	const test = `POST /topics/t/test%s {"properties":{"color":"red"}}`
	c.do(fmt.Sprintf(test, "?top=1"), 200, `"subscription":"s","copies":[{"rule":"red","properties":{"color":"red",`, `"seen":1`, `"more":true`)
	c.do(fmt.Sprintf(test, "?skip=1&client-id=app"), 200, `{"items":[{"subscription":"deaf","copies":[],"reasons":["`, `"more":false`)
	c.do("GET "+subscriptions+"/s", 200, `"ready":0`)
}

func TestDefinitions(t *testing.T) {
	t.Parallel()
	c := start(t)
	const document = `{"patterns":{"jobs.>":{"max-deliveries":2}},"queues":{"q":{"max-size":"1MiB"}},` +
		`"topics":{"t":{"subscriptions":{"s":{"rules":{"r":{"sql":"a = 1"}}}}}}}`
	c.do(`POST /queues {"name":"old"}`, 201)
	c.do("POST /definitions?dry-run=true&prune=true "+document, 200, `{"action":"delete","kind":"queue","name":"old"`)
	c.do("POST /definitions?dry-run&prune=true "+document, 400, "dry-run must be true or false")
	equal(t, c.names("/queues"), "old")
	c.do("POST /definitions "+document, 200, `{"action":"create","kind":"queue","name":"q"`)
	equal(t, c.names("/queues"), "old q")
	c.do("POST /definitions?prune=true "+document, 200)
	c.do("POST /definitions "+document, 200, `{"items":[]`)
	var got, want any
	_, _ = json.Unmarshal([]byte(c.do("GET /definitions", 200).body), &got), json.Unmarshal([]byte(document), &want)
	equal(t, fmt.Sprint(got), fmt.Sprint(want))
	c.do(`POST /definitions {"queues":{"q":{"max-sise":1}}}`, 400, `"path":["queues","q","max-sise"]`, "did you mean max-size?")
	c.do(`POST /definitions {"queues":{"q":{},"q":{}}}`, 400, `"path":["queues","q"]`, "comes twice")
}

func TestAMistakeIsNamed(t *testing.T) {
	t.Parallel()
	c := start(t, func(cfg *jetbus.Config) { cfg.MaxMessageSize = 4096 })
	equal(t, c.fetch("POST", "/api/v1/queues", "\uFEFF{\r\n\t\"name\": \"q\"\r\n}\r\n").status, 201)
	const send, purge = "POST /queues/q/messages ", "POST /queues/q/messages/purge "
	c.do(send+"{}", 204)
	for request, want := range map[string]string{
		`POST /queues {"nam":"x"}`:                               "did you mean name?",
		`POST /queues {"Name":"x"}`:                              "did you mean name?",
		`POST /queues {"name":"x","name":"y"}`:                   "name comes twice",
		`POST /queues {"name":7}`:                                "name cannot be this number: it must be a string",
		`POST /queues {"name":"x","rules":{}}`:                   "those are name, settings",
		`POST /queues {"name":"x"} {}`:                           "more follows",
		`POST /queues {"name":"x"`:                               "unexpected EOF",
		"POST /queues {\n\n'name'}":                              "line 3",
		"POST /queues {\"name\":\"caf\xe9\"}":                    "not UTF-8",
		"POST /queues {\x00}\x00":                                "not UTF-8",
		`POST /queues {"name":"x","settings":[]}`:                "it must be an object",
		`PATCH /queues/q {"max-size":"1MiB"}`:                    "those are settings",
		`POST /queues {"settings":` + strings.Repeat("[", 20000): "max depth",
		"GET /queues?serch=q":                                    "did you mean search?",
		"GET /queues?top=1&top=2":                                "comes twice",
		"GET /queues?top=1001":                                   "from 1 to 1000",
		"GET /queues?search=100%":                                "percent-encode",
		"GET /queues/q/messages?from=-1":                         "a sequence number",
		"GET /queues/q/messages?count=251":                       "from 1 to 250",
		"GET /queues/q/messages?max-body=lots":                   "not a size",
		"GET /queues/q/messages?selector=a+%3D":                  "selector",
		"DELETE /connections/first":                              "is a number",
		purge:                                                    "must be a JSON object",
		purge + "null":                                           "must be a JSON object",
		purge + `{"selecter":"a = 1"}`:                           "did you mean selector?",
		purge + `{"sequences":[]}`:                               "sequences is empty",
		purge + `{"sequences":[18446744073709551616]}`:           "a whole number in its range",
		purge + `{"cursor":"?"}`:                                 "cursor",
		send + `{"text":"a","bytes":"YQ=="}`:                     "one body",
		send + `{"text":1}`:                                      `"text cannot be this number`,
		send + `{"bytes":"*"}`:                                   "base64",
		send + `{"value":1}`:                                     "must be a JSON object",
		send + `{"priority":10}`:                                 "from 0 to 9",
		send + `{"ttl":"soon"}`:                                  "ttl: ",
		send + `{"replyTo":"a,b"}`:                               "replyTo: ",
		send + `{"properties":[]}`:                               "properties must be an object",
		send + `{"properties":{"a":{}}}`:                         "must be a string, a number",
		send + `{"properties":{"a":1e999}}`:                      "fits no long or double",
		send + `{"properties":{"AMQ_SCHEDULED_CRON":"*"}}`:       "not supported",
	} {
		c.do(request, 400, want)
	}
	c.do(send+`{"text":"`+strings.Repeat("x", 4096)+`"}`, 413, "--max-message-size")
	c.do(`POST /queues {"name":"`+strings.Repeat("x", 1<<20)+`"}`, 413, "limit of 1048576 bytes")
	c.do("GET /queues/q/message", 404, `"code":"not-found"`, "openapi.json")
	c.do("GET /queues?namespace=other", 404, "no namespace")
	c.do("POST /dev/reset", 404, "--dev")
	c.do(`POST /dev/advance {"by":"1s"}`, 404, "--dev")
	equal(t, c.do("PUT /queues/q {}", 405, `"code":"method-not-allowed"`).header.Get("Allow"), "GET, PATCH, DELETE")
	c.with("Content-Type: application/x-www-form-urlencoded").do(purge+"{}", 415, "curl --json")
	c.do("GET /status", 200, `"queues":1`, `"ready":1`)
}
