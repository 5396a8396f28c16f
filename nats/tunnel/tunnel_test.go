package tunnel_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/net/nettest"

	"jetbus/internal/natstest"
	"jetbus/nats/tunnel"
)

const base = "$JETBUS.relay"

// onlyTheBase lets a client use no other subject, and sends small messages.
const onlyTheBase = `max_payload: 8192
authorization { users: [{user: u, password: p, permissions: {publish: "$JETBUS.relay.>", subscribe: "$JETBUS.relay.>"}}] }`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// node is an endpoint whose socket to the server can misbehave.
type node struct {
	*tunnel.Endpoint
	nc *nats.Conn
	// frozen is locked to keep the node from reading.
	frozen sync.RWMutex
}

const losable = "a write with this is lost"

type socket struct {
	net.Conn
	node *node
}

func (s socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.node.frozen.RLock()
	defer s.node.frozen.RUnlock()
	return n, err
}

func (s socket) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(losable)) {
		return len(p), nil
	}
	return s.Conn.Write(p)
}

func (n *node) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	if err != nil {
		return nil, err
	}
	return socket{conn, n}, nil
}

func join(t testing.TB, s *server.Server, id string) *node {
	n := new(node)
	n.nc = must(nats.Connect(s.ClientURL(), nats.UserInfo("u", "p"), nats.SetCustomDialer(n),
		nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.ReconnectBufSize(-1)))
	n.Endpoint = must(tunnel.Listen(n.nc, base, id, zerolog.Nop()))
	t.Cleanup(func() {
		n.Close()
		n.nc.Close()
	})
	return n
}

func pair(t testing.TB, conf string) (s *server.Server, a, b *node) {
	s = natstest.Start(t, conf)
	return s, join(t, s, "a"), join(t, s, "b")
}

// connect returns both ends of a connection to the node b. A hang fails after a minute.
func connect(t testing.TB, a, b *node) (near, far net.Conn) {
	near, far = must(a.Endpoint.Dial(t.Context(), "b")), must(b.Accept())
	for _, conn := range []net.Conn{near, far} {
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
	}
	return near, far
}

