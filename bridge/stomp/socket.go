package stomp

import (
	"net"
	"sync/atomic"
	"time"

	"jetbus/bridge/internal/foreign"
	"jetbus/bridge/internal/hangup"
)

// socket is the client's connection, with what the bridge notes of its reads.
type socket struct {
	net.Conn
	// framed says that each frame needs a write of its own.
	framed bool
	// turns counts the starts and ends of reads: it is odd while one waits.
	turns atomic.Uint64
	// opening is the first bytes read, which tell a client of another protocol.
	opening []byte
}

func (s *socket) Read(p []byte) (int, error) {
	s.turns.Add(1)
	defer s.turns.Add(1)
	n, err := s.Conn.Read(p)
	s.opening = append(s.opening, p[:min(n, foreign.OpeningSize-len(s.opening))]...)
	return n, err
}

// input is what the frame reader turns to when it is out of frames.
type input struct{ *conn }

func (c input) Read(p []byte) (int, error) {
	if c.arrival == nil {
		if err := c.visit.Admit(c.in.Held()); err != nil {
			return 0, err
		}
		return c.socket.Read(p)
	}
	c.flush()
	c.broker.Throttle()
	return c.arrival.Read(p, c.in.Held())
}

// hangUp follows the last frame, and bounds how long the input is still discarded.
func (s *socket) hangUp() {
	hangup.CloseWrite(s.Conn)
	_ = s.SetReadDeadline(time.Now().Add(hangup.Linger))
}
