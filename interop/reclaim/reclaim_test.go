//go:build interop

// Package reclaim checks that one message which nobody reads does not pin the journal.
package reclaim

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/Azure/go-amqp"

	"jetbus/interop/internal/server"
)

const (
	mib = 1 << 20

	traffic   = 5 << 30
	diskLimit = 512 * mib

	bodySize = 64 << 10
	messages = traffic / bodySize
	// The most messages sent and not yet completed, so that nearly all of the journal is garbage.
	backlog = 256
	// Only turns a hang into a failure.
	timeLimit = 15 * time.Minute
)

func TestOldMessageDoesNotPinTheDisk(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), timeLimit)
	defer cancel()
	data := t.TempDir()
	broker := server.MustStart(t, data)

	old := []byte("sent before everything else")
	if err := broker.Sender(t, "forgotten").Send(ctx, amqp.NewMessage(old), nil); err != nil {
		t.Fatal(err)
	}

	var peak, last int64
	err := passThrough(ctx, broker.Sender(t, "busy"), broker.Receiver(t, "busy", backlog), func() (err error) {
		last, err = server.DiskUsage(data)
		peak = max(peak, last)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("after %d MiB the data directory holds %d MiB; its peak was %d MiB", traffic/mib, last/mib, peak/mib)
	if last == 0 || last >= diskLimit {
		t.Errorf("the data directory holds %d bytes, want some, and under %d MiB", last, diskLimit/mib)
	}

	if err := broker.Stop(); err != nil {
		t.Fatal(err)
	}
	got, err := server.MustStart(t, data).Receiver(t, "forgotten", 1).Receive(ctx, nil)
	if err != nil {
		t.Fatalf("receive the old message after a restart: %v", err)
	}
	if !bytes.Equal(got.GetData(), old) {
		t.Errorf("the old message reads %q, want %q", got.GetData(), old)
	}
}

// passThrough sends and completes all the traffic. It calls sample after every
// few MiB, and once more at the end.
func passThrough(ctx context.Context, sender *amqp.Sender, receiver *amqp.Receiver, sample func() error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var clients sync.WaitGroup
	spawn := func(client func() error) {
		clients.Go(func() {
			if err := client(); err != nil {
				fail(err)
			}
		})
	}
	inQueue := make(chan struct{}, backlog)

	spawn(func() error {
		numbered := newBodies()
		for n := range messages {
			select {
			case inQueue <- struct{}{}:
			case <-ctx.Done():
				return ctx.Err()
			}
			receipt, err := sender.SendWithReceipt(ctx, amqp.NewMessage(numbered(n)), nil)
			if err != nil {
				return fmt.Errorf("send message %d: %w", n, err)
			}
			spawn(func() error { return awaitAccepted(ctx, receipt) })
		}
		return nil
	})
	spawn(func() error {
		numbered := newBodies()
		for n := range messages {
			message, err := receiver.Receive(ctx, nil)
			if err != nil {
				return fmt.Errorf("receive message %d: %w", n, err)
			}
			if !bytes.Equal(message.GetData(), numbered(n)) {
				return fmt.Errorf("delivery %d is not message %d, intact", n, n)
			}
			spawn(func() error {
				defer func() { <-inQueue }()
				return receiver.AcceptMessage(ctx, message)
			})
			if n%(4*mib/bodySize) == 0 {
				if err := sample(); err != nil {
					return err
				}
			}
		}
		return nil
	})

	clients.Wait()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return sample()
}

func awaitAccepted(ctx context.Context, receipt amqp.SendReceipt) error {
	outcome, err := receipt.Wait(ctx)
	if _, accepted := outcome.(*amqp.StateAccepted); err == nil && !accepted {
		return fmt.Errorf("a send ended as %v", outcome)
	}
	return err
}

// newBodies returns a maker of numbered bodies, each valid until the next. They
// are noise, so that no compression can flatter the result.
func newBodies() func(n int) []byte {
	body := make([]byte, bodySize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	return func(n int) []byte {
		binary.BigEndian.PutUint64(body, uint64(n))
		return body
	}
}
