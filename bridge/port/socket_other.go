//go:build !linux || race

package port

import "net"

// socket makes only ordinary system calls. The race detector must see them, to know what a socket puts in order.
type socket struct{ *net.TCPConn }

func newSocket(conn *net.TCPConn) socket { return socket{conn} }
