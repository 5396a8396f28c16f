package atom_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus/admin"
	"github.com/rs/zerolog"

	"jetbus/bridge/servicebus/atom"
	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
)

const never = "P10675199DT2H48M5.4775807S"

// fixture is the Go SDK's admin client on a real broker.
type fixture struct {
	*admin.Client
	t      *testing.T
	core   *broker.Broker
	server *httptest.Server
}

func start(t *testing.T, configure func(*broker.Config)) *fixture {
	t.Helper()
	f := &fixture{t: t, core: brokertest.New(t, configure)}
	f.server = httptest.NewTLSServer(atom.NewHandler(brokertest.Node(f.core), zerolog.Nop()))
	t.Cleanup(f.server.Close)
	f.Client = must(admin.NewClientFromConnectionString(
		"Endpoint=sb://"+f.server.Listener.Addr().String()+";SharedAccessKeyName=any;SharedAccessKey=any",
		&admin.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: f.server.Client(), Retry: policy.RetryOptions{MaxRetries: -1}}}))(t)
	return f
}

// must ends the test at an error: must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// equal shows a difference as JSON, since the SDK's types are full of pointers.
func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\ngot  %s\nwant %s", must(json.Marshal(got))(t), must(json.Marshal(want))(t))
	}
}

// refused checks the status and the words of the SDK's error.
func refused(t *testing.T, err error, status int, words string) {
	t.Helper()
	if e, ok := errors.AsType[*azcore.ResponseError](err); !ok || e.StatusCode != status || !strings.Contains(e.Error(), words) {
		t.Errorf("got %v\nwant %d with %q", err, status, words)
	}
}

func (f *fixture) call(r broker.Request) *broker.Answer {
	f.t.Helper()
	return must(f.core.Call(f.t.Context(), broker.Client{}, r))(f.t)
}

// declare makes an entity as the broker's configuration would.
func (f *fixture) declare(address string, settings jms.Settings) {
	f.t.Helper()
	f.call(broker.Declare{Entities: []jms.Declaration{{Address: brokertest.Address(address), Settings: settings}}})
}

func (f *fixture) settings(address string) jms.Settings {
	f.t.Helper()
	return f.call(broker.Describe{Address: brokertest.Address(address)}).Entities[0].Settings
}

func (f *fixture) subscribe(topic, subscription string) {
	f.t.Helper()
	must(f.CreateTopic(f.t.Context(), topic, nil))(f.t)
	must(f.CreateSubscription(f.t.Context(), topic, subscription, nil))(f.t)
}

// do makes a request without the SDK. headers are names and values in turn.
func (f *fixture) do(method, path, body string, headers ...string) (status int, answer string) {
	f.t.Helper()
	request := must(http.NewRequestWithContext(f.t.Context(), method, f.server.URL+path, strings.NewReader(body)))(f.t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := f.server.Client().Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	for name := range response.Header {
		if strings.HasPrefix(name, "Access-Control-") {
			f.t.Errorf("%s %s answers with %s", method, path, name)
		}
	}
	return response.StatusCode, string(must(io.ReadAll(response.Body))(f.t))
}

// entry returns the body of a PUT.
func entry(description, elements string) string {
	return `<entry xmlns="http://www.w3.org/2005/Atom"><content type="application/xml"><` + description +
		` xmlns:i="http://www.w3.org/2001/XMLSchema-instance">` + elements + `</` + description + `></content></entry>`
}
