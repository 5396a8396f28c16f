package bench

import (
	"context"
	"time"
)

// An alarm blocks one goroutine for a time above zero, or until its context ends.
type alarm func(after time.Duration)

func timerAlarm(ctx context.Context) alarm {
	return func(after time.Duration) {
		select {
		case <-time.After(after):
		case <-ctx.Done():
		}
	}
}
