package nats

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"jetbus/jms"
)

// awaitStart reports false if the start fails.
func (b *bridge) awaitStart() bool {
	select {
	case <-b.started:
		return true
	case <-b.ctx.Done():
		return false
	}
}

// keep runs a task until the bridge or the core ends. If it fails, it runs again
// after a pause. It calls progressed whenever it has got somewhere.
func (b *bridge) keep(log zerolog.Logger, task func(progressed func()) error) {
	trouble := newTrouble(log, "a part of the NATS bridge is held up, and tries again", "a part of the NATS bridge goes on again")
	b.tasks.Go(func() {
		for b.awaitStart() {
			err := task(trouble.over)
			if b.ctx.Err() != nil || jms.CodeOf(err) == jms.Stopping {
				return
			}
			trouble.note(err)
			pause(b.ctx, retryPause)
		}
	})
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// withGrace returns a context that ends a moment after ctx.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}
