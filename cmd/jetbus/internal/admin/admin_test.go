package admin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"jetbus/cmd/jetbus/internal/exit"
)

func TestWhatIsNoBrokerIsUnreachable(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for says, handler := range map[string]http.HandlerFunc{
		"redirects to " + elsewhere.URL: http.RedirectHandler(elsewhere.URL+"/?secret", http.StatusTemporaryRedirect).ServeHTTP,
		"does not answer as jetbus":     http.NotFound,
		"invalid character '<'":         func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
		"is not serving now":            func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"may or may not have been made": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(handler)
		c, err := New(Options{URL: strings.Replace(server.URL, "//", "//ann:secret@", 1)})
		if err != nil {
			t.Fatal(err)
		}
		err = c.Do(t.Context(), http.MethodPost, "/queues", nil, &struct{}{})
		if exit.CodeOf(err) != exit.Unreachable || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, says)
		}
		server.Close()
	}
}

func TestThisMachineIsNeverReachedByProxy(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.invalid")
	t.Setenv("NO_PROXY", "none.invalid")
	for host, direct := range map[string]bool{
		"127.0.0.2": true, "[::1]": true, "0.0.0.0": true, "LocalHost.": true, "a.localhost": true, "notlocalhost": false,
	} {
		if via, err := proxy(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+host+"/", nil)); err != nil || (via == nil) != direct {
			t.Errorf("%s goes by %v, %v", host, via, err)
		}
	}
}

func TestABadURLIsNotEchoed(t *testing.T) {
	for _, url := range []string{"secret:secret@a", "amqp://ann:secret@a", "http://ann:1/secret@a", "http://secret:1#@a", "http://ann:secret%@a", "a:5300"} {
		if _, err := New(Options{URL: url}); exit.CodeOf(err) != exit.Usage || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
