package tunnel

import (
	"cmp"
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
// only ends its writing, it looks at a deadline only when it has to wait, and
// its errors are not those of package net.
type conn struct {
	stream *yamux.Stream
	// reading lets Close wait until a Read has returned.
	reading sync.Mutex

	mu              sync.Mutex
	closed          bool
	readBy, writeBy time.Time
}

func (c *conn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if err := c.check(&c.readBy); err != nil {
		return 0, err
	}
	n, err := c.stream.Read(p)
	if n < smallRead {
		c.stream.Shrink()
	}
	if err = c.explain(err); n > 0 {
		return n, nil // only the window's update has failed, and more may be there to read
	}
	return 0, err
}

func (c *conn) Write(p []byte) (int, error) {
	if err := c.check(&c.writeBy); err != nil {
		return 0, err
	}
	n, err := c.stream.Write(p)
	return n, c.explain(err)
}

func (c *conn) check(deadline *time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return net.ErrClosed
	case !deadline.IsZero() && time.Until(*deadline) <= 0:
		return os.ErrDeadlineExceeded
	default:
		return nil
	}
}

func (c *conn) explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, yamux.ErrConnectionWriteTimeout) {
		c.stream.Session().Close() // nobody knows now whether that frame is sent
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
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
		_ = c.stream.SetReadDeadline(time.Time{})
		c.reading.Unlock()
		_, _ = io.Copy(io.Discard, c.stream)
	}()
	return nil
}

// Broken is closed when the pipe ends. What arrived before that can still be read.
func (c *conn) Broken() <-chan struct{} { return c.stream.Session().CloseChan() }

func (c *conn) SetDeadline(t time.Time) error {
	return cmp.Or(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) SetReadDeadline(t time.Time) error {
	return c.set(&c.readBy, c.stream.SetReadDeadline, t)
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	return c.set(&c.writeBy, c.stream.SetWriteDeadline, t)
}

// set must not undo the deadline by which Close ends a wait.
func (c *conn) set(deadline *time.Time, inStream func(time.Time) error, t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	*deadline = t
	return inStream(t)
}

func (c *conn) LocalAddr() net.Addr  { return c.stream.LocalAddr() }
func (c *conn) RemoteAddr() net.Addr { return c.stream.RemoteAddr() }

// subject is an end of a pipe as an address.
type subject string

func (subject) Network() string  { return "nats" }
func (s subject) String() string { return string(s) }

func (p *pipe) LocalAddr() net.Addr  { return subject(p.local) }
func (p *pipe) RemoteAddr() net.Addr { return subject(p.remote) }
