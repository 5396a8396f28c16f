package web

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

// piped is a response that is hijacked for one end of a pipe.
type piped struct {
	*httptest.ResponseRecorder
	net.Conn
}

func (p piped) Write(b []byte) (int, error) { return p.ResponseRecorder.Write(b) }

func (p piped) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return p.Conn, bufio.NewReadWriter(bufio.NewReader(p.Conn), bufio.NewWriter(p.Conn)), nil
}

func TestASlowReaderGetsItsPongAfterTheMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := net.Pipe()
		defer client.Close()
		r := httptest.NewRequest(http.MethodGet, "/ws", nil)
		r.Header = http.Header{
			"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
		}
		go stompBinding.upgrade(piped{httptest.NewRecorder(), server}, r, func(_ context.Context, conn net.Conn) {
			go func() { _, _ = io.WriteString(conn, "m") }()
			_, _ = io.Copy(io.Discard, conn)
		})
		synctest.Wait()
		const ping, want = "\x89\x81\x00\x00\x00\x00p", "\x81\x01m" + "\x8a\x01p"
		if _, err := io.WriteString(client, ping); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		got := make([]byte, len(want))
		if _, err := io.ReadFull(client, got); string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
