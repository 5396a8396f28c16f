//go:build interop

package docs_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"jetbus/interop/internal/build"
)

var binary = build.Once("./cmd/jetbus", ".cache/bin/jetbus")

// fileName is a comment in a block's first line, which says what the reader saves it as.
var fileName = regexp.MustCompile(`\A(?:#|//) ([\w.-]+\.(?:yaml|json))\n`)

// TestExamples runs each page's sh blocks in order, and saves its named files on
// the way. A page that starts no broker before its first command is given one.
func TestExamples(t *testing.T) {
	eachPage(t, func(blocks []block) (script string) {
		for _, b := range blocks {
			if name := fileName.FindStringSubmatch(b.text); name != nil {
				script += save(name[1], b.text)
			} else if b.language == "sh" {
				script += b.text
			}
		}
		if script == "" || strings.Contains(script, "--cluster-listen") {
			return script
		}
		return "jetbus serve --dev --amqp 127.0.0.1:5672 --stomp 127.0.0.1:61613 --http 127.0.0.1:5300\n" + script
	})
}

// TestConfigurations starts a broker with each YAML block that is no named file.
func TestConfigurations(t *testing.T) {
	eachPage(t, func(blocks []block) (script string) {
		for _, b := range blocks {
			if b.language == "yaml" && !fileName.MatchString(b.text) {
				script += save("example.yaml", b.text) + "jetbus serve --dev --nats-listen 127.0.0.1:0 --config example.yaml\n"
			}
		}
		return script
	})
}

func save(name, text string) string { return fmt.Sprintf("cat >%s <<'END'\n%sEND\n", name, text) }

// eachPage runs the script that is made of its blocks, if there is one.
func eachPage(t *testing.T, scriptOf func([]block) string) {
	jetbus, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	scripts := 0
	for _, page := range pages(t) {
		if script := scriptOf(blocksOf(read(t, page))); script != "" {
			scripts++
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				runScript(t, filepath.Dir(jetbus), script+"stop_broker\n")
			})
		}
	}
	if scripts == 0 {
		t.Error("no page has an example")
	}
}
