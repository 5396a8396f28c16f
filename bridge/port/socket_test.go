package port

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"testing"
	"time"
)

func socketPair(t *testing.T) (ours, theirs socket) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dialled, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	accepted, acceptErr := listener.AcceptTCP()
	if err := errors.Join(err, acceptErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		dialled.Close()
		accepted.Close()
	})
	return newSocket(accepted), newSocket(dialled)
}

func TestSmallWritesArriveWholeThroughASocketThatFills(t *testing.T) {
	ours, theirs := socketPair(t)
	if err := ours.SetWriteBuffer(4 << 10); err != nil {
		t.Fatal(err)
	}
	sent := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent) // it never fails
	go func() {
		defer ours.Close()
		for part := range slices.Chunk(sent, 15_000) {
			if n, err := ours.Write(part); n != len(part) || err != nil {
				t.Errorf("wrote %d of %d bytes: %v", n, len(part), err)
			}
		}
	}()
	var got bytes.Buffer
	_, err := io.CopyBuffer(struct{ io.Writer }{&got}, struct{ io.Reader }{theirs}, make([]byte, 1000))
	if err != nil || !bytes.Equal(got.Bytes(), sent) {
		t.Errorf("%d bytes that are not the %d sent: %v", got.Len(), len(sent), err)
	}
}

func TestASocketFailsAsAnyConnectionDoes(t *testing.T) {
	want := func(op string, cause error, call func([]byte) (int, error)) {
		t.Helper()
		n, err := call(make([]byte, 10))
		if failed, ok := errors.AsType[*net.OpError](err); n != 0 || !ok || failed.Op != op || cause != nil && !errors.Is(err, cause) {
			t.Errorf("got %d, %v; want a %s that fails with %v", n, err, op, cause)
		}
	}
	ours, theirs := socketPair(t)
	_ = ours.SetDeadline(time.Unix(1, 0))
	want("read", os.ErrDeadlineExceeded, ours.Read)
	want("write", os.ErrDeadlineExceeded, ours.Write)

	_ = ours.SetDeadline(time.Time{})
	_ = theirs.SetLinger(0)
	theirs.Close()
	want("read", nil, ours.Read) // a reset is not the end of the input
	want("write", nil, ours.Write)

	ours.Close()
	want("read", net.ErrClosed, ours.Read)
	want("write", net.ErrClosed, ours.Write)
}
