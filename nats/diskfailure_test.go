package nats

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestWhatTheServerLogsOfItsDisk(t *testing.T) {
	for line, want := range map[string]string{
		"JetStream stream 'JOURNALS > JETBUS_default' critical write error: write 3.blk: no space left on device": "the disk is full",
		"JetStream stream 'JOURNALS > JETBUS_default' critical write error: sync 3.blk: input/output error":       "input/output error",
		"JetStream out of resources, will be DISABLED":                                                            "the disk is full",
		"JetStream stream 'CLIENTS > ORDERS' critical write error: write 3.blk: no space left on device":          "",
		"Error trying to connect to route":                                                                        "",
	} {
		if err := diskFailure(line); errors.Is(err, ErrDiskFailed) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAFailedDiskEndsTheWaitForAnAnswer(t *testing.T) {
	s, err := StartEmbedded(Embedded{Dir: t.TempDir(), ClientDisk: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	j := &Journal{substrate: s}
	err = j.persist(t.Context(), patience, func(ctx context.Context) error {
		s.server.Errorf("JetStream out of resources, will be DISABLED")
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, ErrDiskFailed) {
		t.Errorf("got %v", err)
	}
}
