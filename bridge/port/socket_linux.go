//go:build !race

package port

import (
	"net"
	"os"
	"syscall"
	"unsafe"
)

// maxBrief is the most bytes that a system call may move without telling Go's scheduler.
//
// Telling it wakes the runtime's monitor thread, which then polls every 20 µs. With
// clients that send a message at a time, that took a tenth of the broker's CPU time.
// The socket never blocks, so a small call is over before anything could be gained.
const maxBrief = 16 << 10

// socket is a TCP connection whose small reads and writes are cheap.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn
}

func newSocket(conn *net.TCPConn) socket {
	raw, _ := conn.SyscallConn() // it fails only for a nil connection
	return socket{conn, raw}
}

func (s socket) Read(p []byte) (int, error) {
	if len(p) == 0 || len(p) > maxBrief {
		return s.TCPConn.Read(p)
	}
	c := call{bytes: p}
	if s.raw.Read(c.read) != nil || c.moved == 0 && c.errno == 0 {
		return s.TCPConn.Read(p) // to word the deadline, the close or the end of the input
	}
	return c.moved, s.explain("read", c.errno)
}

func (s socket) Write(p []byte) (int, error) {
	if len(p) == 0 || len(p) > maxBrief {
		return s.TCPConn.Write(p)
	}
	c := call{bytes: p}
	if s.raw.Write(c.write) != nil {
		n, err := s.TCPConn.Write(p[c.moved:]) // likewise
		return c.moved + n, err
	}
	return c.moved, s.explain("write", c.errno)
}

func (s socket) explain(op string, errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return &net.OpError{Op: op, Net: "tcp", Source: s.LocalAddr(), Addr: s.RemoteAddr(), Err: os.NewSyscallError(op, errno)}
}

// call is a read or a write. Its methods report false if they must wait for the socket.
type call struct {
	bytes []byte
	moved int
	errno syscall.Errno
}

func (c *call) read(fd uintptr) bool { return c.move(syscall.SYS_READ, fd) }

func (c *call) write(fd uintptr) bool {
	for c.moved < len(c.bytes) && c.errno == 0 {
		if !c.move(syscall.SYS_WRITE, fd) {
			return false
		}
	}
	return true
}

func (c *call) move(trap, fd uintptr) bool {
	rest := c.bytes[c.moved:]
	switch n, _, errno := syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest))); errno {
	case 0:
		c.moved += int(n)
	case syscall.EAGAIN:
		return false
	case syscall.EINTR: // nothing moved, so the caller tries again
	default:
		c.errno = errno
	}
	return true
}
