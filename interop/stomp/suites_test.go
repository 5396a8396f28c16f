//go:build interop

// Package stomp_test runs the STOMP libraries of other languages against the built binary.
package stomp_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"jetbus/interop/internal/server"
)

// patience bounds one child process. Several of the libraries wait or reconnect for ever.
const patience = 3 * time.Minute

// TestSuites gives each language's test runner a broker of its own, named in the environment.
func TestSuites(t *testing.T) {
	for _, suite := range []struct {
		dir     string
		command []string
		summary string // what the runner prints if it ran some tests and skipped none
	}{
		{"python", []string{python(t), "-B", "-m", "pytest"}, `= [1-9]\d* passed in`},
		{"js", []string{"node", "--test", "--test-timeout=120000", "--test-reporter=spec"}, `(?s)suites [1-9].* pass [1-9].* skipped 0`},
		{"ruby", []string{"ruby", "stomp_test.rb"}, `[1-9]\d* runs, .* 0 skips`},
		{"perl", []string{"prove", "net-stomp.t"}, `Tests=[1-9]`},
		{"php", []string{"phpunit", "--do-not-cache-result", "StompTest.php"}, `OK \([1-9]`},
	} {
		t.Run(suite.dir, func(t *testing.T) {
			t.Parallel()
			ca, flags := server.MustCertify(t)
			broker := server.MustStart(t, t.TempDir(), flags...)

			runner := command(t, suite.command...)
			runner.Dir = suite.dir
			runner.Env = append(os.Environ(), "NO_COLOR=1", "CA_FILE="+ca,
				"STOMP_PORT="+port(t, broker.STOMP), "STOMPS_PORT="+port(t, broker.STOMPS), "HTTP_PORT="+port(t, broker.HTTP))
			output, err := runner.CombinedOutput()
			t.Logf("\n%s", output)
			if err != nil {
				t.Fatalf("%s: %v", runner, err)
			}
			if !regexp.MustCompile(suite.summary).Match(output) {
				t.Errorf("%s ran no test, or skipped one: nothing matches %s", runner, suite.summary)
			}
		})
	}
}

// command prepares a child process that does not outlast the test or its patience.
func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // lets it end its own children
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// python returns the interpreter of the environment that the Makefile installs.
func python(t *testing.T) string { return installed(t, "../../.cache/venv/bin/python") }

func nodeModules(t *testing.T) string { return installed(t, "../node_modules") }

func installed(t *testing.T, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: `make interop-stomp` installs it", err)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return absolute
}

func port(t *testing.T, address string) string {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil || parsed.Port() == "" {
		t.Fatalf("the broker printed no port in %q", address)
	}
	return parsed.Port()
}
