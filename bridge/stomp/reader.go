package stomp

import (
	"errors"
	"time"

	"jetbus/bridge/internal/hangup"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
)

var errDeaf = jms.Errorf(jms.LimitExceeded, "the client has left a receipt unread for %v, with %d frames behind it: "+
	"read while sending, or ask for fewer receipts", deafTimeout, maxUnanswered)

// read handles frames until the connection is ending, and then discards them.
// It outlasts a failed write, so what a client sent before it left still counts.
func (c *conn) read() {
	defer hangup.Discard(c.socket.Conn)
	defer c.watchClient()()
	c.arrival = c.core.NewArrival(&c.socket, &c.socket)
	defer c.arrival.Release()
	defer c.in.Drop()
	for c.awaitRoom() {
		f, err := c.in.Read()
		r, receiptErr := receiptOf(f)
		switch {
		case errors.Is(err, frame.ErrBodyTooLarge):
			c.refuse(r, jms.ErrTooLarge(c.in.Limits.Body))
		case jms.CodeOf(err) == jms.LimitExceeded:
			_ = c.socket.SetReadDeadline(time.Now().Add(endTimeout)) // the arrival has ended a read by it
			c.refuse(r, err)
		case isRefusal(err):
			c.refuse(r, err)
		case err != nil:
			c.end(jms.Lost, nil)
		case receiptErr != nil:
			c.refuse(r, receiptErr)
		default:
			if err := c.handle(f, r); err != nil {
				c.refuse(r, err)
			}
		}
	}
}

// awaitRoom waits until another frame can be answered, and reports false if the
// connection is ending.
func (c *conn) awaitRoom() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var patience <-chan time.Time
	for !c.ending && c.answers.full() {
		if patience == nil && c.answers.due() {
			patience = time.After(deafTimeout) // it now waits for the client, and not for the broker
		}
		c.flushLocked()
		c.mu.Unlock()
		select {
		case <-c.room:
		case <-c.broker.Ready():
		case <-patience:
			c.end(jms.Lost, errDeaf)
		}
		c.mu.Lock()
		c.collect()
		if len(c.unwritten) > 0 || c.answers.due() {
			signal(c.collected)
		}
	}
	return !c.ending
}

func (c *conn) handle(f *frame.Frame, r receipt) error {
	switch f.Command {
	case frame.Send:
		return c.send(f, r)
	case frame.Ack, frame.Nack:
		return c.acknowledge(f, r)
	case frame.Subscribe:
		return c.subscribe(f, r)
	case frame.Unsubscribe:
		return c.unsubscribe(f, r)
	case frame.Disconnect:
		c.disconnect(r)
		return nil
	case frame.Begin:
		return c.begin(f, r)
	case frame.Commit, frame.Abort:
		return c.discharge(f, r)
	case frame.Connect, frame.Stomp:
		return jms.Errorf(jms.Invalid, "the client is already connected")
	default:
		return jms.Errorf(jms.Invalid, "only a server may send %s", f.Command)
	}
}

// disconnect leaves its receipt for the broker's last event, which comes once
// all that the connection did is stored.
func (c *conn) disconnect(r receipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ending {
		c.farewell = r
		c.endLocked(jms.Clean, nil)
	}
}

// refuse answers a frame with an ERROR, after the answers to those before it.
func (c *conn) refuse(r receipt, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ending {
		c.answers.push(answer{receipt: r, err: cause})
		c.endLocked(jms.Lost, cause)
	}
}

// isRefusal tells what a client should hear about from a failure of its socket.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*jms.Error](err)
	_, malformed := errors.AsType[*frame.SyntaxError](err)
	return refused || malformed
}
