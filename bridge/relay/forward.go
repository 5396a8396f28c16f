package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"time"

	"jetbus/bridge/internal/hangup"
	"jetbus/jms/broker"
)

const copyBuffer = 32 << 10

// ErrForwarded reports that another node has served a connection, which is now over.
var ErrForwarded = errors.New("the connection was relayed to the owner of its namespace")

// Reach returns the namespace's broker, if that is on this node. Otherwise it
// relays the client until the connection is over, beginning with the bytes that
// were read ahead, and returns [ErrForwarded]. Any other error leaves the client
// untouched, for the bridge to refuse.
func Reach(ctx context.Context, node Node, namespace string, client net.Conn, who Client, ahead []byte) (*broker.Broker, error) {
	core, owner, err := node.Find(ctx, namespace)
	if core != nil || err != nil {
		return core, err
	}
	who.Remote = client.RemoteAddr().String()
	if err := Introduce(ctx, owner, who); err != nil {
		return nil, err
	}
	forward(ctx, client, owner, who.Framed, ahead)
	return nil, ErrForwarded
}

// forward copies both ways, and closes both connections.
func forward(ctx context.Context, client, owner net.Conn, framed bool, ahead []byte) {
	_ = client.SetDeadline(time.Time{}) // the owner keeps the time from here on
	sent, received := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(sent)
		_ = copyBytes(owner, io.MultiReader(bytes.NewReader(ahead), client)) // however it ends, the owner sees an EOF
		_ = closeWrite(owner)
		hangup.Discard(client)
	}()
	go func() {
		defer close(received)
		if framed {
			copyRecords(client, owner)
		} else {
			_ = copyBytes(client, owner) // as above
		}
		_ = closeWrite(client)
		hangup.Discard(owner) // what a client sent before it left still counts
	}()

	// The client's end is not waited for, since the owner answers that with its own.
	select {
	case <-received:
		linger(ctx, sent)
	case <-broken(owner):
		linger(ctx, received, sent)
	case <-ctx.Done():
		linger(context.WithoutCancel(ctx), received) // the owner hears of the stop, and tells the client
	}
	owner.Close()
	client.Close()
	<-sent
	<-received
}

// copyBytes hides the shortcuts of a socket, which lead nowhere from a tunnel.
func copyBytes(to io.Writer, from io.Reader) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, copyBuffer))
	return err
}

// copyRecords makes one write of each. The owner has limited their size.
func copyRecords(to io.Writer, from io.Reader) {
	for {
		record, err := readRecord(from, math.MaxUint32)
		if err == nil {
			_, err = to.Write(record)
		}
		if err != nil {
			return
		}
	}
}

func linger(ctx context.Context, directions ...chan struct{}) {
	ctx, cancel := context.WithTimeout(ctx, hangup.Linger)
	defer cancel()
	for _, done := range directions {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// broken tells of a tunnel's end without a read, which a client that takes nothing holds up.
func broken(conn net.Conn) <-chan struct{} {
	if tunnel, ok := conn.(interface{ Broken() <-chan struct{} }); ok {
		return tunnel.Broken()
	}
	return nil
}

// closeWrite closes all of a connection that cannot close half.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
