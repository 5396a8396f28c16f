package port

import (
	"crypto/tls"
	"io"

	"jetbus/bridge/internal/foreign"
)

// opening is a client's first bytes.
type opening []byte

// minOpening is what a client of each protocol here sends before it waits for an answer.
const minOpening = 4

// readOpening takes more than it needs if that has come, so that a bridge can
// tell a foreign client from its first read.
func readOpening(r io.Reader) (opening, error) {
	o := make(opening, foreign.OpeningSize)
	n, err := io.ReadAtLeast(r, o, minOpening)
	return o[:n], err
}

// isTLS looks for a handshake record of version 3.x.
func (o opening) isTLS() bool { return o[0] == 0x16 && o[1] == 3 }

// isHTTP leaves out CONNECT, which is more likely to be a STOMP client's.
func (o opening) isHTTP() bool {
	switch string(o[:minOpening]) {
	case "GET ", "HEAD", "PUT ", "POST", "DELE", "PATC", "OPTI":
		return true
	default:
		return false
	}
}

// unread is what is left of an opening, to be read again.
type unread []byte

func (u *unread) readThen(rest io.Reader, p []byte) (int, error) {
	if len(*u) == 0 {
		return rest.Read(p)
	}
	n := copy(p, *u)
	*u = (*u)[n:]
	return n, nil
}

// plainConn embeds the concrete type, and so keeps CloseWrite and the
// unexported method through which [net.Buffers] makes one writev.
type plainConn struct {
	socket
	unread unread
}

func (c *plainConn) Read(p []byte) (int, error) { return c.unread.readThen(c.socket, p) }

// WriteTo hides the socket's own, which would skip the opening.
func (c *plainConn) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, struct{ io.Reader }{c}) }

// secureConn keeps ConnectionState, from which net/http sets Request.TLS.
type secureConn struct {
	*tls.Conn
	unread unread
}

func (c *secureConn) Read(p []byte) (int, error) { return c.unread.readThen(c.Conn, p) }
