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
	history *History
	broker  *server.Server

	ctx     context.Context // ends at the first client error
	cancel  context.CancelCauseFunc
	clients sync.WaitGroup
	killed  atomic.Bool

	confirmed      chan struct{} // one token for each confirmed send
	confirmedBytes atomic.Int64
}

func startLife(t *testing.T, history *History, data string) *life {
	t.Helper()
	history.NextLife()
	l := &life{t: t, history: history, confirmed: make(chan struct{}, 1<<16)}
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
			await, err := l.send(sender, l.history.Sending(producer))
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
		await, err := l.send(sender, l.history.Sending(producer))
		l.check(err)
		confirmed, err := await()
		l.check(err)
		if confirmed {
			return
		}
	}
}

// send transfers a message. The function it returns awaits and records the outcome.
func (l *life) send(sender *amqp.Sender, id ID) (await func() (confirmed bool, err error), err error) {
	message := amqp.NewMessage(body(id))
	receipt, err := sender.SendWithReceipt(l.ctx, message, nil)
	if err != nil {
		return nil, fmt.Errorf("send %+v: %w", id, err)
	}
	return func() (bool, error) {
		outcome, err := receipt.Wait(l.ctx)
		if err != nil {
			return false, fmt.Errorf("await the outcome of %+v: %w", id, err)
		}
		switch outcome := outcome.(type) {
		case *amqp.StateAccepted:
			l.history.Confirmed(id)
			l.confirmedBytes.Add(int64(len(message.GetData())))
			l.confirmed <- struct{}{}
			return true, nil
		case *amqp.StateRejected:
			if outcome.Error != nil && outcome.Error.Condition == amqp.ErrCondResourceLimitExceeded {
				l.history.Refused(id)
				return false, nil
			}
		}
		return false, fmt.Errorf("send %+v: unexpected outcome %v", id, outcome)
	}, nil
}

// consume completes messages, many at a time, until the broker dies. It keeps
// the locks of those that hold picks, and calls completed for each of the others.
func (l *life) consume(queue string, hold func() bool, completed func(ID)) {
	receiver := l.broker.Receiver(l.t, queue, credit)
	l.spawn(func() error {
		for {
			message, err := receiver.Receive(l.ctx, nil)
			if err != nil {
				return fmt.Errorf("receive from %s: %w", queue, err)
			}
			id, err := identify(message.GetData())
			if err != nil {
				l.t.Errorf("%s: %v", queue, err) // no kill excuses this
				return err
			}
			l.history.Delivered(id)
			if hold() {
				continue
			}
			l.history.Completing(id)
			l.spawn(func() error {
				if err := receiver.AcceptMessage(l.ctx, message); err != nil {
					return fmt.Errorf("complete %+v: %w", id, err)
				}
				l.history.Completed(id)
				completed(id)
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
	l.consume(queue, func() bool { return false }, func(id ID) {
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
