package port

import (
	"context"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// What an HTTP client may use.
const (
	maxHeaderSize = 64 << 10
	// seatTimeout is how long a connection waits for its turn.
	seatTimeout  = 30 * time.Second
	readTimeout  = 30 * time.Second
	writeTimeout = 2 * time.Minute
	idleTimeout  = 2 * time.Minute
)

// Seats has room for the HTTP connections that are served at once. One that
// becomes a WebSocket gives up its seat.
type Seats chan struct{}

// crowded ends keep-alive, so that idle connections never have more than half
// of the seats. Closing idle ones instead would race with their next requests.
func (s Seats) crowded() bool { return len(s) > cap(s)/2 }

// ServeWeb speaks HTTP on a connection until that is over.
func (p *Port) ServeWeb(ctx context.Context, conn net.Conn) {
	select {
	case p.Seats <- struct{}{}:
	case <-time.After(seatTimeout):
		p.logFailure(conn, refusal("too many HTTP connections are busy"))
		return
	case <-ctx.Done():
		return
	}
	c := &httpConn{port: p, released: make(chan struct{})}
	server := &http.Server{
		Handler: c, ConnState: c.onState, BaseContext: func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: maxHeaderSize, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: log.New(p.Log, "", 0),
	}
	_ = server.Serve(&listenerOf{conn, conn.LocalAddr()}) // it returns once it has taken the one connection
	select {
	case <-c.released:
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.Background(), lingerTimeout)
		defer cancel()
		if server.Shutdown(grace) != nil {
			_ = server.Close() // it can fail only at a listener
		}
		<-c.released
	}
	<-p.Seats
	c.handling.Wait()
}

// httpConn follows a connection through an [http.Server].
type httpConn struct {
	port *Port
	// released is closed when the server is done with the connection. A handler
	// that has hijacked it runs on.
	released chan struct{}
	handling sync.WaitGroup
}

func (c *httpConn) onState(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed || state == http.StateHijacked {
		close(c.released)
	}
}

func (c *httpConn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.handling.Add(1)
	defer c.handling.Done()
	if c.port.Seats.crowded() {
		w.Header().Set("Connection", "close")
	}
	c.port.HTTP.ServeHTTP(w, r)
}

// listenerOf is a listener that has one connection.
type listenerOf struct {
	conn    net.Conn
	address net.Addr
}

func (l *listenerOf) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l *listenerOf) Addr() net.Addr { return l.address }
func (*listenerOf) Close() error     { return nil }
