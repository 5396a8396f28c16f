//go:build interop

package docs_test

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestTheArchiveRunsTheFirstExample(t *testing.T) {
	dist, elsewhere := t.TempDir(), t.TempDir()
	name := "jetbus-test-linux-" + runtime.GOARCH
	run(t, repository, "make", "dist", "DIST="+dist, "VERSION=test", "PLATFORMS=linux-"+runtime.GOARCH)
	run(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS")
	run(t, elsewhere, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))

	unpacked := filepath.Join(elsewhere, name)
	program, err := elf.Open(filepath.Join(unpacked, "jetbus"))
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
	runFirstExample(t, unpacked, filepath.Join(unpacked, "README.md"))
}

// The clone has what is committed, and no more.
func TestABuildFromAGitURLRunsTheFirstExample(t *testing.T) {
	clone, prefix := t.TempDir(), t.TempDir()
	root := strings.TrimSpace(run(t, repository, "git", "rev-parse", "--show-toplevel"))
	run(t, clone, "git", "clone", "--depth=1", "file://"+root, ".")
	run(t, clone, "make", "install", "PREFIX="+prefix)
	runFirstExample(t, filepath.Join(prefix, "bin"), filepath.Join(clone, "README.md"))
}

// runFirstExample runs the commands above the README's first subheading.
func runFirstExample(t *testing.T, bin, readme string) {
	t.Helper()
	firstScreen, _, _ := strings.Cut(read(t, readme), "\n## ")
	var script string
	for _, b := range blocksOf(firstScreen) {
		if b.language == "sh" {
			script += b.text
		}
	}
	if got := runScript(t, bin, script+"stop_broker\n"); !strings.HasSuffix("\n"+got, "\nhello\n") {
		t.Errorf("the example printed %q, and not the message at its end", got)
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	return output(t, cmd)
}
