package web

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// closeTimeout is how long a peer has to answer a WebSocket's close.
const closeTimeout = time.Second

func isWebSocketPath(r *http.Request) bool {
	return strings.EqualFold(strings.TrimSuffix(r.URL.Path, "/"), "/$servicebus/websocket")
}

// serveWebSocket gives serve the binary messages as one stream.
func serveWebSocket(w http.ResponseWriter, r *http.Request, serve func(context.Context, net.Conn)) {
	h := &hijacker{ResponseWriter: w}
	ws, err := websocket.Accept(h, r, &websocket.AcceptOptions{
		Subprotocols:       []string{"AMQPWSB10", "amqp"},
		InsecureSkipVerify: true, // Browsers has checked the origin
	})
	if err != nil {
		return // Accept has answered
	}
	// The stream outlasts the request's context, so that serve can say why it ends.
	conn := &webSocket{Conn: h.socket, ws: ws, stream: websocket.NetConn(context.Background(), ws, websocket.MessageBinary)}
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

// webSocket takes its deadlines from the socket. Those of the library's stream
// cut the connection, which leaves no way to tell the peer why.
type webSocket struct {
	net.Conn
	ws     *websocket.Conn
	stream net.Conn
}

func (c *webSocket) Read(p []byte) (int, error)  { return c.stream.Read(p) }
func (c *webSocket) Write(p []byte) (int, error) { return c.stream.Write(p) }

func (c *webSocket) Close() error {
	defer time.AfterFunc(closeTimeout, func() { c.Conn.Close() }).Stop()
	return c.ws.Close(websocket.StatusNormalClosure, "")
}
