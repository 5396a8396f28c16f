package web

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
)

const (
	// closeTimeout is how long a peer has to answer a WebSocket's close.
	closeTimeout = time.Second
	// maxRead bounds a read, since the library waits to fill it, and a large
	// message that arrives slowly must not look like silence.
	maxRead = 16 << 10
)

// binding is how a protocol travels in a WebSocket.
type binding struct {
	// subprotocols are in order of preference. A client may also offer none.
	subprotocols []string
	// text sends what is valid UTF-8 as a text message, which a page gets as a string.
	text bool
}

var (
	amqpBinding  = binding{subprotocols: []string{"AMQPWSB10", "amqp"}}
	stompBinding = binding{subprotocols: []string{"v12.stomp", "v11.stomp", "v10.stomp", "stomp"}, text: true}
)

// upgrade gives serve the WebSocket as a connection: it reads the messages as
// one stream, and each of its writes is one message.
func (b binding) upgrade(w http.ResponseWriter, r *http.Request, serve func(context.Context, net.Conn)) {
	h, conn := &hijacker{ResponseWriter: w}, &webSocket{text: b.text, writing: make(chan struct{}, 1)}
	ws, err := websocket.Accept(h, r, &websocket.AcceptOptions{
		Subprotocols:       b.subprotocols,
		InsecureSkipVerify: true, // Browsers has checked the origin
		OnPingReceived:     conn.answerPing,
	})
	if err != nil {
		return // Accept has answered
	}
	ws.SetReadLimit(-1) // no message is held whole, and serve limits what is in them
	conn.Conn, conn.ws = h.socket, ws
	defer conn.Close()
	serve(r.Context(), conn)
}

// hijacker notes the socket that a WebSocket takes over.
type hijacker struct {
	http.ResponseWriter
	socket net.Conn
}

func (h *hijacker) Hijack() (_ net.Conn, buffers *bufio.ReadWriter, err error) {
	h.socket, buffers, err = http.NewResponseController(h.ResponseWriter).Hijack()
	return h.socket, buffers, err
}

// webSocket takes its deadlines from the socket, and gives the library no
// context that ends. That would cut the connection, which leaves no way to tell
// the peer why.
type webSocket struct {
	net.Conn
	ws   *websocket.Conn
	text bool
	// message is the one that is partly read, if any.
	message io.Reader
	// writing is a lock that keeps a pong out of the middle of a message.
	writing chan struct{}
	// ping is the latest that awaits its pong, which is all that needs one.
	ping atomic.Pointer[[]byte]
}

// answerPing stands in for the library, which cuts the connection if a slow
// reader keeps a pong waiting for five seconds.
func (c *webSocket) answerPing(_ context.Context, payload []byte) (libraryAnswers bool) {
	const finalPong = 0x8a
	if c.ping.Swap(new(bytes.Clone(payload))) == nil {
		go func() {
			c.writing <- struct{}{}
			defer func() { <-c.writing }()
			payload := *c.ping.Swap(nil)
			_, _ = c.Conn.Write(append([]byte{finalPong, byte(len(payload))}, payload...)) // the next read or write fails too
		}()
	}
	return false
}

func (c *webSocket) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if c.message == nil {
			_, c.message, err = c.ws.Reader(context.Background())
		} else if n, err = c.message.Read(p[:min(len(p), maxRead)]); errors.Is(err, io.EOF) {
			c.message, err = nil, nil
		}
	}
	switch {
	case err == nil:
		return n, nil
	case websocket.CloseStatus(err) != -1:
		return 0, io.EOF
	default:
		return 0, err // what came with an error is still masked
	}
}

func (c *webSocket) Write(p []byte) (int, error) {
	kind := websocket.MessageBinary
	if c.text && utf8.Valid(p) {
		kind = websocket.MessageText
	}
	c.writing <- struct{}{}
	defer func() { <-c.writing }()
	if err := c.ws.Write(context.Background(), kind, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// CloseWrite sends the close frame. Reads end with the peer's, or at their deadline.
func (c *webSocket) CloseWrite() error {
	go c.closeHandshake() //nolint:errcheck // a read meets the same failure
	return nil
}

// Close also awaits the handshake that CloseWrite began.
func (c *webSocket) Close() error {
	defer time.AfterFunc(closeTimeout, func() { c.Conn.Close() }).Stop()
	return c.closeHandshake()
}

func (c *webSocket) closeHandshake() error { return c.ws.Close(websocket.StatusNormalClosure, "") }
