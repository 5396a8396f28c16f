package amqp

import (
	"math"

	"jetbus/bridge/amqp/wire"
)

// session is a session, from the peer's begin until both ends were sent.
type session struct {
	conn                 *conn
	channel, peerChannel uint16

	incoming incomingWindow
	outgoing allowance

	links   map[uint32]*link // by the peer's handle
	handles numbers
	// linkCount also has the links that the peer has detached and the broker has not yet closed.
	linkCount int

	// deliveries wait for the window or for room in the outbox. They leave one
	// after another, so only the first can be half sent.
	deliveries fifo[delivery]
	sending    sending
	scheduled  bool // it is in conn.ready
	unsettled  unsettled

	ending      bool
	endErr      error
	endReceived bool
	endSent     bool
}

func (c *conn) onBegin(channel uint16, body *wire.Body) error {
	var begin wire.Begin
	if err := begin.Parse(&body.Fields); err != nil {
		return err
	}
	if c.sessions[channel] != nil {
		return wire.Errorf(wire.IllegalState, "begin came on channel %d, which has a session", channel)
	}
	if begin.RemoteChannel.Set {
		return wire.Errorf(wire.IllegalState, "begin answers channel %d, on which none was sent", begin.RemoteChannel.Value)
	}
	if err := c.broker.Reserve(sessionWeight); err != nil {
		return err
	}
	own, ok := c.channels.take()
	if !ok {
		return wire.Errorf(wire.ResourceLimitExceeded, "all %d channels are in use", c.channels.highest+1)
	}
	s := &session{
		conn:        c,
		channel:     uint16(own),
		peerChannel: channel,
		incoming:    incomingWindow{nextID: begin.NextOutgoingID},
		outgoing:    allowance{left: begin.IncomingWindow},
		links:       map[uint32]*link{},
		handles:     numbers{highest: begin.HandleMax},
	}
	c.sessions[channel] = s
	s.send(&wire.Begin{
		RemoteChannel:  wire.Some(uint32(channel)),
		IncomingWindow: s.incoming.reopen(),
		OutgoingWindow: math.MaxInt32,
		HandleMax:      maxLinks - 1,
	})
	return nil
}

func (s *session) onFrame(body *wire.Body) error {
	if s.ending && body.Code != wire.CodeEnd {
		s.conn.leaveOutFrame(body) // the peer sent it before it saw our end
		return nil
	}
	switch body.Code {
	case wire.CodeTransfer:
		return s.onTransfer(body)
	case wire.CodeDisposition:
		return s.onDisposition(body)
	case wire.CodeFlow:
		return s.onFlow(body)
	case wire.CodeAttach:
		return s.onAttach(body)
	case wire.CodeDetach:
		return s.onDetach(body)
	default:
		return s.onEnd(body)
	}
}

// send queues a frame of the session.
func (s *session) send(p wire.Performative) {
	if s.endSent || s.conn.send(s.channel, p) {
		return
	}
	// Without that frame, no later one of this session would make sense.
	s.endSent = true
	s.conn.fail(wire.Errorf(wire.FrameSizeTooSmall, "an answer does not fit the max-frame-size of %d", s.conn.frameSize))
}

// link returns the link that the peer means. If there is none, it ends the session.
func (s *session) link(handle uint32) *link {
	l := s.links[handle]
	if l == nil {
		s.end(wire.Errorf(wire.UnattachedHandle, "no link is attached with handle %d", handle))
	}
	return l
}

func (s *session) onEnd(body *wire.Body) error {
	var end wire.End
	if err := end.Parse(&body.Fields); err != nil {
		return err
	}
	delete(s.conn.sessions, s.peerChannel)
	s.endReceived = true
	if s.endSent {
		s.retire()
	}
	s.end(nil)
	return nil
}

// end starts to end the session, with err unless that is nil.
func (s *session) end(err error) {
	if s.ending {
		return
	}
	s.ending, s.endErr = true, err
	s.dropDeliveries(nil)
	for _, l := range s.links {
		l.close(nil)
	}
	s.links = nil
	s.advance()
}

// advance sends the end once the broker has closed all of the session's links.
func (s *session) advance() {
	if !s.ending || s.linkCount > 0 || s.endSent {
		return
	}
	s.send(&wire.End{Error: s.conn.wireError(s.endErr)})
	s.endSent = true
	if s.endReceived {
		s.retire()
	}
}

// retire follows the second of the two ends.
func (s *session) retire() {
	s.conn.channels.put(uint32(s.channel))
	s.conn.broker.Free(sessionWeight)
}

func (s *session) trim() {
	s.unsettled.trim()
	if s.deliveries.len() == 0 {
		s.deliveries, s.sending = fifo[delivery]{}, sending{}
	}
}
