package stomp

import (
	"io"
	"net"
	"sync/atomic"
	"time"

	"jetbus/bridge/internal/foreign"
)

// socket is the client's connection, as the frame reader sees it.
type socket struct {
	net.Conn
	// framed says that each frame needs a write of its own.
	framed bool
	// beforeRead runs whenever the reader is out of frames, and so may block.
	beforeRead func()
	// turns counts the starts and ends of reads: it is odd while one waits.
	turns atomic.Uint64
	// opening is the first bytes read, which tell a client of another protocol.
	opening []byte
}

func (s *socket) Read(p []byte) (int, error) {
	if s.beforeRead != nil {
		s.beforeRead()
	}
	s.turns.Add(1)
	defer s.turns.Add(1)
	n, err := s.Conn.Read(p)
	s.opening = append(s.opening, p[:min(n, foreign.OpeningSize-len(s.opening))]...)
	return n, err
}

// hangUp follows the last frame. To close a socket that has unread input resets
// it, which can destroy that frame, so this only bounds how long discard runs.
func (s *socket) hangUp() {
	if half, ok := s.Conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	_ = s.SetReadDeadline(time.Now().Add(lingerTimeout))
}

// discard reads until the client closes, or hangUp's time is over.
func (s *socket) discard() { _, _ = io.Copy(io.Discard, s.Conn) }
