//go:build interop

// Package mutants shows that the checks can fail. It breaks one guarantee at a time in
// a copy of the source, and expects a named test to notice.
package mutants

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
		"storing without fsync", "nats/embedded.go",
		"SyncAlways: true", "SyncAlways: false",
		catcher{"interop/faults", "TestFsyncComesBeforeTheConfirmation/AMQP/send", "left before its record was synced"},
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
	root := copySource(t)
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			mutate(t, filepath.Join(root, m.file), m.from, m.to)
			run := exec.CommandContext(t.Context(), "go", "test", "-trimpath", "-tags=interop", "-vet=off", "-run", "^"+m.test+"$", "./"+m.pkg)
			run.Dir = root
			output, _ := run.CombinedOutput()
			if _, failure, failed := strings.Cut(string(output), "--- FAIL: "+m.test); !failed || !strings.Contains(failure, m.says) {
				t.Fatalf("%s in %s did not fail with %q:\n%.3000s", m.test, m.pkg, m.says, output)
			}
			t.Logf("caught by %s in %s", m.test, m.pkg)
		})
	}
}

// copySource keeps a broken binary, which some tests build beside the source, out of the real tree.
func copySource(t *testing.T) string {
	const original = "../.."
	root := t.TempDir()
	files, err := exec.CommandContext(t.Context(), "git", "-C", original, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	check(t, err)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(files), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(original, name))
		check(t, err)
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(root, name), content, 0o600))
	}
	return root
}

// mutate replaces a text in a file, until the test ends.
func mutate(t *testing.T, file, from, to string) {
	source, err := os.ReadFile(file)
	check(t, err)
	if n := strings.Count(string(source), from); n != 1 {
		t.Fatalf("%s has %q %d times: bring the mutant up to date", file, from, n)
	}
	check(t, os.WriteFile(file, []byte(strings.Replace(string(source), from, to, 1)), 0o600))
	t.Cleanup(func() { check(t, os.WriteFile(file, source, 0o600)) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
