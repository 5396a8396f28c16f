package client

import (
	"context"
	"net"
	"testing"
	"testing/synctest"

	"github.com/go-stomp/stomp/v3/frame"
)

// scripted connects to a STOMP broker that writes the frames, and reads nothing after the login.
func scripted(t *testing.T, frames ...*frame.Frame) Conn {
	near, far := net.Pipe()
	go func() {
		_, _ = frame.NewReader(far).Read()
		for _, f := range append([]*frame.Frame{frame.New(frame.CONNECTED)}, frames...) {
			_ = frame.NewWriter(far).Write(f)
		}
	}()
	conn, err := batched(openSTOMP)(t.Context(), near, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestAReceiptConfirmsOnlyItsOwnMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		receipt := func(id string) *frame.Frame { return frame.New(frame.RECEIPT, frame.ReceiptId, id) }
		conn := scripted(t, receipt("1"), receipt("0"), receipt("0"), receipt("3"), frame.New(frame.ERROR, frame.Message, "full"))
		p, _ := conn.Producer(t.Context(), Destination{}, 2)
		for n, want := range []bool{true, true, false} {
			if err := p.Confirm(t.Context()); (err == nil) != want {
				t.Errorf("message %d: %v", n, err)
			}
		}
	})
}

func TestAMessageBeforeTheReceiptOfItsSubscriptionIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		message := frame.New(frame.MESSAGE)
		message.Body = []byte("early")
		c, _ := scripted(t, message, frame.New(frame.RECEIPT)).Consumer(t.Context(), Destination{}, 1, 1)
		if body, err := c.Receive(t.Context()); string(body) != "early" {
			t.Errorf("%q, %v", body, err)
		}
	})
}

func TestACloseFreesAProducerThatIsNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := scripted(t)
		p, _ := conn.Producer(t.Context(), Destination{}, 4)
		go func() {
			for range 4 {
				_ = p.Send(context.Background(), make([]byte, batchLimit))
			}
		}()
		synctest.Wait()
		conn.Close()
	})
}
