//go:build interop

package stomp_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/Azure/go-amqp"

	"jetbus/interop/internal/server"
)

// TestDocumentedScripts runs each script of the manual as it is printed, but for the port.
func TestDocumentedScripts(t *testing.T) {
	languages := map[string]struct {
		file    string
		command []string
	}{
		"python": {"script.py", []string{python(t)}},
		"js":     {"script.mjs", []string{"node"}},
		"ruby":   {"script.rb", []string{"ruby"}},
		"perl":   {"script.pl", []string{"perl"}},
		"php":    {"script.php", []string{"php"}},
		"go":     {"script.go", []string{"go", "run"}},
	}
	scripts := documentedScripts(t)
	if len(scripts) != len(languages) {
		t.Fatalf("the manual has %d scripts, want one in each of %d languages", len(scripts), len(languages))
	}
	for name, language := range languages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := server.MustStart(t, t.TempDir())
			script := strings.NewReplacer("61613", port(t, broker.STOMP), "5300", port(t, broker.HTTP)).Replace(scripts[name])
			if script == scripts[name] {
				t.Fatalf("no script that names its port:\n%s", script)
			}
			dir := t.TempDir()
			file := filepath.Join(dir, language.file)
			if err := errors.Join(os.WriteFile(file, []byte(script), 0o600), os.Symlink(nodeModules(t), filepath.Join(dir, "node_modules"))); err != nil {
				t.Fatal(err)
			}

			run := command(t, append(language.command, file)...)
			run.Stderr = t.Output()
			if output, err := run.Output(); err != nil || string(output) != "hello\n" {
				t.Fatalf("printed %q, want hello; error: %v", output, err)
			}
			expectEmpty(t, broker, "orders")
		})
	}
}

// documentedScripts returns the fenced blocks of the section Scripts, by language.
func documentedScripts(t *testing.T) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../../docs/stomp.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Scripts\n")
	section, _, _ = strings.Cut(section, "\n## ")
	scripts := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(section, -1) {
		language, script := block[1], block[2]
		if scripts[language] != "" {
			t.Fatalf("the manual has two scripts in %q", language)
		}
		scripts[language] = script
	}
	return scripts
}

// expectEmpty checks that a message sent now is the queue's first.
func expectEmpty(t *testing.T, broker *server.Server, queue string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := broker.Sender(t, queue).Send(ctx, amqp.NewMessage([]byte("marker")), nil); err != nil {
		t.Fatal(err)
	}
	first, err := broker.Receiver(t, queue, 1).Receive(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	if string(first.GetData()) != "marker" {
		t.Errorf("a message was left in %s", queue)
	}
}
