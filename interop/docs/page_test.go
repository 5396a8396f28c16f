//go:build interop

// Package docs_test holds the manual and the packages to their word.
package docs_test

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const repository = "../.."

//go:embed prelude.bash
var prelude string

// block is a fenced one.
type block struct{ language, text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	return append(docs, repository+"/README.md")
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func blocksOf(page string) (blocks []block) {
	for _, match := range fence.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block{match[1], match[2]})
	}
	return blocks
}

// runScript runs examples in an empty folder, with the jetbus in bin, and returns their standard output.
func runScript(t *testing.T, bin, script string) string {
	t.Helper()
	root, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "unshare", "--map-root-user", "--net", "--pid", "--kill-child", "bash", "-c", prelude+script)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "JETBUS_") || strings.Contains(strings.ToLower(v), "_proxy=")
	})
	cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"), "REPOSITORY="+root, "TMPDIR="+t.TempDir(), "HOME="+t.TempDir())
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\nIt printed:\n%s", cmd.Args[0], err, &log, out)
	}
	return string(out)
}
