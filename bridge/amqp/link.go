package amqp

import (
	"cmp"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
)

// link is what all links share: being attached, refused and detached.
type link struct {
	session *session
	name    linkName
	handle  uint32 // ours, once attached
	// address is as the peer wrote it, and dialect is nil for the standard.
	address string
	dialect Dialect
	// weight is what it has reserved, or zero if that was refused.
	weight int
	// local marks a link to a node, which the broker knows nothing of.
	local bool
	// endpoint is nil if the link was refused before it reached the broker.
	endpoint endpoint
	// broker is the link as the broker knows it, and held says that the broker
	// has yet to send its last event. No detach is sent before that.
	broker *broker.Link
	held   bool
	// reply is our attach, while it waits for the broker's verdict.
	reply    *wire.Attach
	attached bool

	closing        bool
	closeErr       error
	detachReceived bool
	// suspended says that the peer's detach was not a closing one.
	suspended bool
	// unsubscribes says that it was a closing one, and not for a failure.
	unsubscribes bool
	detachSent   bool
	retired      bool
}

// linkName identifies a link within a connection.
type linkName struct {
	name string
	role wire.Role // the peer's
}

// endpoint is the part of a link that moves messages.
type endpoint interface {
	// start follows our attach.
	start()
	onFlow(wire.Flow)
	onEvent(*broker.Event)
	// stop frees what the endpoint holds, once the broker has let go of the link.
	stop()
}

func (s *session) onAttach(body *wire.Body) error {
	var a wire.Attach
	if err := a.Parse(&body.Fields); err != nil {
		return err
	}
	c := s.conn
	switch {
	case a.Handle >= maxLinks:
		return wire.Errorf(wire.FramingError, "handle %d is over the handle-max of %d", a.Handle, maxLinks-1)
	case s.links[a.Handle] != nil:
		return wire.Errorf(wire.HandleInUse, "handle %d is attached already", a.Handle)
	case c.linkCount >= 2*maxLinks || c.unpaid == maxUnpaid:
		return wire.Errorf(wire.ResourceLimitExceeded, "%d links are attached, or were refused and never detached: close some, or raise the broker's --memory", c.linkCount)
	}
	l := &link{session: s, reply: &wire.Attach{
		Name:          a.Name,
		Role:          !a.Role,
		SndSettleMode: a.SndSettleMode,
		RcvSettleMode: a.RcvSettleMode,
	}}
	if a.Role == wire.Receiver {
		l.reply.InitialDeliveryCount = wire.Some(0)
	}
	s.links[a.Handle] = l
	s.linkCount++
	c.linkCount++
	if err := l.open(&a); err != nil || l.local {
		l.onOpened(err)
	}
	return nil
}

// open asks the broker for the link, unless it can be refused here.
func (l *link) open(a *wire.Attach) error {
	c := l.session.conn
	weight := linkWeight + len(a.Name) + len(addressOf(a))
	if err := c.broker.Reserve(weight); err != nil {
		c.unpaid++
		return err
	}
	switch l.weight = weight; {
	case c.linkCount > maxLinks:
		return wire.Errorf(wire.ResourceLimitExceeded, "a connection may have at most %d links", maxLinks)
	case len(a.Name) > maxLinkName:
		return wire.Errorf(wire.InvalidField, "a link name of %d bytes is over the limit of %d", len(a.Name), maxLinkName)
	case a.Unsettled != nil || a.IncompleteUnsettled:
		return notImplemented("resuming a link is not supported; attach a new one")
	}
	l.name = linkName{a.Name, a.Role}
	node, err := l.extend(a)
	if err != nil {
		return err
	}
	// Only the standard says that a name is unique within the whole connection.
	if earlier := c.names[l.name]; earlier != nil && l.dialect == nil {
		earlier.close(wire.Errorf(wire.Stolen, "another link was attached under the same name"))
	}
	switch {
	case node != nil:
		err = l.openNode(a, node)
	case a.Role == wire.Receiver:
		err = l.openConsumer(a)
	case a.Target != nil && a.Target.Coordinator:
		l.openCoordinator(a)
	default:
		err = l.openProducer(a)
	}
	if err == nil {
		l.held, c.names[l.name] = !l.local, l
	}
	return err
}

// onOpened answers the peer's attach. A refusal is an attach without termini,
// then a closing detach; with anything less, clients hang or fail only later.
func (l *link) onOpened(err error) {
	s, reply := l.session, l.reply
	l.reply = nil
	if err != nil {
		reply.Source, reply.Target = nil, nil
		s.conn.log.Debug().Str("link", clip(reply.Name, maxLoggedName)).Err(err).Msg("AMQP link refused")
	} else if !l.local {
		l.describe(reply)
	}
	if l.handle, l.attached = s.handles.take(); l.attached {
		reply.Handle = l.handle
		s.send(reply)
	} else {
		s.end(wire.Errorf(wire.ResourceLimitExceeded, "the session's handle-max of %d leaves no room for a link", s.handles.highest))
	}
	if err != nil {
		l.closeErr = err // it explains more than any failure that followed from it
		l.onClosed(err)
	} else if !l.closing {
		l.endpoint.start()
	}
}

// describe adds to our attach what the broker has granted.
func (l *link) describe(reply *wire.Attach) {
	nameTerminus(reply, l.broker.Address())
	if reply.Role == wire.Receiver {
		reply.MaxMessageSize = uint64(l.broker.MaxMessageSize())
	}
	if l.dialect != nil {
		l.dialect.Opened(reply, l.broker)
	}
}

func (s *session) onDetach(body *wire.Body) error {
	var d wire.Detach
	if err := d.Parse(&body.Fields); err != nil {
		return err
	}
	if l := s.link(d.Handle); l != nil {
		delete(s.links, d.Handle)
		l.detachReceived, l.suspended = true, !d.Closed
		l.unsubscribes = d.Closed && d.Error == nil
		l.close(nil)
	}
	return nil
}

// close starts to close the link, with err unless that is nil. From here on,
// the peer's transfers and flows for it are ignored.
func (l *link) close(err error) {
	c := l.session.conn
	l.closeErr = cmp.Or(l.closeErr, err)
	switch {
	case l.closing:
	case l.local:
		l.endpoint.stop()
	case !l.held:
	case l.unsubscribes:
		c.broker.Unsubscribe(l.broker)
	default:
		c.broker.CloseLink(l.broker)
	}
	l.closing = true
	if c.names[l.name] == l {
		delete(c.names, l.name)
	}
	l.advance()
}

func (l *link) onClosed(err error) {
	if l.held {
		l.held = false
		l.endpoint.stop()
	}
	l.close(err)
}

// advance takes a closing link as far as it can go. The end of a session
// stands in for the detach of either side.
func (l *link) advance() {
	s := l.session
	if l.held || l.retired {
		return
	}
	if l.attached && !l.detachSent && (l.detachReceived || l.closeErr != nil) {
		l.detachSent = true
		s.send(&wire.Detach{Handle: l.handle, Closed: !l.suspended || l.closeErr != nil, Error: s.conn.wireError(l.explain(l.closeErr))})
	}
	if !l.detachReceived && !s.ending {
		return
	}
	l.retired = true
	if l.attached {
		s.handles.put(l.handle)
	}
	if s.conn.broker.Free(l.weight); l.weight == 0 {
		s.conn.unpaid--
	}
	s.linkCount--
	s.conn.linkCount--
	s.advance()
}
