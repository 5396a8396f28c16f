//go:build interop

package stomp_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"jetbus/interop/internal/server"
)

// TestBrowser loads stompjs in Chromium from an origin that one broker allows and another does not.
func TestBrowser(t *testing.T) {
	t.Parallel()
	reports := make(chan map[string]string, 1)
	pages := http.NewServeMux()
	pages.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "browser.html") })
	pages.Handle("GET /stomp.umd.js", http.FileServer(http.Dir(filepath.Join(nodeModules(t), "@stomp/stompjs/bundles"))))
	pages.HandleFunc("POST /report", func(_ http.ResponseWriter, r *http.Request) {
		var outcomes map[string]string
		if err := json.NewDecoder(r.Body).Decode(&outcomes); err != nil {
			t.Errorf("read the page's report: %v", err)
		}
		reports <- outcomes
	})
	site := httptest.NewServer(pages)
	defer site.Close()

	want := map[string]string{}
	for outcome, flags := range map[string][]string{"Grüße, 世界": {"--allow-origin", site.URL}, "refused": nil} {
		broker := server.MustStart(t, t.TempDir(), flags...)
		want["ws://127.0.0.1:"+port(t, broker.HTTP)+"/ws"] = outcome
		want["ws://127.0.0.1:"+port(t, broker.STOMP)+"/"] = outcome
	}

	ended := browse(t, site.URL+"/?"+url.Values{"broker": slices.Collect(maps.Keys(want))}.Encode())
	select {
	case got := <-reports:
		if !maps.Equal(got, want) {
			t.Errorf("the page reports %v, want %v", got, want)
		}
	case <-ended:
		t.Error("Chromium ended before the page reported")
	}
}

// browse shows the page in headless Chromium until the test ends. The channel closes when Chromium has ended.
func browse(t *testing.T, page string) <-chan struct{} {
	t.Helper()
	args := []string{
		"chromium", "--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + t.TempDir(),
		// Chromium must reach nothing but this machine.
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	var log bytes.Buffer
	chromium := command(t, append(args, page)...)
	chromium.Stderr = &log
	if err := chromium.Start(); err != nil {
		t.Fatal(err)
	}

	ended := make(chan struct{})
	var exit error
	go func() {
		defer close(ended)
		exit = chromium.Wait()
	}()
	t.Cleanup(func() {
		if <-ended; t.Failed() {
			t.Logf("Chromium: %v\n%s", exit, &log)
		}
	})
	return ended
}
