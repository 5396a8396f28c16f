//go:build interop

package soak

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/go-stomp/stomp/v3"
)

// transactions aborts a move from one queue to another, and then commits it.
func transactions(v *visit) {
	c := v.stomp(v.socket(v.broker.STOMP))
	queue := "/queue/" + v.name
	in := v.subscribe(c, queue, stomp.AckClientIndividual)
	for id := range v.rounds() {
		v.check(c.Send(queue, "text/plain", body(id)))
		m := v.read(in, body(id))
		for _, end := range []func(*stomp.Transaction) error{(*stomp.Transaction).AbortWithReceipt, (*stomp.Transaction).CommitWithReceipt} {
			tx, err := c.BeginWithError()
			v.check(err)
			v.check(tx.Ack(m))
			v.check(tx.Send("/queue/ignored", "text/plain", body(id)))
			v.check(end(tx))
		}
	}
}

// wildcards is a web page that subscribes to a new pattern in each round, and asks for a reply on a temporary queue.
func wildcards(v *visit) {
	socket, _, err := websocket.Dial(v.ctx, v.broker.HTTP+"/ws", &websocket.DialOptions{HTTPClient: v.http()}) //nolint:bodyclose // Dial closes it
	v.check(err)
	c := v.stomp(websocket.NetConn(v.ctx, socket, websocket.MessageText))
	replies := v.subscribe(c, "/temp-queue/replies", stomp.AckAuto)
	for id := range v.rounds() {
		requests := v.subscribe(c, "/topic/"+v.name+".#", stomp.AckAuto)
		unmatched := v.subscribe(c, "/topic/*."+id, stomp.AckAuto)
		v.check(c.Send("/topic/"+v.name, "text/plain", body(id), stomp.SendOpt.Header("reply-to", "/temp-queue/replies")))
		v.check(c.Send(v.read(requests, body(id)).Header.Get("reply-to"), "text/plain", body(id)))
		v.read(replies, body(id))
		v.unsubscribe(requests)
		v.unsubscribe(unmatched)
	}
}

// deserter goes at the worst time: with messages locked, a transaction open, and a frame half sent.
func deserter(v *visit) {
	for id := range v.rounds() {
		socket, err := new(net.Dialer).DialContext(v.ctx, "tcp", hostOf(v.broker.STOMP))
		v.check(err)
		v.check(socket.SetDeadline(time.Now().Add(patience)))
		_, err = fmt.Fprintf(socket, "CONNECT\naccept-version:1.2\n\n\x00"+
			"SUBSCRIBE\nid:1\ndestination:/queue/deserted\nack:client\n\n\x00"+
			"SUBSCRIBE\nid:2\ndestination:/topic/deserted\nack:client\n\n\x00"+
			"BEGIN\ntransaction:open\n\n\x00"+
			"SEND\ndestination:/queue/deserted\ntransaction:open\n\n%[1]s\x00"+
			"SEND\ndestination:/topic/deserted\nreply-to:/temp-queue/unheard\n\n%[1]s\x00"+
			"SEND\ndestination:/queue/deserted\nreceipt:stored\n\n%[1]s\x00"+
			"SEND\ndestination:/queue/deserted\ncontent-length:1000000\n\n%[1]s", body(id))
		v.check(err)
		for frames, f := bufio.NewReader(socket), ""; !strings.Contains(f, "receipt-id:stored"); {
			f, err = frames.ReadString(0)
			v.check(err)
			if strings.HasPrefix(strings.TrimSpace(f), "ERROR") {
				v.Fatal(f)
			}
		}
		v.check(socket.Close())
	}
}

func (v *visit) stomp(socket io.ReadWriteCloser) *stomp.Conn {
	v.Helper()
	c, err := stomp.Connect(socket, stomp.ConnOpt.Logger(silent{}), stomp.ConnOpt.RcvReceiptTimeout(patience), stomp.ConnOpt.UnsubscribeReceiptTimeout(patience))
	v.check(err)
	if v.cut {
		v.farewells = append(v.farewells, c.MustDisconnect) // Disconnect would wait for its receipt
	} else {
		v.farewells = append(v.farewells, c.Disconnect)
	}
	return c
}

func (v *visit) subscribe(c *stomp.Conn, destination string, mode stomp.AckMode) *stomp.Subscription {
	v.Helper()
	s, err := c.Subscribe(destination, mode)
	v.check(err)
	return s
}

// unsubscribe waits for the channel, which the receipt closes. go-stomp's own wait can miss its wake-up.
func (v *visit) unsubscribe(s *stomp.Subscription) {
	v.Helper()
	go s.Unsubscribe() //nolint:errcheck // a failure comes on the channel too
	if m, open := <-s.C; open {
		v.Fatalf("no receipt for UNSUBSCRIBE: %v", m.Err)
	}
}

func (v *visit) read(s *stomp.Subscription, want []byte) *stomp.Message {
	v.Helper()
	m, err := s.Read()
	v.check(err)
	v.expect(m.Body, want)
	return m
}

// silent drops go-stomp's line about each connection that is cut.
type silent struct{ stomp.Logger }

func (silent) Infof(string, ...any) {}
func (silent) Info(string)          {}
