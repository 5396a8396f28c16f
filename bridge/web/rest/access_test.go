package rest_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"jetbus"
	"jetbus/bridge/web/rest"
	"jetbus/internal/natstest"
)

// key is every user's. It can stand for a password, and is quick to check.
const key = "the-key-of-this-test-which-is-long-enough"

func withUsers(t *testing.T) func(*jetbus.Config) {
	file := filepath.Join(t.TempDir(), "users.yaml")
	users := `users:
  admin: {primary-key: KEY, namespaces: {"*": {manage: [">"]}}}
  watcher: {primary-key: KEY, monitor: true}
  stranger: {primary-key: KEY, manage: [elsewhere]}
`
	if err := os.WriteFile(file, []byte(strings.ReplaceAll(users, "KEY", key)), 0o600); err != nil {
		t.Fatal(err)
	}
	return func(cfg *jetbus.Config) { cfg.Users = file }
}

func (c client) as(user, password string) client {
	return c.with("Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
}

func TestEveryRouteNeedsALoginAndARight(t *testing.T) {
	t.Parallel()
	c := start(t, withUsers(t), func(cfg *jetbus.Config) { cfg.Dev, cfg.Data, cfg.Pprof = true, "", true })
	c.as("admin", key).do(`POST /definitions {"queues":{"q":{}},"topics":{"t":{"subscriptions":{"s":{}}}}}`, 200)
	names := strings.NewReplacer("{queue}", "q", "{topic}", "t", "{subscription}", "s", "{rule}", "r", "{id}", "1")
	for path, item := range rest.Described().Paths.Map() {
		for method, operation := range item.Operations() {
			body := "{}"
			if strings.HasPrefix(operation.OperationID, "create") {
				body = `{"name":"new"}`
			}
			request := method + " " + names.Replace(path) + " " + body
			c.do(request, 401, `"code":"unauthorized"`)
			switch stranger := c.as("stranger", key); operation.OperationID {
			case "getDescription", "listSettings", "getStatus":
				stranger.do(request, 200)
			case "listQueues", "listTopics", "listAllSubscriptions", "listConsumers":
				stranger.do(request, 200, `"items":[]`)
			default:
				stranger.do(request, 403, `"code":"forbidden"`)
			}
		}
	}
	for path, statuses := range map[string][4]int{"/metrics": {401, 403, 200, 200}, "/debug/pprof/goroutine": {401, 403, 403, 200}} {
		for i, who := range []client{c, c.as("stranger", key), c.as("watcher", key), c.as("admin", key)} {
			equal(t, who.fetch("GET", path, "").status, statuses[i])
		}
	}
	equal(t, c.as("admin", key).fetch("GET", "/debug/pprof/cmdline", "").status, 404)
	for _, path := range []string{"/", "/healthz", "/readyz"} {
		equal(t, c.fetch("GET", path, "").status, 200)
	}

	challenge := func(c client) string { return c.do("GET /status", 401).header.Get("WWW-Authenticate") }
	equal(t, challenge(c.as("admin", "a wrong password")), `Basic realm="jetbus", charset="UTF-8"`)
	for _, browser := range []string{"Sec-Fetch-Site: same-origin", "Accept-Language: en", "X-Requested-With: jetbus-console"} {
		equal(t, challenge(c.with(browser)), `SharedAccessSignature realm="jetbus"`)
	}
	equal(t, strings.Contains(c.log.String(), key) || strings.Contains(c.log.String(), "a wrong password"), false)
}

func TestAChangeIsLoggedWithWhoMadeIt(t *testing.T) {
	t.Parallel()
	c := start(t).as("ann\n", "her password")
	for request, logged := range map[string]bool{
		`POST /queues {"name":"q"}`:                        true,
		`POST /definitions {"topics":{"t":{}}}`:            true,
		`POST /definitions?dry-run=1 {"queues":{"no":{}}}`: false,
		`POST /queues {"name":"a,b"}`:                      false,
		`GET /queues {}`:                                   false,
	} {
		before, words := c.log.String(), strings.SplitN(request, " ", 3)
		c.fetch(words[0], "/api/v1"+words[1], words[2])
		equal(t, strings.Contains(strings.TrimPrefix(c.log.String(), before), `"user":"ann\n","remote":"127.0.0.1:`), logged)
	}
	c.do(`POST /queues/q/messages {"text":"a private matter"}`, 204)
	c.do(`POST /queues/q/messages/purge {}`, 200)
	equal(t, strings.Contains(c.log.String(), `"method":"POST","path":"/api/v1/queues/q/messages/purge","count":1,`), true)
	equal(t, strings.Contains(c.log.String(), "private") || strings.Contains(c.log.String(), "her password"), false)
}

func TestAPageOfAnotherOriginChangesAndReadsNothing(t *testing.T) {
	t.Parallel()
	c := start(t, func(cfg *jetbus.Config) {
		cfg.Dev, cfg.Data, cfg.Pprof, cfg.AllowOrigins = true, "", true, []string{"http://app.example"}
	})
	c.do(`POST /queues {"name":"q"}`, 201)
	const elsewhere, rebound = "Origin: http://page.example", "Host: page.example"
	for _, page := range []client{
		c.with(elsewhere, "Content-Type: application/x-www-form-urlencoded"),
		c.with(elsewhere, "Content-Type: text/plain"),
		c.with("Origin: null"),
		c.with("Origin: http://app.example"),
		c.with("Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: no-cors"),
		c.with(rebound, "Accept-Language: en"),
		c.with(rebound, elsewhere),
	} {
		for _, request := range []string{"POST /dev/reset", `POST /queues {"name":"theirs"}`, "GET /backup", "OPTIONS /queues/q"} {
			equal(t, page.do(request, 403, "web page").header.Get("Access-Control-Allow-Origin"), "")
		}
		for _, path := range []string{"/metrics", "/debug/pprof/heap", "/q?api-version=2021-05"} {
			equal(t, page.fetch("GET", path, "").status, 403)
		}
	}
	// A browser that sent neither Origin nor Sec-Fetch-Site could still not post JSON.
	c.with("Content-Type: text/plain").do(`POST /queues {"name":"theirs"}`, 415)
	equal(t, c.with("Origin: http://"+c.broker.HTTPAddr(), "Sec-Fetch-Site: same-origin").names("/queues"), "q")
}

func TestANodeRelaysToTheOwnerWithTheCallersIdentity(t *testing.T) {
	t.Parallel()
	url, users := natstest.Start(t, "").ClientURL(), withUsers(t)
	node := func(name string) client {
		return start(t, users, func(cfg *jetbus.Config) { cfg.NATS.URL, cfg.Cluster.Node = url, name }).as("admin", key)
	}
	owner, c := node("first"), node("second")
	c.do("GET /status", 200, `"node":"first"`, `"user":"admin"`)
	c.do(`POST /queues {"name":"a/.."}`, 201)
	equal(t, strings.Contains(owner.log.String(), `"user":"admin","remote":"127.0.0.1:`), true)
	c.as("watcher", key).do("GET /queues/a%2F..", 200)
	c.as("watcher", key).do("DELETE /queues/a%2F..", 403)
	c.with("Expect: 100-continue").do(`POST /queues/a%2F../messages {"text":"`+strings.Repeat("x", 2<<20)+`"}`, 204)

	backup := c.do("GET /backup", 200).body
	c.do("DELETE /queues/a%2F..", 204)
	c.with("Content-Type: application/octet-stream").do("POST /restore?replace=true "+backup, 200, `"messages":1`)
	c.do("GET /queues/a%2F../messages?max-body=3", 200, `"text":"xxx"`)

	equal(t, c.fetch("GET", "/readyz", "").body, "ok\n")
	equal(t, c.as("watcher", key).fetch("GET", "/metrics", "").status, 200)
	equal(t, owner.broker.Close(), nil)
	c.do("GET /status", 200, `"node":"second"`)
}
