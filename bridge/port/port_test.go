package port

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type logLines chan string

func (l logLines) Write(entry []byte) (int, error) {
	l <- string(entry)
	return len(entry), nil
}

// fixture is a port that echoes in place of a bridge.
type fixture struct {
	*testing.T
	address string
	trust   *tls.Config
	log     logLines
	// stop returns once every connection has ended.
	stop func()
}

func serve(t *testing.T, change func(*Port)) *fixture {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	l := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	f := &fixture{T: t, address: l.Addr().String(), log: make(logLines, 100)}
	f.trust = certified.Client().Transport.(*http.Transport).TLSClientConfig
	f.trust.ServerName = "127.0.0.1"
	p := &Port{
		TLS: certified.TLS, Clients: AMQPClients, Seats: make(Seats, 4), Log: zerolog.New(f.log).Level(zerolog.WarnLevel),
		Bridge: func(_ context.Context, conn net.Conn) { _, _ = io.Copy(struct{ io.Writer }{conn}, conn) },
		HTTP:   http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Method, " ", r.TLS != nil) }),
	}
	change(p)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := l.AcceptTCP(); err == nil; conn, err = l.AcceptTCP() {
			serving.Go(func() { p.Serve(ctx, conn) })
		}
	})
	f.stop = func() { l.Close(); cancel(); serving.Wait() }
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) dial(secure bool) net.Conn {
	conn := must(net.DialTimeout("tcp", f.address, time.Minute))
	f.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(seatTimeout / 2))
	if secure {
		return tls.Client(conn, f.trust)
	}
	return conn
}

// exchange says text a byte at a time, and returns all that comes back.
func exchange(conn net.Conn, text string) string {
	for i := range len(text) {
		must(io.WriteString(conn, text[i:i+1]))
	}
	_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	return string(must(io.ReadAll(conn)))
}

func get(conn net.Conn) *http.Response {
	must(io.WriteString(conn, "GET / HTTP/1.1\r\nHost: h\r\n\r\n"))
	return must(http.ReadResponse(bufio.NewReader(conn), nil))
}

func TestEachProtocolGetsAllOfItsBytes(t *testing.T) {
	f := serve(t, func(*Port) {})
	for _, secure := range []bool{false, true} {
		for _, text := range []string{"AMQP\x03\x01\x00\x00", "CONNECT\n", "\r\n\nSTOMP\n", "\x00\x00\x01c\x01ActiveMQ"} {
			if got := exchange(f.dial(secure), text); got != text {
				t.Errorf("TLS %v: the bridge got %q of %q", secure, got, text)
			}
		}
		for _, method := range []string{"GET", "PUT", "POST", "DELETE", "PATCH", "OPTIONS"} {
			if got := exchange(f.dial(secure), method+" / HTTP/1.0\r\n\r\n"); !strings.HasSuffix(got, fmt.Sprint(method, " ", secure)) {
				t.Errorf("TLS %v: %s got %q", secure, method, got)
			}
		}
	}
}

func TestAPlainConnectionKeepsWritev(t *testing.T) {
	f := serve(t, func(p *Port) {
		p.Bridge = func(_ context.Context, conn net.Conn) {
			counted := &countingConn{plainConn: conn.(*plainConn)}
			buffers := net.Buffers{[]byte("a"), []byte("b")}
			must(buffers.WriteTo(counted))
			fmt.Fprint(conn, counted.writes)
			_, _ = io.Copy(io.Discard, conn)
		}
	})
	if got := exchange(f.dial(false), "AMQP"); got != "ab0" {
		t.Errorf("got %q, want both pieces and no call of Write", got)
	}
}

type countingConn struct {
	*plainConn
	writes int
}

func (c *countingConn) Write(p []byte) (int, error) {
	c.writes++
	return c.plainConn.Write(p)
}

func TestARefusedClientHearsSoAndTheLogSaysWhatToDo(t *testing.T) {
	logs := func(f *fixture, want string) {
		t.Helper()
		if entry := <-f.log; !strings.Contains(entry, want) {
			t.Errorf("logged %s, want %q", entry, want)
		}
	}
	handshakeFails := func(f *fixture, want string) {
		t.Helper()
		conn := f.dial(true).(*tls.Conn)
		if err := conn.Handshake(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the handshake ended with %v, want %q", err, want)
		}
		conn.Close()
	}
	f := serve(t, func(p *Port) { p.TLS = nil })
	handshakeFails(f, "handshake failure")
	logs(f, "jetbus cert")

	f = serve(t, func(p *Port) { p.TLSOnly = true })
	for text, want := range map[string]string{"AMQP\x03\x01\x00\x00": "AMQP\x02\x01\x00\x00", "GET / HTTP/1.0\r\n\r\n": badRequest} {
		if got := exchange(f.dial(false), text); got != want {
			t.Errorf("%q got %q", text, got)
		}
		logs(f, "UseDevelopmentEmulator")
	}
	f.trust.ServerName = "another.invalid"
	handshakeFails(f, "certificate")
	logs(f, "must trust")
}

func TestAProbeIsNotWorthAWarning(t *testing.T) {
	f := serve(t, func(*Port) {})
	exchange(f.dial(false), "")
	exchange(f.dial(false), "AM")
	if f.stop(); len(f.log) > 0 {
		t.Error(<-f.log)
	}
}

func TestIdleConnectionsLeaveHalfOfTheSeats(t *testing.T) {
	f := serve(t, func(*Port) {})
	for i := range 20 {
		f.dial(false) // one that says nothing has no seat
		response := get(f.dial(false))
		if response.Body.Close(); response.Close != (i >= 2) {
			t.Errorf("connection %d of 4 seats is told to close: %v", i, response.Close)
		}
	}
}

func TestAHijackedConnectionGivesUpItsSeatAndIsAwaited(t *testing.T) {
	const count = 10
	ended := make(chan struct{}, count)
	f := serve(t, func(p *Port) {
		p.HTTP = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusSwitchingProtocols)
			_, _, _ = http.NewResponseController(w).Hijack()
			<-r.Context().Done()
			ended <- struct{}{}
		})
	})
	for range count {
		get(f.dial(false)).Body.Close()
	}
	if f.stop(); len(ended) != count {
		t.Errorf("%d of %d handlers had ended", len(ended), count)
	}
}

func TestAStopEndsConnectionsAtEveryStage(t *testing.T) {
	f := serve(t, func(*Port) {})
	var conns []net.Conn
	for _, text := range []string{"", "GE", "\x16\x03\x01\x00", "GET / HTTP/1.1\r\n", "PUT / HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n"} {
		conns = append(conns, f.dial(false))
		must(io.WriteString(conns[len(conns)-1], text))
	}
	conns = append(conns, f.dial(true))
	get(conns[len(conns)-1]).Body.Close()
	f.stop()
	for i, conn := range conns {
		if _, err := io.ReadAll(conn); os.IsTimeout(err) {
			t.Errorf("connection %d is still open", i)
		}
	}
}
