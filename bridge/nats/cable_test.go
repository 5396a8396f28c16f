package nats_test

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
)

// cable joins a bridge to its server, and can fail.
type cable struct {
	server *server.Server
	// stalled is locked while no byte gets to the server.
	stalled sync.RWMutex
	// stuck says that some wait for that to end.
	stuck chan struct{}
	// fuse, if positive, is how many more bytes come from the server before the connection that has the last breaks.
	fuse atomic.Int64

	mu    sync.Mutex
	isCut bool
	ends  []net.Conn
}

func (c *cable) InProcessConn() (net.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isCut {
		return nil, errors.New("the cable is cut")
	}
	far, err := c.server.InProcessConn()
	if err != nil {
		return nil, err
	}
	near, middle := net.Pipe()
	c.ends = append(c.ends, far, middle)
	carry := func(to io.WriteCloser, from net.Conn) {
		_, _ = io.Copy(to, from) // until either end closes
		to.Close()
	}
	go carry(fused{middle, c}, far)
	go carry(stalling{far, c}, middle)
	return near, nil
}

type fused struct {
	io.WriteCloser
	cable *cable
}

func (f fused) Write(p []byte) (int, error) {
	if left := f.cable.fuse.Add(-int64(len(p))) + int64(len(p)); left > 0 && left <= int64(len(p)) {
		p = p[:left-1] // a short write ends the copying
	}
	return f.WriteCloser.Write(p)
}

type stalling struct {
	io.WriteCloser
	cable *cable
}

func (s stalling) Write(p []byte) (int, error) {
	if !s.cable.stalled.TryRLock() {
		select {
		case s.cable.stuck <- struct{}{}:
		default:
		}
		s.cable.stalled.RLock()
	}
	defer s.cable.stalled.RUnlock()
	return s.WriteCloser.Write(p)
}

func (c *cable) setCut(isCut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isCut = isCut; isCut {
		for _, end := range c.ends {
			end.Close()
		}
	}
}
