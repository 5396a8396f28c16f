package nats

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatTheServerLogsOfItsDisk(t *testing.T) {
	block := func(account string) string { return filepath.Join("jetstream", account, "streams", "3.blk.tmp") }
	for line, want := range map[string]string{
		"JetStream stream 'JOURNALS > JETBUS_default' critical write error: write 3.blk: no space left on device":       "the disk is full",
		"JetStream stream 'JOURNALS > JETBUS_default' critical write error: sync 3.blk: input/output error":             "input/output error",
		"JetStream out of resources, will be DISABLED":                                                                  "the disk is full",
		"JetStream stream 'CLIENTS > ORDERS' critical write error: write 3.blk: no space left on device":                "",
		"Filestore [JETBUS_default] Critical write error: write " + block(journalAccount) + ": no space left on device": "the disk is full",
		"Filestore [ORDERS] Critical write error: write " + block(clientAccount) + ": no space left on device":          "",
		"Error trying to connect to route": "",
	} {
		if err := diskFailure(line); errors.Is(err, ErrDiskFailed) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAFailedDiskEndsTheWaitForAnAnswer(t *testing.T) {
	s, j := open(t, t.TempDir())
	err := j.persist(t.Context(), patience, func(ctx context.Context) error {
		s.server.Errorf("JetStream out of resources, will be DISABLED")
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, ErrDiskFailed) {
		t.Errorf("got %v", err)
	}
}

// Such a write leaves the block empty, and its record in JetStream's index.
func TestAWriteThatFailsAtTheStartOfABlockLeavesNoHole(t *testing.T) {
	dir := t.TempDir()
	s, j := open(t, dir)
	second := filepath.Join(dir, "jetstream", journalAccount, "streams", j.name, "msgs", "2.blk")
	var failed uint64
	for begun := false; !begun; {
		failed++
		must(t, j.Append(t.Context(), failed, make([]byte, j.MaxRecord())))
		_, err := os.Stat(second)
		begun = err == nil
	}
	j.witness.note(failed - 1)
	s.Close()
	must(t, os.Truncate(second, 0))

	_, j = open(t, dir)
	if _, last, err := j.Bounds(t.Context()); err != nil || last != failed-1 {
		t.Fatalf("record %d was not written, and the last is %d: %v", failed, last, err)
	}
	must(t, j.Append(t.Context(), failed, []byte("another attempt")))
}
