//go:build interop

package faults

import (
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// link is a TCP proxy that can fail as a network does.
type link struct {
	address string
	target  atomic.Value
	gate    gate

	mu    sync.Mutex
	pairs map[*pair]bool
}

// pair is the two halves of a connection.
type pair struct {
	near, far *net.TCPConn
	gate      gate
}

// gate holds back all bytes, connections and hang-ups while it is locked, as a network that drops packets does.
type gate struct{ sync.RWMutex }

func (g *gate) pass() {
	g.RLock()
	defer g.RUnlock()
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
	l := &link{address: listener.Addr().String(), pairs: map[*pair]bool{}}
	l.target.Store(target)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(conn)
		}
	}()
	return l
}

func (l *link) part() { l.gate.Lock() }
func (l *link) heal() { l.gate.Unlock() }

// cut resets every connection at both ends.
func (l *link) cut() {
	for _, p := range l.open() {
		reset(p.near)
		reset(p.far)
	}
}

// halfOpen resets every connection at one end. The other hears nothing until mend, and then the bytes that were on their way.
func (l *link) halfOpen(seed uint64) (mend func()) {
	pairs, random := l.open(), rand.New(rand.NewPCG(seed, 0))
	for _, p := range pairs {
		p.gate.Lock()
		reset([]*net.TCPConn{p.near, p.far}[random.IntN(2)])
	}
	return func() {
		for _, p := range pairs {
			p.gate.Unlock()
		}
	}
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0) // it may have ended already
	conn.Close()
}

func (l *link) open() []*pair {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.pairs))
}

func (l *link) carry(near net.Conn) {
	l.gate.pass()
	far, err := net.Dial("tcp", l.target.Load().(string))
	if err != nil {
		near.Close()
		return
	}
	p := &pair{near: near.(*net.TCPConn), far: far.(*net.TCPConn)}
	l.mu.Lock()
	l.pairs[p] = true
	l.mu.Unlock()

	go l.copy(p, near, far)
	l.copy(p, far, near)

	l.mu.Lock()
	delete(l.pairs, p)
	l.mu.Unlock()
}

// copy passes any end on as a hang-up.
func (l *link) copy(p *pair, to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(gated{to, l, p}, gated{from, l, p})
}

// gated lets the news of a read or a write through only when the way is free.
type gated struct {
	conn net.Conn
	link *link
	pair *pair
}

func (g gated) Read(b []byte) (int, error) {
	defer g.pass()
	return g.conn.Read(b)
}

func (g gated) Write(b []byte) (int, error) {
	defer g.pass()
	return g.conn.Write(b)
}

func (g gated) pass() {
	g.link.gate.pass()
	g.pair.gate.pass()
}
