package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"
)

// A tunnel opens with a length, in one byte, and then the namespace, a space and the run
// that dials. The owner answers with this byte, and any other node hangs up.
const welcome = 1

// Why there is no connection to an owner.
var (
	// ErrCutOff is not worth waiting out, where a client can try another node.
	ErrCutOff  = errors.New("this node cannot reach JetStream")
	errNoOwner = errors.New("no node serves it yet")
)

// owner returns the run of the other node that serves a namespace.
func (n *Node) owner(namespace string) (string, error) {
	s := n.seats[namespace]
	switch run := s.holder().Run; {
	case s.cutOff():
		return "", ErrCutOff
	case run == n.self.Run || !n.roster.serves(run, namespace):
		return "", errNoOwner
	default:
		return run, nil
	}
}

// Dial makes one attempt to connect to the other node that serves a namespace.
func (n *Node) Dial(ctx context.Context, namespace string) (net.Conn, error) {
	run, err := n.owner(namespace)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, n.beats(liveBeats))
	defer cancel()
	conn, err := n.tunnels.Dial(ctx, run)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	_ = conn.SetDeadline(deadline) // if conn is dead, the write says so
	greeting := namespace + " " + n.self.Run
	if _, err = conn.Write(append([]byte{byte(len(greeting))}, greeting...)); err == nil {
		_, err = io.ReadFull(conn, make([]byte, 1))
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, conn.SetDeadline(time.Time{})
}

func (n *Node) accept() {
	for {
		conn, err := n.tunnels.Accept()
		if err != nil {
			return
		}
		n.running.Go(func() {
			if serve, run := n.greet(conn); serve != nil {
				defer n.relayed.Done()
				serve(n.roster.stay(run), conn)
			}
			conn.Close()
		})
	}
}

// greet returns what serves a tunnel's namespace, or nil, and who has dialed.
func (n *Node) greet(conn net.Conn) (serve func(context.Context, net.Conn), run string) {
	_ = conn.SetDeadline(time.Now().Add(n.beats(liveBeats))) // if conn is dead, the read says so
	defer conn.SetDeadline(time.Time{})                      //nolint:errcheck // likewise
	var length [1]byte
	if _, err := io.ReadFull(conn, length[:]); err != nil {
		return nil, ""
	}
	greeting := make([]byte, length[0])
	_, err := io.ReadFull(conn, greeting)
	namespace, run, _ := strings.Cut(string(greeting), " ")
	s := n.seats[namespace]
	if err != nil || s == nil {
		return nil, ""
	}
	s.mu.Lock()
	if t := s.tenure; t != nil && t.serve != nil && t.Err() == nil {
		serve = t.serve
		n.relayed.Add(1)
	}
	s.mu.Unlock()
	if serve != nil {
		_, _ = conn.Write([]byte{welcome}) // if it fails, so does serve
	}
	return serve, run
}
