package jetbus_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"
	"github.com/rs/zerolog"

	"jetbus"
)

const connectFrame = "CONNECT\naccept-version:1.2\n\n\x00"

// stompURLs has each way that the broker takes a STOMP client.
func stompURLs(b *jetbus.Broker) []string {
	plain, secure, web := b.STOMPAddr(), b.STOMPSAddr(), b.HTTPAddr()+"/ws"
	return []string{
		"stomp://" + plain, "stomps://" + plain, "stomps://" + secure,
		"ws://" + plain, "wss://" + plain + "/any/path", "wss://" + secure + "/stomp", "ws://" + web, "wss://" + web,
	}
}

func openWebSocket(t *testing.T, url string, options *websocket.DialOptions) *websocket.Conn {
	ws, _, err := websocket.Dial(t.Context(), url, options) //nolint:bodyclose // the library closes it
	check(t, err)
	t.Cleanup(func() { _ = ws.CloseNow() })
	ws.SetReadLimit(-1)
	return ws
}

// messageStream is a client's WebSocket as a stream, which only a normal close ends with io.EOF.
type messageStream struct {
	*websocket.Conn
	unread bytes.Reader
}

func (s *messageStream) Read(p []byte) (int, error) {
	if s.unread.Len() == 0 {
		_, message, err := s.Conn.Read(context.Background())
		if websocket.CloseStatus(err) == websocket.StatusNormalClosure {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
		s.unread.Reset(message)
	}
	return s.unread.Read(p)
}

func (s *messageStream) Write(p []byte) (int, error) {
	return len(p), s.Conn.Write(context.Background(), websocket.MessageBinary, p)
}

func (s *messageStream) Close() error { return s.CloseNow() }

// dialSTOMP returns a connection that is cut after a minute, so that a hang fails.
func dialSTOMP(t *testing.T, url string, trust *tls.Config) (conn io.ReadWriteCloser) {
	switch scheme, address, _ := strings.Cut(url, "://"); scheme {
	case "stomp":
		conn = must(net.Dial("tcp", address))
	case "stomps":
		conn = must(tls.Dial("tcp", address, trust))
	default:
		conn = &messageStream{Conn: openWebSocket(t, url, &websocket.DialOptions{HTTPClient: httpClient(t, trust)})}
	}
	cut := time.AfterFunc(time.Minute, func() { conn.Close() })
	t.Cleanup(func() { cut.Stop(); conn.Close() })
	return conn
}

// lastFrame reads to the end of the stream, which must be a proper one.
func lastFrame(t *testing.T, conn io.Reader) (last *frame.Frame) {
	t.Helper()
	for frames := frame.NewReader(conn); ; {
		f, err := frames.Read()
		if last = cmp.Or(f, last); errors.Is(err, io.EOF) && last != nil {
			return last
		}
		check(t, err)
	}
}

func endsWith(t *testing.T, conn io.Reader, command, header, text string) {
	t.Helper()
	if f := lastFrame(t, conn); f.Command != command || !strings.Contains(f.Header.Get(header), text) {
		t.Errorf("the last frame is %s %v, want %s with %q", f.Command, f.Header, command, text)
	}
}

func TestEachWayInCarriesSTOMPMessagesUpToTheLimit(t *testing.T) {
	directAndRelayed(t, carrySTOMPMessagesUpToTheLimit)
}

func carrySTOMPMessagesUpToTheLimit(t *testing.T, start starter) {
	cfg, trust := secureConfig(t)
	cfg.MaxMessageSize = 2 << 20
	large := make([]byte, cfg.MaxMessageSize-1024) // the headers count too
	must(rand.NewChaCha8([32]byte{}).Read(large))
	for _, url := range stompURLs(start(t, cfg)) {
		conn := must(stomp.Connect(dialSTOMP(t, url, trust)))
		subscription := must(conn.Subscribe("/queue/q", stomp.AckClientIndividual))
		for _, body := range [][]byte{[]byte(url), large} {
			check(t, conn.Send("/queue/q", "", body, stomp.SendOpt.Receipt))
			m := must(subscription.Read())
			if !bytes.Equal(m.Body, body) {
				t.Errorf("%s: %d bytes came back changed", url, len(body))
			}
			check(t, conn.Ack(m))
		}
		check(t, conn.Disconnect())
	}
}

func TestTheLastSTOMPFrameArrivesAndAProperCloseFollows(t *testing.T) {
	directAndRelayed(t, hearTheLastSTOMPFrame)
}

func hearTheLastSTOMPFrame(t *testing.T, start starter) {
	cfg, trust := secureConfig(t)
	b := start(t, cfg)
	unread := strings.Repeat("x", 1<<20)
	for _, test := range []struct{ says, command, header, text string }{
		{"\r\n\n\r\n\n" + connectFrame + "DISCONNECT\nreceipt:bye\n\n\x00", frame.RECEIPT, frame.ReceiptId, "bye"},
		{"SEND\n\n\x00" + unread, frame.ERROR, frame.Message, "must be CONNECT"},
		{connectFrame + "SEND\ndestination:q\ncontent-length:99999999999\n\n" + unread, frame.ERROR, frame.Message, "limit"},
		{"CONNECT\naccept-version:1.2\nheart-beat:1,1\n\n\x00", frame.ERROR, frame.Message, "was silent"},
	} {
		conns := map[string]io.Reader{}
		for _, url := range stompURLs(b) {
			conn := dialSTOMP(t, url, trust)
			must(io.WriteString(conn, test.says))
			conns[url] = conn
		}
		for url, conn := range conns {
			t.Run(url, func(t *testing.T) { endsWith(t, conn, test.command, test.header, test.text) })
		}
	}
}

func TestAStopTellsEachSTOMPClientWhy(t *testing.T) {
	cfg, trust := secureConfig(t)
	b := start(t, cfg)
	conns := map[string]io.Reader{}
	for _, url := range stompURLs(b) {
		conn := dialSTOMP(t, url, trust)
		dialSTOMP(t, url, trust) // one that never logs in does not hold up the stop
		must(io.WriteString(conn, connectFrame))
		must(frame.NewReader(conn).Read())
		conns[url] = conn
	}
	check(t, b.Close())
	for url, conn := range conns {
		t.Run(url, func(t *testing.T) { endsWith(t, conn, frame.ERROR, frame.Message, "shutting down") })
	}
}

func TestAWebSocketIsReadAsAStreamAndWrittenAFrameAtATime(t *testing.T) {
	directAndRelayed(t, readAFrameAtATime)
}

func readAFrameAtATime(t *testing.T, start starter) {
	ws := openWebSocket(t, "ws://"+start(t, testConfig(t)).HTTPAddr()+"/ws", nil)
	long := strings.Repeat("é", 100_000)
	for i, message := range []string{
		"CO", "", "NNECT\naccept-version:1.2\nheart-beat:0,1\n", "\n\x00SUBSCRIBE\nid:0\ndestination:q\n\n\x00\nSEND\ndestination:q\n\n\xff\x00" +
			"SEND\ndestination:q\n\n" + long + "\x00SEND\ndestination:q\n\n", "short", "\x00",
	} {
		check(t, ws.Write(t.Context(), []websocket.MessageType{websocket.MessageText, websocket.MessageBinary}[i%2], []byte(message)))
	}
	type message struct {
		kind          websocket.MessageType
		command, body string
	}
	want := []message{
		{websocket.MessageText, frame.CONNECTED, ""}, {websocket.MessageBinary, frame.MESSAGE, "\xff"},
		{websocket.MessageText, frame.MESSAGE, long}, {websocket.MessageText, frame.MESSAGE, "short"},
	}
	for beat := false; len(want) > 0 || !beat; {
		kind, data, err := ws.Read(t.Context())
		check(t, err)
		if string(data) == "\n" && kind == websocket.MessageText {
			beat = true
			continue
		}
		f := must(frame.NewReader(bytes.NewReader(data)).Read())
		if len(want) == 0 || bytes.Count(data, []byte{0}) != 1 || (message{kind, f.Command, string(f.Body)}) != want[0] {
			t.Fatalf("with %d to come, got %v %.200q", len(want), kind, data)
		}
		want = want[1:]
	}
}

func TestTheBestSTOMPSubprotocolIsChosen(t *testing.T) {
	b := start(t, testConfig(t))
	for offers := []string{"stomp", "v10.stomp", "v11.stomp", "v12.stomp"}; len(offers) > 0; offers = offers[:len(offers)-1] {
		ws := openWebSocket(t, "ws://"+b.STOMPAddr(), &websocket.DialOptions{Subprotocols: offers})
		if got := ws.Subprotocol(); got != offers[len(offers)-1] {
			t.Errorf("of %v, got %q", offers, got)
		}
		_ = ws.CloseNow()
	}
}

func TestSTOMPWebSocketsHoldNoHTTPSeats(t *testing.T) {
	b := start(t, testConfig(t))
	for _, url := range slices.Repeat([]string{"ws://" + b.STOMPAddr(), "ws://" + b.HTTPAddr() + "/ws"}, 70) {
		conn := dialSTOMP(t, url, nil)
		must(io.WriteString(conn, connectFrame))
		if f := must(frame.NewReader(conn).Read()); f.Command != frame.CONNECTED {
			t.Fatalf("%s: got %s", url, f.Body)
		}
	}
}

func TestASTOMPPortRefusesInItsOwnTermsAndLogsWhatToDo(t *testing.T) {
	secure, trust := secureConfig(t)
	secure.AllowOrigins = []string{"https://app.example"}
	page := func(url, origin string) error {
		conn, err := dialWebSocket(t.Context(), url, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
		if err == nil {
			conn.Close()
		}
		return err
	}
	for _, test := range []struct {
		cfg         jetbus.Config
		try         func(*jetbus.Broker) error
		hears, logs string
	}{
		{secure, func(b *jetbus.Broker) error {
			conn := dialSTOMP(t, "stomp://"+b.STOMPSAddr(), nil)
			defer conn.Close()
			_, err := stomp.Connect(conn)
			return err
		}, "this port requires TLS", "TLS or SSL option"},
		{secure, func(b *jetbus.Broker) error { return page("ws://"+b.STOMPSAddr(), "https://app.example") }, "400", "wss://"},
		{testConfig(t), func(b *jetbus.Broker) error {
			_, err := tls.Dial("tcp", b.STOMPAddr(), trust)
			return err
		}, "handshake failure", "jetbus cert"},
		{testConfig(t), func(b *jetbus.Broker) error { return page("ws://"+b.STOMPAddr(), "https://app.example") }, "403", "--allow-origin"},
		{secure, func(b *jetbus.Broker) error {
			check(t, page("ws://"+b.HTTPAddr()+"/ws", "https://app.example"))
			return page("ws://"+b.HTTPAddr()+"/ws", "https://other.example")
		}, "403", "https://other.example"},
	} {
		log := make(logLines, 100)
		test.cfg.Log = zerolog.New(log).Level(zerolog.WarnLevel)
		b := start(t, test.cfg)
		if err := test.try(b); !strings.Contains(fmt.Sprint(err), test.hears) {
			t.Fatalf("the client heard %v, want %q", err, test.hears)
		}
		if entry := <-log; !strings.Contains(entry, test.logs) || strings.Contains(entry, "Service Bus") || strings.Contains(entry, "amqps") {
			t.Errorf("logged %s, want %q", entry, test.logs)
		}
		check(t, b.Close())
	}
}

func TestTheSTOMPServerNameCanBeSet(t *testing.T) {
	cfg := testConfig(t)
	cfg.STOMPServerName = "RabbitMQ/4.1"
	if got := must(stomp.Connect(dialSTOMP(t, "stomp://"+start(t, cfg).STOMPAddr(), nil))).Server(); got != cfg.STOMPServerName {
		t.Errorf("the server is %q", got)
	}
	for _, cfg.STOMPServerName = range []string{"", "a\nversion:1.0", "a\x00", "\xff", strings.Repeat("a", 257)} {
		refused(t, cfg, "--stomp-server-name must be one line")
	}
}
