package client

import (
	"context"
	"net"
	"net/url"
	"runtime"
	"sync"
	"time"
)

const (
	// batchLimit is how many bytes may wait for the socket before a write blocks.
	batchLimit = 256 << 10
	// closeGrace is how long a close waits for a broker that does not read.
	closeGrace = time.Second
)

// batched has a protocol write through a [batchWriter].
func batched(open opener) opener {
	return func(ctx context.Context, nc net.Conn, host string, user *url.Userinfo) (Conn, error) {
		w := &batchWriter{Conn: nc, flushed: make(chan struct{})}
		w.changed.L = &w.mu
		go w.flush()
		conn, err := open(ctx, w, host, user)
		if err != nil {
			nc.Close()
			w.Close()
			return nil, err
		}
		return batchedConn{conn, nc}, nil
	}
}

type batchedConn struct {
	Conn
	socket net.Conn
}

func (c batchedConn) Close() error {
	_ = c.socket.SetWriteDeadline(time.Now().Add(closeGrace)) // it fails only on one that is closed
	return c.Conn.Close()
}

// batchWriter joins the frames that come during one write to the socket into the next, and never waits for more.
// Both libraries make a system call for each frame, which would be most of the cost of a message.
type batchWriter struct {
	net.Conn
	flushed chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	waiting []byte
	err     error
}

func (w *batchWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.waiting) >= batchLimit && w.err == nil {
		w.changed.Wait()
	}
	if w.err != nil {
		return 0, w.err
	}
	w.waiting = append(w.waiting, p...)
	w.changed.Broadcast()
	return len(p), nil
}

// SetWriteDeadline keeps go-amqp, which sets one for each frame, from undoing that of a close.
func (w *batchWriter) SetWriteDeadline(time.Time) error { return nil }

// Close first writes what is waiting.
func (w *batchWriter) Close() error {
	w.fail(net.ErrClosed)
	<-w.flushed
	return w.Conn.Close()
}

func (w *batchWriter) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = err
	w.changed.Broadcast()
}

func (w *batchWriter) flush() {
	defer close(w.flushed)
	for batch := w.next(nil); len(batch) > 0; batch = w.next(batch[:0]) {
		if _, err := w.Conn.Write(batch); err != nil {
			w.fail(err)
			return
		}
	}
}

// next swaps an empty buffer for the waiting bytes. There are none only after a close.
func (w *batchWriter) next(empty []byte) (batch []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.waiting) == 0 && w.err == nil {
		w.changed.Wait()
	}
	w.mu.Unlock()
	runtime.Gosched() // so that a writer with more at hand adds it
	w.mu.Lock()
	batch, w.waiting = w.waiting, empty
	w.changed.Broadcast()
	return batch
}
