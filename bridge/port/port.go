// Package port lets one TCP port speak HTTP beside AMQP or STOMP, each with or
// without TLS. The Service Bus SDKs take one port from a connection string for
// all of them, and Artemis's clients open their WebSockets on the STOMP port.
//
// The bytes by which a client is recognised can still be read from the connection
// that is handed on, and a client that is turned away hears why in its own protocol.
package port

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"jetbus/bridge/internal/hangup"
	"jetbus/bridge/internal/login"
)

// openingTimeout runs until a connection has shown what it speaks, TLS handshake included.
const openingTimeout = 30 * time.Second

// Port is what is served on one address.
type Port struct {
	// TLS answers a client that starts a handshake. With nil it is refused.
	TLS *tls.Config
	// TLSOnly refuses the other clients.
	TLSOnly bool
	// Bridge takes whatever is not HTTP. With nil, HTTP takes everything.
	Bridge  func(context.Context, net.Conn)
	HTTP    http.Handler
	Clients Clients
	// Seats limits the HTTP connections. Ports may share it.
	Seats Seats
	Log   zerolog.Logger
}

// Serve speaks to a client until its connection is over, and closes it.
func (p *Port) Serve(ctx context.Context, socket *net.TCPConn) {
	defer socket.Close()
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	conn, first, err := p.open(socket)
	if secure, ok := conn.(*secureConn); ok {
		ctx = login.WithTLS(ctx, secure.ConnectionState())
	}
	switch {
	case !stop():
	case err != nil:
		p.logFailure(socket, err)
	case p.Bridge == nil || first.isHTTP():
		p.ServeWeb(ctx, conn)
	default:
		p.Bridge(ctx, conn)
	}
}

// open ends TLS if the client starts it, and returns the first bytes of what
// it then says. They can still be read from the connection.
func (p *Port) open(socket *net.TCPConn) (net.Conn, opening, error) {
	_ = socket.SetDeadline(time.Now().Add(openingTimeout)) // if the socket is dead, the read says so
	first, err := readOpening(socket)
	if err != nil {
		return nil, first, err
	}
	var conn net.Conn = &plainConn{newSocket(socket), unread(first)}
	switch {
	case first.isTLS() && p.TLS == nil:
		return nil, first, refuse(socket, handshakeFailure, "the client starts TLS, "+p.Clients.whoStartsTLS+
			`, but the broker has no certificate: make one with "jetbus cert", and serve with --tls-cert and --tls-key`)
	case first.isTLS():
		if conn, first, err = p.secure(conn); err != nil {
			return nil, first, err
		}
	case p.TLSOnly:
		answer := p.Clients.tlsRequired
		if first.isHTTP() {
			answer = badRequest
		}
		return nil, first, refuse(socket, answer, "the client does not start TLS, which this port requires: "+p.Clients.startTLS)
	}
	return conn, first, socket.SetDeadline(time.Time{})
}

func (p *Port) secure(plain net.Conn) (net.Conn, opening, error) {
	conn := tls.Server(plain, p.TLS)
	if err := conn.Handshake(); err != nil {
		return nil, nil, refusal("the TLS handshake failed; the client must trust the certificate's authority, " +
			"and connect to a name that the certificate has: " + err.Error())
	}
	first, err := readOpening(conn)
	return &secureConn{conn, unread(first)}, first, err
}

// refusal is a failure that the user can mend.
type refusal string

func (r refusal) Error() string { return string(r) }

// What a refused client hears, in its own protocol.
const (
	handshakeFailure = "\x15\x03\x03\x00\x02\x02\x28"
	badRequest       = "HTTP/1.0 400 Bad Request\r\n\r\nThis port requires HTTPS.\n"
)

// lingerTimeout is how long a peer has to take last words.
const lingerTimeout = time.Second

func refuse(conn *net.TCPConn, answer, why string) error {
	_ = conn.SetDeadline(time.Now().Add(lingerTimeout))
	_, _ = io.WriteString(conn, answer) // why is the error to report
	hangup.Gently(conn, lingerTimeout)
	return refusal(why)
}

// logFailure spares the log those that merely come and go, as health checks do.
func (p *Port) logFailure(conn net.Conn, err error) {
	level := zerolog.DebugLevel
	if _, refused := errors.AsType[refusal](err); refused {
		level = zerolog.WarnLevel
	}
	p.Log.WithLevel(level).Stringer("remote", conn.RemoteAddr()).Err(err).Msg("a connection ended before it was served")
}
