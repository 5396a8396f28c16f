package amqp

import (
	"errors"
	"io"
	"os"
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/bridge/internal/hangup"
	"jetbus/jms/broker"
)

func (c *conn) readLoop(core *broker.Broker) {
	socket := &watchedSocket{c.nc, patience{set: c.nc.SetReadDeadline}}
	in := &input{arrival: core.NewArrival(socket, c.nc)}
	for c.handleFrames(in) {
		c.broker.Throttle()
		if err := c.in.fill(in); err != nil {
			c.readFailed(err)
			break
		}
	}
	c.dropPartials()
	in.arrival.Release()
	_ = c.nc.SetReadDeadline(time.Time{}) // the hang-up timer is running, and ends this wait
	hangup.Discard(c.nc)
}

func (c *conn) dropPartials() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sessions {
		for _, l := range s.links {
			if p, ok := l.endpoint.(*producer); ok {
				p.dropPartial()
			}
		}
	}
}

func (c *conn) readFailed(err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = wire.Errorf(wire.ResourceLimitExceeded,
			"nothing arrived for %v, although the idle-time-out asks for a frame every %v", silenceLimit, idleTimeout)
	} else if n := len(c.in.unread()); n > 0 && errors.Is(err, io.EOF) {
		err = wire.Errorf(wire.FramingError, "the input ended %d bytes into a frame", n)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail(err)
}

// handleFrames handles the whole frames in the inbox, and reports whether the
// connection takes more.
func (c *conn) handleFrames(in *input) bool {
	c.mu.Lock()
	for !c.closing {
		frame, ok, err := c.in.next(maxFrameSize)
		if ok {
			err = c.onFrame(frame)
		}
		if err != nil {
			c.fail(err)
		} else if !ok {
			break
		}
	}
	c.flushRuns()
	if c.out != nil || c.ready.len() > 0 {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
	c.broker.Flush()
	// A peer that asks and asks must also read the answers.
	for c.out.full() && !c.closing {
		c.taken.Wait()
	}
	more := !c.closing
	in.held = c.partialBytes
	c.mu.Unlock()
	return more
}

// onFrame returns only errors that end the connection, as do the handlers that
// it calls. Those that end less are dealt with where they arise.
func (c *conn) onFrame(frame wire.Frame) error {
	switch {
	case frame.Type != wire.FrameAMQP:
		return wire.Errorf(wire.FramingError, "a SASL frame came after open")
	case len(frame.Body) == 0:
		return nil
	case frame.Channel >= maxSessions:
		return wire.Errorf(wire.FramingError, "channel %d is over the channel-max of %d", frame.Channel, maxSessions-1)
	}
	body, err := wire.ParseBody(frame.Body)
	if err != nil {
		return err
	}
	switch body.Code {
	case wire.CodeBegin:
		return c.onBegin(frame.Channel, &body)
	case wire.CodeClose:
		return c.onClose(&body)
	case wire.CodeAttach, wire.CodeFlow, wire.CodeTransfer, wire.CodeDisposition, wire.CodeDetach, wire.CodeEnd:
		s := c.sessions[frame.Channel]
		if s == nil && body.Code == wire.CodeDetach {
			return nil // Azure's Python SDK detaches a session's last links after it has ended it
		}
		if s == nil {
			return wire.Errorf(wire.IllegalState, "%s came on channel %d, which has no session", body.Code, frame.Channel)
		}
		return s.onFrame(&body)
	default:
		return wire.Errorf(wire.IllegalState, "%s has no place on an open connection", body.Code)
	}
}