func closeWrite(conn net.Conn) { _ = conn.(interface{ CloseWrite() error }).CloseWrite() }

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func carries(t *testing.T, from, to net.Conn) {
	t.Helper()
	must(io.WriteString(from, "x"))
	if _, err := io.ReadFull(to, make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
}

type breakable interface{ Broken() <-chan struct{} }

func breaks(t *testing.T, conns ...net.Conn) {
	t.Helper()
	for _, conn := range conns {
		if data, err := io.ReadAll(conn); len(data) > 0 || !errors.Is(err, tunnel.ErrBroken) {
			t.Fatalf("read %.20q and %v", data, err)
		}
		<-conn.(breakable).Broken()
		if _, err := io.WriteString(conn, "x"); !errors.Is(err, tunnel.ErrBroken) {
			t.Fatalf("a write returns %v", err)
		}
	}
}

func TestItIsANetConn(t *testing.T) {
	_, a, b := pair(t, "")
	nettest.TestConn(t, func() (near, far net.Conn, stop func(), err error) {
		near, far = connect(t, a, b)
		return near, far, func() { near.Close(); far.Close() }, nil
	})
}

func TestManyConnectionsEchoAtOnceWithinTheSubjectsAndThePayload(t *testing.T) {
	_, a, b := pair(t, onlyTheBase)
	var echoes sync.WaitGroup
	for i := range 40 {
		near, far := connect(t, a, b)
		data := noise(byte(i), i*i<<10)
		echoes.Go(func() { must(io.Copy(far, far)); far.Close() })
		echoes.Go(func() { must(near.Write(data)); closeWrite(near) })
		echoes.Go(func() {
			if echo, err := io.ReadAll(near); err != nil || !bytes.Equal(echo, data) {
				t.Errorf("%d of %d bytes came back, and %v", len(echo), len(data), err)
			}
		})
	}
	echoes.Wait()
}

func TestStalledReadersHoldUpOnlyTheirOwnWriters(t *testing.T) {
	_, a, b := pair(t, "")
	const stalled, window = 40, 256 << 10 // together far over the pipe's window
	var written atomic.Int64
	var writers sync.WaitGroup
	var readers []net.Conn
	for range stalled {
		near, far := connect(t, a, b)
		readers = append(readers, far)
		writers.Go(func() {
			for range 2 * window >> 12 {
				written.Add(int64(must(near.Write(make([]byte, 1<<12)))))
			}
		})
	}
	natstest.Await(t, "the windows are full", func() bool { return written.Load() >= stalled*window })
	near, far := connect(t, a, b)
	carries(t, near, far)
	if n := written.Load(); n != stalled*window {
		t.Errorf("%d bytes were taken that nobody reads", n)
	}
	for _, reader := range readers {
		reader.Close() // which must free its writer
	}
	writers.Wait()
}

func TestWhatWasWrittenOutlivesItsEndpoint(t *testing.T) {
	_, a, b := pair(t, onlyTheBase)
	near, far := connect(t, a, b)
	data := noise(0, 200<<10)
	must(far.Write(data))
	b.Close()
	b.nc.Close()
	<-near.(breakable).Broken()
	if got, _ := io.ReadAll(near); !bytes.Equal(got, data) {
		t.Errorf("%d of %d bytes arrived", len(got), len(data))
	}
	breaks(t, near, far)
	_, accepting := b.Accept()
	if _, dialing := b.Endpoint.Dial(t.Context(), "a"); !errors.Is(accepting, net.ErrClosed) || !errors.Is(dialing, net.ErrClosed) {
		t.Errorf("after Close: %v, %v", accepting, dialing)
	}
}

func TestErrorsAreThoseOfASocket(t *testing.T) {
	_, a, b := pair(t, "")
	near, _ := connect(t, a, b)
	_ = near.SetDeadline(time.Now())
	if _, err := near.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("past the deadline: %v", err)
	}
	_ = near.SetDeadline(time.Time{})
	go near.Close()
	if _, err := near.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestALostMessageBreaksBothEnds(t *testing.T) {
	t.Parallel()
	_, a, b := pair(t, "")
	near, far := connect(t, a, b)
	carries(t, near, far)
	must(io.WriteString(near, losable))
	breaks(t, far, near)
	near, far = connect(t, a, b)
	carries(t, near, far)
}

func TestAPeerThatDiedIsNoticedAndReachedOnceItIsBack(t *testing.T) {
	t.Parallel()
	s, a, b := pair(t, onlyTheBase)
	near, _ := connect(t, a, b)
	b.nc.Close()
	breaks(t, near)
	if _, err := a.Endpoint.Dial(t.Context(), "b"); err == nil {
		t.Fatal("reached a node that is not there")
	}
	for range 2 { // the second time, nothing has told a that its pipe is dead
		b = join(t, s, "b")
		near, far := connect(t, a, b)
		carries(t, far, near)
		b.nc.Close()
	}
}

func TestAFrozenPeerIsNoticedAndReachedOnceItWakes(t *testing.T) {
	t.Parallel()
	_, a, b := pair(t, "")
	near, far := connect(t, a, b)
	b.frozen.Lock()
	wake := sync.OnceFunc(b.frozen.Unlock)
	defer wake()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := a.Endpoint.Dial(ctx, "b"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("dialing gives %v", err)
	}
	breaks(t, near)
	wake()
	breaks(t, far)
	near, far = connect(t, a, b)
	carries(t, near, far)
}

func TestConnectionsEndWithTheServerAndNewOnesWorkOnItsReturn(t *testing.T) {
	s, a, b := pair(t, "")
	near, far := connect(t, a, b)
	restart := natstest.Stop(t, s, "")
	breaks(t, near, far)
	restart()
	natstest.Await(t, "both are back", func() bool { return a.nc.IsConnected() && b.nc.IsConnected() && b.nc.Flush() == nil })
	near, far = connect(t, a, b)
	carries(t, near, far)
}

func TestStrayMessagesDisturbNothing(t *testing.T) {
	_, a, b := pair(t, "")
	near, far := connect(t, a, b)
	for _, subject := range []string{".b.in.stray", ".b.out.stray", ".b.what.ever"} {
		for _, data := range [][]byte{nil, {1}, make([]byte, 16), make([]byte, 99), append(make([]byte, 8), noise(0, 99)...), noise(0, 99)} {
			for _, reply := range []string{"", "elsewhere", base + ".c.out.stray"} {
				if err := a.nc.PublishMsg(&nats.Msg{Subject: base + subject, Reply: reply, Data: data}); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	carries(t, near, far)
}

func BenchmarkThroughput(b *testing.B) {
	_, from, to := pair(b, "")
	near, far := connect(b, from, to)
	go io.Copy(io.Discard, far) //nolint:errcheck // it ends with the endpoint
	data := make([]byte, 32<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		must(near.Write(data))
	}
}
