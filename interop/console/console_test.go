//go:build interop

// Package console_test drives the web console of the built binary in Chromium.
package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"jetbus/interop/internal/server"
)

// password is beyond Latin-1, which is all that a browser's own Base64 takes.
const password = "Grüße: 世界"

const users = `users:
  operator: {password: %[1]q, manage: [">"]}
  shop: {password: %[1]q, send: [orders]}
`

// TestConsole gives Node's test runner a broker without users and one with them, named in the environment.
func TestConsole(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	open := server.MustStart(t, t.TempDir(), "--config", file(t, "namespaces: {large: {}}"))
	guarded := server.MustStart(t, t.TempDir(), "--config", file(t, "queues: {orders: {}, payroll: {}}"), "--users", file(t, fmt.Sprintf(users, hash)))

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	runner := exec.CommandContext(ctx, "node", "--test-reporter=spec", "console.test.js")
	runner.Cancel = func() error { return runner.Process.Signal(os.Interrupt) } // lets it end Chromium
	runner.WaitDelay = 10 * time.Second
	runner.Env = append(os.Environ(), "NO_COLOR=1", "PASSWORD="+password, "GUARDED_URL="+guarded.HTTP,
		"OPEN_URL="+open.HTTP, "OPEN_AMQP_PORT="+port(open.AMQP), "OPEN_STOMP_PORT="+port(open.STOMP))
	output, err := runner.CombinedOutput()
	t.Logf("\n%s", output)
	if err != nil {
		t.Fatalf("%s: %v", runner, err)
	}
	if !regexp.MustCompile(`(?s) pass [1-9].* skipped 0`).Match(output) {
		t.Errorf("%s ran no test, or skipped one", runner)
	}
}

func file(t *testing.T, yaml string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func port(url string) string { return url[strings.LastIndex(url, ":")+1:] }
