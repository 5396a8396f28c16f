//go:build interop

package crash

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/interop/internal/history"
	"jetbus/interop/internal/server"
)

const (
	sendWindow = 32
	credit     = 200
	// A life takes about a second; this only turns a hang into a failure.
	lifeLimit = 2 * time.Minute
)

// life is one run of the broker and the clients that work on it.
type life struct {
	t       *testing.T
	history *history.History
	// consumer stands for those of all the queues.
	consumer history.Consumer
	broker   *server.Server

	ctx     context.Context // ends at the first client error
	cancel  context.CancelCauseFunc
	clients sync.WaitGroup
	killed  atomic.Bool

	confirmed      chan struct{} // one token for each confirmed send
	confirmedBytes atomic.Int64
}

func startLife(t *testing.T, h *history.History, data string) *life {
	t.Helper()
	l := &life{t: t, history: h, consumer: h.NextConsumer(), confirmed: make(chan struct{}, 1<<16)}
	// Kills count as deliveries, and no message here may leave for the dead-letter queue.
	l.broker = server.MustStart(t, data, "--max-disk", fmt.Sprintf("%dMiB", maxDisk/mib), "--max-deliveries", "1000")

	ctx, stop := context.WithTimeoutCause(t.Context(), lifeLimit, errors.New("the broker stopped making progress"))
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	t.Cleanup(func() {
		stop()
		l.clients.Wait()
	})
	return l
}

// spawn runs a client. Its error fails the test unless the kill explains it.
func (l *life) spawn(client func() error) {
	l.clients.Go(func() {
		if err := client(); err != nil && !l.killed.Load() {
			l.cancel(err)
		}
	})
}

// check fails the test on err, or on the client error behind it.
func (l *life) check(err error) {
	l.t.Helper()
	if cause := context.Cause(l.ctx); cause != nil {
		err = cause
	}
	if err != nil {
		l.t.Fatal(err)
	}
}

// awaitConfirmed returns once n more sends have been confirmed.
func (l *life) awaitConfirmed(n int) {
	l.t.Helper()
	for range n {
		select {
		case <-l.confirmed:
		case <-l.ctx.Done():
			l.check(l.ctx.Err())
		}
	}
}

// kill ends the broker with SIGKILL, and waits for the clients to take in its last answers.
func (l *life) kill() {
	l.t.Helper()
	l.check(nil)
	l.killed.Store(true)
	l.check(l.broker.Kill())
	l.clients.Wait()
}

// produce keeps a window of sends in flight until the broker dies.
func (l *life) produce(queue string, producer uint32) {
	sender := l.broker.Sender(l.t, queue)
	window := make(chan struct{}, sendWindow)
	l.spawn(func() error {
		for {
			window <- struct{}{}
			await, err := l.send(sender, producer)
			if err != nil {
				return err
			}
			l.spawn(func() error {
				defer func() { <-window }()
				_, err := await()
				return err
			})
		}
	})
}

// put sends until one message is confirmed.
func (l *life) put(sender *amqp.Sender, producer uint32) {
	l.t.Helper()
	for {
		await, err := l.send(sender, producer)
		l.check(err)
		confirmed, err := await()
		l.check(err)
		if confirmed {
			return
		}
	}
}

// send transfers a message. The function it returns awaits and counts the outcome.
func (l *life) send(sender *amqp.Sender, producer uint32) (await func() (confirmed bool, err error), err error) {
	sent, err := l.history.Send(l.ctx, sender, producer)
	return func() (bool, error) {
		confirmed, err := sent.Await(l.ctx)
		if confirmed {
			l.confirmedBytes.Add(int64(sent.Size))
			l.confirmed <- struct{}{}
		}
		return confirmed, err
	}, err
}

// consume completes messages, many at a time, until the broker dies. It keeps
// the locks of those that hold picks, and calls completed for each of the others.
func (l *life) consume(queue string, hold func() bool, completed func(history.ID)) {
	receiver := l.broker.Receiver(l.t, queue, credit)
	l.spawn(func() error {
		for {
			d, err := l.history.Receive(l.ctx, receiver, l.consumer)
			if errors.Is(err, history.ErrDamaged) {
				l.t.Errorf("%s: %v", queue, err) // no kill excuses this
			}
			if err != nil {
				return fmt.Errorf("receive from %s: %w", queue, err)
			}
			if hold() {
				continue
			}
			l.history.Completing(d.ID)
			l.spawn(func() error {
				if err := d.Complete(l.ctx); err != nil {
					return err
				}
				completed(d.ID)
				return nil
			})
		}
	})
}

// drain reads the queue to its end, which it marks with a message from the given producer.
func (l *life) drain(queue string, marker uint32) {
	l.t.Helper()
	end := make(chan struct{})
	reached := sync.OnceFunc(func() { close(end) })
	l.consume(queue, func() bool { return false }, func(id history.ID) {
		if id.Producer == marker {
			reached()
		}
	})
	l.put(l.broker.Sender(l.t, queue), marker)
	select {
	case <-end:
	case <-l.ctx.Done():
		l.check(l.ctx.Err())
	}
}
