package rest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/rs/zerolog"

	"jetbus"
	"jetbus/bridge/web/api"
	"jetbus/bridge/web/rest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// client uses a broker's API, and holds every exchange against the description.
type client struct {
	t      *testing.T
	broker *jetbus.Broker
	log    *logBuffer
	header http.Header
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func start(t *testing.T, configure ...func(*jetbus.Config)) client {
	cfg, log := jetbus.DefaultConfig(), new(logBuffer)
	cfg.Data, cfg.AMQP, cfg.STOMP, cfg.HTTP, cfg.Log = t.TempDir(), "127.0.0.1:0", "", "127.0.0.1:0", zerolog.New(log)
	for _, change := range configure {
		change(&cfg)
	}
	b, err := jetbus.Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() }) // other tests look at how it stops
	return client{t: t, broker: b, log: log, header: http.Header{"Content-Type": {"application/json"}}}
}

// with adds headers, each as a line on the wire.
func (c client) with(lines ...string) client {
	c.header = maps.Clone(c.header)
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		c.header.Set(name, value)
	}
	return c
}

// answer has its body read.
type answer struct {
	status int
	header http.Header
	body   string
}

// fetch takes any path of the HTTP port, and checks nothing.
func (c client) fetch(method, path, body string) answer {
	c.t.Helper()
	response, err := http.DefaultTransport.RoundTrip(c.request(method, path, body))
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (c client) request(method, path, body string) *http.Request {
	r := must(http.NewRequestWithContext(c.t.Context(), method, "http://"+c.broker.HTTPAddr()+path, strings.NewReader(body)))
	r.Header, r.Host = c.header.Clone(), c.header.Get("Host")
	return r
}

func (c client) validate(r *http.Request, a answer) {
	c.t.Helper()
	if a.header.Get("X-Content-Type-Options") != "nosniff" || a.header.Get("Cache-Control") != "no-store" {
		c.t.Errorf("%s %s has the headers %v", r.Method, r.URL, a.header)
	}
	input := rest.InputOf(r)
	if input == nil {
		return
	}
	if a.status < http.StatusBadRequest {
		if err := openapi3filter.ValidateRequest(c.t.Context(), input); err != nil {
			c.t.Errorf("%s %s was taken, against the description: %v", r.Method, r.URL, err)
		}
		if input.Route.Operation.Responses.Status(a.status) == nil {
			c.t.Errorf("%s %s has the status %d, against the description", r.Method, r.URL, a.status)
		}
	}
	output := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: a.status, Header: a.header}
	if err := openapi3filter.ValidateResponse(c.t.Context(), output.SetBodyBytes([]byte(a.body))); err != nil {
		c.t.Errorf("%s %s is answered against the description: %v", r.Method, r.URL, err)
	}
}

// do makes a request such as `POST /queues {"name":"q"}`, and wants the status and some parts of the body.
func (c client) do(request string, status int, parts ...string) answer {
	c.t.Helper()
	words := append(strings.SplitN(request, " ", 3), "")
	a := c.fetch(words[0], api.Prefix+words[1], words[2])
	c.validate(c.request(words[0], api.Prefix+words[1], words[2]), a)
	if a.status != status {
		c.t.Errorf("%.200s: got %d %.500s, want %d", request, a.status, a.body, status)
		return a
	}
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			c.t.Errorf("%.200s: got %.1000s, want %s in it", request, a.body, part)
		}
	}
	return a
}

func get[T any](c client, path string) (body T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.do("GET "+path, http.StatusOK).body), &body); err != nil {
		c.t.Fatal(err)
	}
	return body
}

// names returns those on a page of entities or rules, and "…" if there are more.
func (c client) names(path string) string {
	c.t.Helper()
	var names []string
	page := get[api.Page[struct{ Name string }]](c, path)
	for _, item := range page.Items {
		names = append(names, item.Name)
	}
	if page.More {
		names = append(names, "…")
	}
	return strings.Join(names, " ")
}

func (c client) session() *amqp.Session {
	conn := must(amqp.Dial(c.t.Context(), "amqp://"+c.broker.AMQPAddr(), &amqp.ConnOptions{ContainerID: "app"}))
	c.t.Cleanup(func() { conn.Close() })
	return must(conn.NewSession(c.t.Context(), nil))
}

func (c client) send(address string, messages ...*amqp.Message) {
	c.t.Helper()
	sender := must(c.session().NewSender(c.t.Context(), address, nil))
	var receipts []amqp.SendReceipt
	for _, m := range messages {
		receipts = append(receipts, must(sender.SendWithReceipt(c.t.Context(), m, nil)))
	}
	for _, receipt := range receipts {
		equal(c.t, fmt.Sprintf("%T", must(receipt.Wait(c.t.Context()))), "*encoding.StateAccepted")
	}
}

// hold receives one message, and leaves it locked.
func (c client) hold(address string) *amqp.Message {
	receiver := must(c.session().NewReceiver(c.t.Context(), address, &amqp.ReceiverOptions{Credit: -1}))
	if err := receiver.IssueCredit(1); err != nil {
		c.t.Fatal(err)
	}
	return must(receiver.Receive(c.t.Context(), nil))
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
