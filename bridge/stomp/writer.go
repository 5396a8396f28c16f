package stomp

import (
	"errors"
	"net"
	"sync"
	"time"

	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

const (
	// writeSize is how much output collects before it is written.
	writeSize = 64 << 10
	// A body from this size on is written from where it lies.
	largeBody = 16 << 10
)

// writeBuffers are held only for a batch, so an idle connection has none.
var writeBuffers = sync.Pool{New: func() any { return new([writeSize + 2*largeBody]byte) }}

// write turns events into frames, up to the broker's last. After a failed write
// it goes on without output, since the reader needs its frames answered.
func (c *conn) write() {
	defer c.socket.hangUp()
	c.writeOut(nil) // CONNECTED
	var beats <-chan time.Time
	if c.beats.fromServer > 0 {
		c.beat = time.NewTimer(c.beats.quiet())
		beats = c.beat.C
	}
	var events []broker.Event
	for ended := false; !ended; {
		select {
		case <-c.broker.Ready():
		case <-c.collected:
		case <-beats:
			c.writeOnce([]byte{frame.HeartBeat}, nil)
			continue
		}
		c.mu.Lock()
		c.collect()
		events, c.unwritten = c.unwritten, events[:0]
		c.mu.Unlock()
		signal(c.room) // before a write that may block
		ended = c.writeBatch(events)
		clear(events)
	}
}

func (c *conn) writeBatch(events []broker.Event) (ended bool) {
	buffer := writeBuffers.Get().(*[writeSize + 2*largeBody]byte)
	defer writeBuffers.Put(buffer)
	c.out.Buf = buffer[:0]

	for more := true; more; more = len(events) > 0 {
		// Net::Stomp takes the frame after a SEND for its RECEIPT, so that precedes the MESSAGE.
		c.encodeReceipts()
		n := 0
		for ; n < len(events) && len(c.out.Buf) < writeSize; n++ {
			c.encodeEvent(&events[n])
			ended = ended || events[n].Kind == broker.Ended
		}
		c.encodeReceipts()
		c.writeOut(nil)
		c.reportWritten(events[:n])
		events = events[n:]
	}
	c.out.Buf = nil
	return ended
}

func (c *conn) encodeEvent(e *broker.Event) {
	switch e.Kind {
	case broker.Delivered:
		c.deliver(e.Link.Context.(*subscription), &e.Delivery)
	case broker.Closed:
		c.end(jms.Lost, e.Err)
	case broker.Drained:
		c.endBrowsing(e.Link.Context.(*subscription))
	case broker.Synced:
		c.mu.Lock()
		c.answers.at(e.Ref).behind = false
		c.mu.Unlock()
	case broker.Advanced:
		c.advance(e.Link.Context.(*subscription), time.Duration(e.Ref))
	case broker.Cleared:
		c.clear(e.Link.Context.(*subscription))
	case broker.Ended:
		c.end(jms.Interrupted, e.Err)
		c.encodeReceipts()
		c.encodeLastFrame(e.Err)
	}
}

func (c *conn) deliver(s *subscription, d *jms.Delivery) {
	id, ok := c.hold(s, d)
	if !ok {
		return
	}
	body := c.encodeHeaders(s, id, d)
	if len(body) < largeBody || c.socket.framed {
		c.endFrame(body)
		return
	}
	c.out.EndHeaders()
	c.writeOut(body)
	c.out.EndBody()
}

func (c *conn) endBrowsing(s *subscription) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !s.closed && !c.ending {
		c.close(s)
		c.beginMessage(s, s.destination, browseEndID, 0)
		c.out.Header(hdrBrowser, "end")
		c.endFrame(nil)
	}
}

func (c *conn) reportWritten(events []broker.Event) {
	for i := range events {
		if e := &events[i]; e.Kind == broker.Delivered {
			c.broker.Written(e.Link, &e.Delivery)
		}
	}
	c.flush()
}

func (c *conn) endFrame(body []byte) {
	if c.out.End(body); c.socket.framed {
		c.frameEnds = append(c.frameEnds, len(c.out.Buf))
	}
}

// writeOut writes the output that has collected, and then more.
func (c *conn) writeOut(more []byte) {
	written := 0
	for _, end := range c.frameEnds {
		c.writeOnce(c.out.Buf[written:end], nil)
		written = end
	}
	c.writeOnce(c.out.Buf[written:], more)
	c.out.Buf, c.frameEnds = c.out.Buf[:0], c.frameEnds[:0]
}

func (c *conn) writeOnce(b, more []byte) {
	var err error
	switch {
	case c.broken || len(b) == 0:
		return
	case len(more) == 0:
		_, err = c.socket.Write(b)
	default:
		_, err = (&net.Buffers{b, more}).WriteTo(c.socket.Conn)
	}
	if c.broken = err != nil; c.beat != nil {
		c.beat.Reset(c.beats.quiet())
	}
}

// encodeLastFrame adds an ERROR, or DISCONNECT's RECEIPT if nothing failed. The
// broker may have hung up of its own accord, and then gives a reason.
func (c *conn) encodeLastFrame(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch failed, ok := c.answers.failure(); {
	case ok:
		c.encodeError(failed.err, failed.receipt)
	case c.cause != nil:
		c.encodeError(c.cause, receipt{})
	case reason != nil:
		c.encodeError(reason, c.farewell)
	default:
		c.log.Debug().Msg("STOMP client left")
		c.encodeReceipt(&answer{receipt: c.farewell})
	}
}

func (c *conn) encodeReceipt(a *answer) {
	if !a.receipt.wanted {
		return
	}
	c.out.Begin(frame.Receipt)
	c.out.Header(hdrReceiptID, a.receipt.id)
	if a.missed {
		c.out.Header(hdrLockLost, "true")
	}
	if a.renewal != nil && a.renewal.until != 0 {
		c.out.Number(hdrLockedUntil, int64(a.renewal.until))
	}
	c.endFrame(nil)
}

// encodeError gives the cause in the header and in the body, since a client
// library may show either one alone. Some die of a long header.
func (c *conn) encodeError(cause error, r receipt) {
	const longestMessage = 400
	entry := c.log.Warn()
	// The node logs failed logins, at its own pace.
	if code := jms.CodeOf(cause); code == jms.Stopping || c.core == nil && (code == jms.Unauthorized || code == jms.Slowed) {
		entry = c.log.Debug()
	}
	entry.Err(cause).Msg("STOMP connection ended with an error")

	text := cause.Error()
	c.out.Begin(frame.Error)
	c.out.Number(frame.ContentLength, int64(len(text)))
	c.out.Header(hdrContentType, "text/plain;charset=utf-8")
	c.out.Header(hdrMessage, text[:min(len(text), longestMessage)])
	if r.wanted {
		c.out.Header(hdrReceiptID, r.id)
	}
	if errors.Is(cause, errVersion) {
		c.out.Header(hdrVersion, versionNames)
	}
	c.endFrame([]byte(text))
}
