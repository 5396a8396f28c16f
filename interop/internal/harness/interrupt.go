package harness

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// Interruptible returns a context that ends at a signal to stop, or when a write to the returned
// writer fails, as it does once head has gone. The caller lives on to stop its brokers.
func Interruptible(progress io.Writer) (context.Context, io.Writer) {
	// SIGPIPE must not end the context, since a client that has died raises it too. Nor is it ignored, which children would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signalled, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancelCause(signalled)
	return ctx, watched{progress, cancel}
}

type watched struct {
	out    io.Writer
	failed context.CancelCauseFunc
}

func (w watched) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if err != nil {
		w.failed(err)
	}
	return n, err
}
