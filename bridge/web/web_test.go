package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func saying(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func site(serving bool) *Site {
	return &Site{
		Serving: func() bool { return serving },
		Health:  func() (bool, []string) { return serving, nil },
		Admin:   saying("admin"),
		REST:    saying("rest"),
		Metrics: saying("metrics"),
		Ready:   func(context.Context) error { return nil },
	}
}

// answer returns the status and the body. Each header is a line as on the wire.
func answer(h http.Handler, url string, headers ...string) string {
	r, response := httptest.NewRequest(http.MethodGet, url, nil), httptest.NewRecorder()
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Add(name, value)
	}
	h.ServeHTTP(response, r)
	return fmt.Sprint(response.Code, " ", response.Body)
}

func TestRoutes(t *testing.T) {
	for _, test := range []struct {
		routes     http.Handler
		path, want string
	}{
		{site(true).All(), "/healthz", "200 ok"},
		{site(false).All(), "/healthz", "503"},
		{site(true).All(), "/health", `200 {"status":"healthy"}`},
		{site(false).All(), "/health", `503 {"status":"unhealthy"}`},
		{site(true).All(), "/health?api-version=2021-05", "200 admin"},
		{site(true).All(), "/t//Subscriptions/?api-version=2024-05&?", "200 admin"},
		{site(false).All(), "/q?api-version=2021-05", "503"},
		{site(true).All(), "/q", "404"},
		{site(true).All(), "/readyz", "200 ok"},
		{site(false).All(), "/readyz", "503 not serving"},
		{site(false).All(), "/", "200 <!"},
		{site(true).All(), "/api/v1/topics/t/subscriptions/..", "200 rest"},
		{site(true).All(), "/api/v1?api-version=2021-05", "200 admin"},
		{site(true).All(), "/api/v10", "404"},
		{site(false).All(), "/api/v1/status", `503 {"code":"unavailable"`},
		{site(false).All(), "/metrics", "200 metrics"},
		{site(true).All(), "/debug/pprof/", "404"},
		{site(true).ServiceBus(), "/api/v1/status", "200 admin"},
		{site(true).All(), "/$servicebus/websocket", "426"},
		{site(true).All(), "/ws", "426 This address is for STOMP"},
		{site(true).All(), "/ws?api-version=2021-05", "200 admin"},
		{site(false).All(), "/ws", "503"},
		{site(true).WebSTOMP(), "/healthz", "426 This address is for STOMP"},
		{site(true).ServiceBus(), "/ws", "200 admin"},
		{site(true).ServiceBus(), "/health", "200 admin"},
		{site(true).ServiceBus(), "/%24servicebus/websocket/", "426"},
		{site(false).ServiceBus(), "/$servicebus/websocket", "503"},
	} {
		if got := answer(test.routes, test.path); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.path, got, test.want)
		}
	}
}

// dial returns the client's end of a WebSocket that serve has the other end of.
func dial(t *testing.T, subprotocol string, serve func(context.Context, net.Conn)) *websocket.Conn {
	s := site(true)
	s.AMQP = serve
	server := httptest.NewServer(s.All())
	t.Cleanup(server.Close)
	ws, _, err := websocket.Dial(t.Context(), server.URL+"/$servicebus/websocket", //nolint:bodyclose // the library closes it
		&websocket.DialOptions{Subprotocols: []string{subprotocol}})
	if err != nil || ws.Subprotocol() != subprotocol {
		t.Fatalf("no WebSocket for %s: %v", subprotocol, err)
	}
	t.Cleanup(func() { _ = ws.CloseNow() })
	return ws
}

func TestAWebSocketCanSayWhyItTimedOut(t *testing.T) {
	for _, subprotocol := range []string{"AMQPWSB10", "amqp"} {
		ws := dial(t, subprotocol, func(_ context.Context, conn net.Conn) {
			_ = conn.SetReadDeadline(time.Now().Add(time.Millisecond))
			_, err := conn.Read(make([]byte, 1))
			fmt.Fprint(conn, errors.Is(err, os.ErrDeadlineExceeded))
		})
		// ReadAll fails unless a close frame ends the stream.
		if got, err := io.ReadAll(websocket.NetConn(t.Context(), ws, websocket.MessageBinary)); string(got) != "true" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
