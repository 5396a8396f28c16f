// Package hangup ends a connection so that the peer gets its last words. To close a socket
// that has unread input resets it, which can destroy what is on its way. So a bridge shuts
// only its own direction, and discards the input for a while.
package hangup

import (
	"io"
	"net"
	"time"
)

// Linger is how long input is discarded after the last write.
const Linger = 2 * time.Second

// CloseWrite tells the peer that nothing more will come, where conn can do that.
func CloseWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // the peer may be gone already
	}
}

// Discard reads until the peer closes, or the connection's deadline.
func Discard(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// Gently shuts the output, and discards the input for up to wait.
func Gently(conn net.Conn, wait time.Duration) {
	_ = conn.SetDeadline(time.Now().Add(wait)) // if conn is dead, the read says so
	CloseWrite(conn)
	Discard(conn)
}
