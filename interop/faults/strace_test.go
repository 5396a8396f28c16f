//go:build interop

package faults

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// call is a system call on a file or a socket. began and ended are lines of the trace, so they order all threads' calls.
type call struct {
	name, file, data string
	began, ended     int
	succeeded        bool
}

// trace returns the writes and syncs that a process makes during act.
func trace(t *testing.T, pid int, act func()) []call {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace")
	strace := exec.CommandContext(t.Context(), "strace", "-f", "-y", "-xx", "-s", "4096", "-o", path, "-p", fmt.Sprint(pid),
		"-e", "trace=write,writev,pwrite64,pwritev,sendto,sendmsg,fsync,fdatasync", "-e", "signal=none")
	stderr, err := strace.StderrPipe()
	must(t, err)
	must(t, strace.Start())
	news := bufio.NewReader(stderr)
	if line, _ := news.ReadString('\n'); !strings.Contains(line, "attached") {
		t.Fatalf("strace says: %s", line)
	}
	act()
	must(t, strace.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, news)
	_ = strace.Wait() // it ends by the signal
	text, err := os.ReadFile(path)
	must(t, err)
	return parseTrace(string(text))
}

var (
	callBegins = regexp.MustCompile(`^(\d+) +(\w+)\(\d+<([^>]*)>(.*)`)
	callEnds   = regexp.MustCompile(`^(\d+) .*\) += (-?\d+)`)
	quoted     = regexp.MustCompile(`"[^"]*"`)
)

// parseTrace joins the two lines of a call that another thread's interrupted.
func parseTrace(text string) (calls []call) {
	newest := map[string]int{} // by thread
	for number, line := range strings.Split(text, "\n") {
		if m := callBegins.FindStringSubmatch(line); m != nil {
			newest[m[1]] = len(calls)
			calls = append(calls, call{name: m[2], file: unescape(m[3]), data: unescape(strings.Join(quoted.FindAllString(m[4], -1), "")), began: number})
		}
		if m := callEnds.FindStringSubmatch(line); m != nil {
			if i, ok := newest[m[1]]; ok {
				calls[i].ended, calls[i].succeeded = number, !strings.HasPrefix(m[2], "-")
			}
		}
	}
	return calls
}

func unescape(s string) string {
	b, _ := hex.DecodeString(strings.NewReplacer(`\x`, "", `"`, "").Replace(s)) // anything else matches nothing
	return string(b)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
