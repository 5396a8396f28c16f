//go:build interop

package faults

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/interop/internal/history"
)

// stompClient uses go-stomp's frames but not its Conn, which asks no receipt for an ACK and has only one SEND in flight.
type stompClient struct {
	writing sync.Mutex
	writer  *frame.Writer
	// receipts has a channel for each answer that is awaited, by its id.
	receipts sync.Map
	asked    atomic.Int64

	messages chan *frame.Frame
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

// readAhead is more messages than any prefetch, so that none holds up a receipt.
const readAhead = 1024

func openSTOMP(ctx context.Context, socket net.Conn) (client, error) {
	c := &stompClient{writer: frame.NewWriter(socket), messages: make(chan *frame.Frame, readAhead), ended: make(chan struct{})}
	reader := frame.NewReader(socket)
	c.write(frame.New(frame.CONNECT, frame.AcceptVersion, "1.2"))
	if f, err := reader.Read(); err != nil || f == nil || f.Command != frame.CONNECTED {
		return nil, errors.Join(fmt.Errorf("CONNECT got %+v", f), err)
	}
	go func() {
		c.err = c.read(ctx, reader)
		socket.Close()
		close(c.ended)
		close(c.messages)
	}()
	return c, nil
}

func (c *stompClient) read(ctx context.Context, reader *frame.Reader) error {
	for {
		f, err := reader.Read()
		switch {
		case err != nil:
			return err
		case f == nil: // a heart-beat
		case f.Command == frame.MESSAGE:
			select {
			case c.messages <- f:
			case <-ctx.Done():
				return ctx.Err()
			}
		case f.Command == frame.ERROR:
			c.answer(f, history.Refusal(f.Header.Get(frame.Message)))
			return errors.New(f.Header.Get(frame.Message))
		case f.Header.Get("lock-lost") == "true":
			c.answer(f, history.Refusal("the lock was lost"))
		default:
			c.answer(f, nil)
		}
	}
}

func (c *stompClient) answer(f *frame.Frame, outcome error) {
	if awaited, ok := c.receipts.LoadAndDelete(f.Header.Get(frame.ReceiptId)); ok {
		awaited.(chan error) <- outcome
	}
}

func (c *stompClient) write(f *frame.Frame) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.writer.Write(f) // the reader finds a broken socket too
}

// ask writes a frame that wants a receipt.
func (c *stompClient) ask(f *frame.Frame) answer {
	id, awaited := strconv.FormatInt(c.asked.Add(1), 10), make(chan error, 1)
	c.receipts.Store(id, awaited)
	f.Header.Set(frame.Receipt, id)
	c.write(f)
	return func() error {
		select {
		case outcome := <-awaited:
			return outcome
		case <-c.ended:
			if len(awaited) > 0 {
				return <-awaited
			}
			return c.err
		}
	}
}

func sendFrame(address string, body []byte, headers ...string) *frame.Frame {
	f := frame.New(frame.SEND, append(headers, frame.Destination, address, frame.ContentLength, strconv.Itoa(len(body)), "amq-msg-type", "bytes")...)
	f.Body = body
	return f
}

func (c *stompClient) send(address string, body []byte) answer {
	return c.ask(sendFrame(address, body))
}

func (c *stompClient) subscribe(q *history.Queue, prefetch int) error {
	mode := frame.AckClientIndividual
	if q.Deleting {
		mode = frame.AckAuto
	}
	return c.ask(frame.New(frame.SUBSCRIBE, frame.Id, "1", frame.Destination, q.Address, frame.Ack, mode, "prefetch-count", strconv.Itoa(prefetch)))()
}

func (c *stompClient) receive() (message, error) {
	f, ok := <-c.messages
	if !ok {
		return message{}, c.err
	}
	ack := f.Header.Get(frame.Ack)
	return message{body: f.Body, ack: ack, settle: func(v verdict) error {
		if v == complete {
			return c.ask(frame.New(frame.ACK, frame.Id, ack))()
		}
		return c.ask(frame.New(frame.NACK, frame.Id, ack, "requeue", strconv.FormatBool(v == abandon)))()
	}}, nil
}

// transact completes the messages and sends the bodies, by address, in a transaction that it ends with COMMIT or ABORT.
func (c *stompClient) transact(messages []message, bodies map[string][]byte, end string) error {
	const id = "only"
	c.write(frame.New(frame.BEGIN, frame.Transaction, id))
	for _, m := range messages {
		c.write(frame.New(frame.ACK, frame.Id, m.ack, frame.Transaction, id))
	}
	for address, body := range bodies {
		c.write(sendFrame(address, body, frame.Transaction, id))
	}
	return c.ask(frame.New(end, frame.Transaction, id))()
}
