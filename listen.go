package jetbus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"
)

// acceptRetry is the pause after a failed accept, which most often means that
// the process is out of file descriptors.
const acceptRetry = 100 * time.Millisecond

// listener is a port for one protocol. It is off if Listener is nil.
type listener struct {
	net.Listener
	protocol string
}

func listen(protocol, address string, allowAnonymous bool) (listener, error) {
	if address == "" {
		return listener{}, nil
	}
	flag := "--" + strings.ToLower(protocol)
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return listener{}, fmt.Errorf("%s must be HOST:PORT, such as 127.0.0.1:0 for a free port: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && !allowAnonymous {
		return listener{}, fmt.Errorf("%s %s can be reached from other machines, and any credentials are accepted: "+
			"use a loopback address such as 127.0.0.1, or add --allow-anonymous", flag, address)
	}
	l, err := net.ListenTCP("tcp", resolved)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return listener{}, fmt.Errorf("the %s address %s is in use: stop the program that has it, or choose another with %s", protocol, address, flag)
	case err != nil:
		return listener{}, fmt.Errorf("cannot listen for %s (%w): choose another address with %s", protocol, err, flag)
	}
	return listener{l, protocol}, nil
}

func (l listener) address() string {
	if l.Listener == nil {
		return ""
	}
	return l.Addr().String()
}

func (l listener) close() {
	if l.Listener != nil {
		_ = l.Close() // nothing is lost with a listener
	}
}

// accept hands each connection to a bridge, until the listener is closed.
func (b *Broker) accept(ctx context.Context, l listener, serve func(context.Context, net.Conn)) {
	for l.Listener != nil {
		conn, err := l.Accept()
		switch {
		case err == nil:
			b.serving.Go(func() { serve(ctx, conn) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			b.cfg.Log.Warn().Err(err).Str("protocol", l.protocol).Msg("cannot accept a connection")
			time.Sleep(acceptRetry)
		}
	}
}
