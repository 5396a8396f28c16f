package jetbus_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// layers says what the packages that match a pattern may import, tests aside.
// The first pattern that matches counts.
var layers = []struct{ packages, project, forbidden string }{
	{packages: `jms/broker`, project: `jms(/.*)?`},
	{packages: `jms/definition(/.*)?`, project: `jms(/(definition.*|rule|syntax))?`, forbidden: `context|net|os`},
	{packages: `jms(/.*)?`, project: `jms(/(access|deadline|definition|dedup|message.*|op|paged|queue|rule|selector|syntax|topic))?`, forbidden: `context|net|os|.*\..*`},
	{packages: `durable`, project: `jms(/.*)?|nats|internal/backupfile`},
	{packages: `temp`, project: `jms(/.*)?`},
	{packages: `nats(/.*)?`, project: `nats(/.*)?`},
	{packages: `bridge/servicebus`, project: `jms|jms/(access|broker|definition.*)|jms/message(/codec)?|bridge/amqp(/wire)?|bridge/relay|bridge/internal/.*`},
	{packages: `bridge/.*`, project: `jms|jms/(access|broker|definition.*)|jms/message(/codec)?|OWN(/.*)?|bridge/relay|bridge/internal/.*`},
	{packages: `cmd/.*`, project: `\.|OWN/.*|jms|jms/definition.*|jms/message(/codec)?|bridge/web/api|internal/(backupfile|textfile|users)`},
	{packages: `interop/.*`, project: `interop/internal/.*|internal/freeport`},
	{packages: `\.|internal/.*`, project: `.*`},
}

func matches(pattern, name string) bool {
	return regexp.MustCompile(`^(` + pattern + `)$`).MatchString(name)
}

// inProject returns an import path relative to the module.
func inProject(path string) (string, bool) {
	if path == "jetbus" {
		return ".", true
	}
	return strings.CutPrefix(path, "jetbus/")
}

func TestImportsFollowTheLayers(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-tags=interop", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		pkg, _ := inProject(fields[0])
		for _, imported := range fields[1:] {
			if !mayImport(pkg, imported) {
				t.Errorf("%s must not import %s", pkg, imported)
			}
		}
	}
}

func mayImport(pkg, imported string) bool {
	if strings.HasPrefix(imported, "github.com/nats-io/") {
		return matches(`(bridge/)?nats(/.*)?|interop/.*|internal/.*`, pkg)
	}
	for _, layer := range layers {
		if !matches(layer.packages, pkg) {
			continue
		}
		name, ours := inProject(imported)
		if !ours {
			return !matches(layer.forbidden, imported)
		}
		own := regexp.MustCompile(`^[^/]+(/[^/]+)?`).FindString(pkg)
		return matches(strings.ReplaceAll(layer.project, "OWN", own), name)
	}
	return false
}
