package tunnel

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// ErrBroken reports that a connection has ended with the pipe under it.
var ErrBroken = errors.New("the tunnel to the other node is broken")

// smallRead is the size under which a read is taken to mean that a burst is over.
const smallRead = 1 << 10

// conn makes a stream behave as a TCP connection does. A stream's own Close
// only ends its writing, and its errors are not those of package net.
type conn struct {
	stream *yamux.Stream
	// reading is held by Read, and after Close by the goroutine that discards.
	reading sync.Mutex
	// mu keeps a new deadline from undoing the one by which Close ends a wait.
	mu     sync.Mutex
	closed bool
}

func (c *conn) Read(p []byte) (int, error) {
	if c.isClosed() {
		return 0, net.ErrClosed
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	n, err := c.stream.Read(p)
	if n < smallRead {
		c.stream.Shrink()
	}
	return n, c.explain(err)
}

func (c *conn) Write(p []byte) (int, error) {
	if c.isClosed() {
		return 0, net.ErrClosed
	}
	n, err := c.stream.Write(p)
	return n, c.explain(err)
}

func (c *conn) explain(err error) error {
	if errors.Is(err, yamux.ErrConnectionWriteTimeout) {
		c.stream.Session().Close() // nobody knows now whether that frame is sent
	}
	switch {
	case err == nil:
		return nil
	case c.isClosed():
		return net.ErrClosed
	case errors.Is(err, yamux.ErrTimeout):
		return os.ErrDeadlineExceeded
	case c.stream.Session().IsClosed():
		return ErrBroken
	default:
		return err
	}
}

// CloseWrite gives the peer an EOF, after all that was written.
func (c *conn) CloseWrite() error { return c.stream.Close() }

// Close does not wait for the peer, and discards what that still writes, which
// would otherwise keep it waiting for room.
func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	c.closed = true
	_ = c.stream.SetDeadline(time.Now()) // none of these can fail but with the pipe
	go func() {
		_ = c.stream.Close()
		c.reading.Lock()
		defer c.reading.Unlock()
		_ = c.stream.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, c.stream)
	}()
	return nil
}

// Broken is closed when the pipe ends. What arrived before that can still be read.
func (c *conn) Broken() <-chan struct{} { return c.stream.Session().CloseChan() }

func (c *conn) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

func (c *conn) SetDeadline(t time.Time) error      { return c.set(c.stream.SetDeadline, t) }
func (c *conn) SetReadDeadline(t time.Time) error  { return c.set(c.stream.SetReadDeadline, t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.set(c.stream.SetWriteDeadline, t) }

func (c *conn) set(deadline func(time.Time) error, t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	return deadline(t)
}

func (c *conn) LocalAddr() net.Addr  { return c.stream.LocalAddr() }
func (c *conn) RemoteAddr() net.Addr { return c.stream.RemoteAddr() }

// subject is an end of a pipe as an address.
type subject string

func (subject) Network() string  { return "nats" }
func (s subject) String() string { return string(s) }

func (p *pipe) LocalAddr() net.Addr  { return subject(p.local) }
func (p *pipe) RemoteAddr() net.Addr { return subject(p.remote) }
