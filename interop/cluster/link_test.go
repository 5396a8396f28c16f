//go:build interop

package cluster

import (
	"io"
	"net"
	"sync"
	"testing"
)

// link is a TCP proxy that can be cut. It then holds back all bytes, connections
// and hang-ups, as a network that drops packets does, and passes them on once healed.
type link struct {
	address string
	// gate is locked while the link is cut.
	gate sync.RWMutex
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func newLink(t *testing.T, target string) *link {
	t.Helper()
	listener := listen(t)
	l := &link{address: listener.Addr().String()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(conn, target)
		}
	}()
	return l
}

func (l *link) cut()  { l.gate.Lock() }
func (l *link) heal() { l.gate.Unlock() }

func (l *link) awaitWhole() {
	l.gate.RLock()
	defer l.gate.RUnlock()
}

func (l *link) carry(near net.Conn, target string) {
	l.awaitWhole()
	far, err := net.Dial("tcp", target)
	if err != nil {
		near.Close()
		return
	}
	go l.copy(near, far)
	l.copy(far, near)
}

func (l *link) copy(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(to, gated{from, l}) // any end is passed on as a hang-up
}

type gated struct {
	from io.Reader
	link *link
}

func (g gated) Read(p []byte) (int, error) {
	defer g.link.awaitWhole()
	return g.from.Read(p)
}
