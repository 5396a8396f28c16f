package jetbus_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/coder/websocket"

	"jetbus"
)

func httpClient(t *testing.T, trust *tls.Config) *http.Client {
	transport := &http.Transport{TLSClientConfig: trust}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func dialWebSocket(ctx context.Context, url string, options *websocket.DialOptions) (net.Conn, error) {
	options.Subprotocols = []string{"amqp"}
	ws, _, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	return clientSocket{websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws}, nil
}

// clientSocket ends a pending read with net.ErrClosed, which is the one error that go-amqp expects of it.
type clientSocket struct {
	net.Conn
	ws *websocket.Conn
}

func (s clientSocket) Close() error {
	_ = s.ws.CloseNow() // the broker may have been first
	return nil
}

const webSocketPath = "/$servicebus/websocket"

// overEachWay opens an AMQP connection in each way that the broker takes one, by its URL.
func overEachWay(t *testing.T, b *jetbus.Broker, trust *tls.Config) map[string]*amqp.Conn {
	conns := map[string]*amqp.Conn{}
	for _, url := range []string{"amqp://" + b.AMQPAddr(), "amqps://" + b.AMQPAddr(), "amqps://" + b.AMQPSAddr()} {
		conns[url] = must(amqp.Dial(t.Context(), url, &amqp.ConnOptions{TLSConfig: trust.Clone(), SASLType: amqp.SASLTypeAnonymous()}))
	}
	for _, url := range []string{"ws://" + b.AMQPAddr(), "wss://" + b.AMQPAddr(), "wss://" + b.AMQPSAddr(), "ws://" + b.HTTPAddr(), "wss://" + b.HTTPAddr()} {
		socket := must(dialWebSocket(t.Context(), url+webSocketPath, &websocket.DialOptions{HTTPClient: httpClient(t, trust)}))
		conns[url] = must(amqp.NewConn(t.Context(), socket, nil))
	}
	return conns
}

func TestEachWayInCarriesSmallAndLargeMessages(t *testing.T) {
	cfg, trust := secureConfig(t)
	large := make([]byte, 1<<20)
	must(rand.NewChaCha8([32]byte{}).Read(large))
	for url, conn := range overEachWay(t, start(t, cfg), trust) {
		s := must(conn.NewSession(t.Context(), nil))
		sender, receiver := must(s.NewSender(t.Context(), "q", nil)), must(s.NewReceiver(t.Context(), "q", nil))
		for _, body := range [][]byte{[]byte(url), large} {
			check(t, sender.Send(t.Context(), amqp.NewMessage(body), nil))
			m := receive(t, receiver)
			if !bytes.Equal(m.GetData(), body) {
				t.Errorf("%s: %d bytes came back changed", url, len(body))
			}
			check(t, receiver.AcceptMessage(t.Context(), m))
		}
		check(t, receiver.Close(t.Context()))
		check(t, conn.Close())
	}
}

func TestAStopTellsEachClientWhy(t *testing.T) {
	cfg, trust := secureConfig(t)
	b := start(t, cfg)
	conns := overEachWay(t, b, trust)
	check(t, b.Close())
	for url, conn := range conns {
		<-conn.Done()
		if err, ok := errors.AsType[*amqp.ConnError](conn.Err()); !ok || err.RemoteErr == nil || err.RemoteErr.Condition != amqp.ErrCondConnectionForced {
			t.Errorf("%s ended with %v", url, conn.Err())
		}
	}
}

func TestWebSocketsAndIdleConnectionsDoNotCrowdOutHTTP(t *testing.T) {
	b := start(t, testConfig(t))
	for range 100 {
		conn := must(amqp.NewConn(t.Context(), must(dialWebSocket(t.Context(), "ws://"+b.HTTPAddr()+webSocketPath, &websocket.DialOptions{})), nil))
		defer conn.Close()
		response, err := httpClient(t, nil).Head("http://" + b.HTTPAddr() + "/health")
		check(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Fatal(response.Status)
		}
	}
}

func TestOnlyAnAllowedPageMayOpenAWebSocket(t *testing.T) {
	cfg := testConfig(t)
	cfg.AllowOrigins = []string{"https://app.example"}
	b := start(t, cfg)
	for origin, allowed := range map[string]bool{"https://app.example": true, "https://other.example": false} {
		conn, err := dialWebSocket(t.Context(), "ws://"+b.AMQPAddr()+webSocketPath, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
		if (err == nil) != allowed {
			t.Errorf("%s: %v", origin, err)
		} else if allowed {
			conn.Close()
		}
	}
	for _, origin := range []string{"app.example", "https://app.example/", "https://*.example", ""} {
		cfg.AllowOrigins = []string{origin}
		refused(t, cfg, "--allow-origin")
	}
}
