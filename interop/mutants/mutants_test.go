//go:build interop

// Package mutants shows that the checks can fail. It breaks one guarantee at a time in
// the source, which the compiler reads from an overlay, and expects a named test to notice.
package mutants

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

// catcher is a test, and words of the failure that it is to give.
type catcher struct{ pkg, test, says string }

func simulation(says string) catcher { return catcher{"internal/simulation", "TestSimulation", says} }

const (
	forgotten = "was confirmed"
	noState   = "the broker is in none of the states"
)

var mutants = []struct {
	name, file, from, to string
	catcher
}{
	{
		"confirming before the store", "jms/broker/execute.go",
		"\tc.last = out.Position\n\treturn c.last", "\tc.last = out.Position\n\treturn 0",
		simulation(forgotten),
	},
	{
		"delivering before the store", "jms/queue/dispatch.go",
		"After: q.barrier.of(seq)", "After: 0",
		simulation(forgotten),
	},
	{
		"confirming express sends however far the store is behind", "jms/broker/execute.go",
		"return out.Overdue", "return 0",
		simulation("more than a second"),
	},
	{
		"storing a transaction in parts", "jms/broker/transaction.go",
		"after, err = o.commit(c, t.sends, t.settlements)",
		"after, err = o.commit(c, t.sends, t.settlements)\n" +
			"if l := &o.ns.Output.Durable; len(l.Ops) > 4 { o.cfg.Durable.Append(l.Ops[:4]); l.Ops = l.Ops[4:] }",
		simulation(noState),
	},
	{
		"taking over without fencing the last owner out", "durable/recover.go",
		"return h, s.Journal.Append(ctx, h.counter, appendRecord(nil, h, nil))", "h.counter--\nreturn h, nil",
		simulation(forgotten),
	},
	{
		"appending without the fence", "nats/journal.go",
		"jetstream.WithExpectLastSequence(seq-1), ", "",
		catcher{"nats", "TestTheFenceLetsOnlyOneWriterHaveANumber", "appending as 1 got <nil>"},
	},
	{
		"purging one record too many", "durable/reclaim.go",
		"s.Journal.Purge(s.ctx, cut)", "s.Journal.Purge(s.ctx, cut+1)",
		simulation("is missing"),
	},
}

func TestEachMutantIsCaught(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			run := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay(t, m.file, m.from, m.to),
				"-vet=off", "-run", "^"+m.test+"$", "./"+m.pkg)
			run.Dir = root
			output, _ := run.CombinedOutput()
			if _, failure, failed := strings.Cut(string(output), "--- FAIL: "+m.test); !failed || !strings.Contains(failure, m.says) {
				t.Fatalf("%s in %s did not fail with %q:\n%.3000s", m.test, m.pkg, m.says, output)
			}
			t.Logf("caught by %s in %s", m.test, m.pkg)
		})
	}
}

// overlay returns the file for go's -overlay that replaces a text in a source file.
func overlay(t *testing.T, file, from, to string) string {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := filepath.Abs(filepath.Join(root, file))
	check(err)
	source, err := os.ReadFile(original)
	check(err)
	if n := strings.Count(string(source), from); n != 1 {
		t.Fatalf("%s has %q %d times: bring the mutant up to date", file, from, n)
	}
	mutated, list := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	check(os.WriteFile(mutated, []byte(strings.Replace(string(source), from, to, 1)), 0o600))
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{original: mutated}})
	check(err)
	check(os.WriteFile(list, replace, 0o600))
	return list
}
