package web

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"jetbus/bridge/port"
)

func TestSlowAdminRequestsAreBoundedAndLeaveHealthChecksAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release := site(true), make(chan struct{})
		var begun, served atomic.Int32
		s.REST = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { begun.Add(1); <-release })
		routes := s.All()
		for range MaxRequests {
			go func() {
				if strings.HasPrefix(answer(routes, "/api/v1/queues"), "200") {
					served.Add(1)
				}
			}()
		}
		synctest.Wait()
		for path, want := range map[string]string{"/api/v1/queues": "503", "/q?api-version=1": "503", "/metrics": "503", "/healthz": "200", "/readyz": "200"} {
			if got := answer(routes, path); !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %q, want %s", path, got, want)
			}
		}
		refused, far := net.Pipe()
		go (&port.Port{HTTP: routes, Seats: make(port.Seats, 1)}).ServeWeb(t.Context(), far)
		fmt.Fprint(refused, "POST /api/v1/queues HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{")
		_ = refused.SetReadDeadline(time.Now().Add(2 * lingerTimeout)) // on the fake clock
		if got, err := io.ReadAll(refused); err != nil || !strings.HasPrefix(string(got), "HTTP/1.1 503") {
			t.Errorf("one that stalls in its body keeps its seat: %q, %v", got, err)
		}
		atOnce := begun.Load()
		close(release)
		if synctest.Wait(); atOnce != maxWorking || served.Load() != MaxRequests {
			t.Errorf("%d were served at once, and %d in all", atOnce, served.Load())
		}
	})
}
