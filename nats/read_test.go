package nats

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestAReadEndsWithItsConnection(t *testing.T) {
	s, j := open(t, t.TempDir())
	// In place of the stream, one that never answers takes the request.
	j.name, j.timeout = "SILENT", time.Hour
	silent, err := s.dial("silent", s.own...)
	must(t, err)
	defer silent.Close()
	_, err = silent.Subscribe(s.api("DIRECT.GET.SILENT"), func(*nats.Msg) { s.conn.Close() })
	must(t, err)
	must(t, silent.Flush())

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := j.Read(ctx, 1, 1, nil); !isAny(err, nats.ErrConnectionClosed) || ctx.Err() != nil {
		t.Errorf("got %v, and the test's patience %v", err, ctx.Err())
	}
}
