package stomp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"jetbus/bridge/internal/foreign"
	"jetbus/bridge/internal/hangup"
	"jetbus/bridge/internal/login"
	"jetbus/bridge/relay"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

const versionNames = "1.0,1.1,1.2"

var errVersion = jms.Errorf(jms.NotImplemented, "accept-version has none of the versions of STOMP that this broker speaks: %s", versionNames)

// login reads CONNECT and, if all is well, leaves CONNECTED for the writer.
// Until it calls spare, a stop closes the socket.
func (c *conn) login(ctx context.Context, client relay.Client, spare func() bool) error {
	_ = c.socket.SetReadDeadline(time.Now().Add(loginTimeout))
	f, err := c.in.Read()
	c.visit.End()
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return jms.Errorf(jms.Invalid, "no CONNECT frame came within %v", loginTimeout)
	case errors.Is(err, frame.ErrBodyTooLarge):
		return jms.Errorf(jms.Invalid, "the first frame must be CONNECT, with no body")
	case err != nil:
		return cmp.Or(refuseStranger(string(c.socket.opening)), err)
	case f.Command != frame.Connect && f.Command != frame.Stomp:
		return jms.Errorf(jms.Invalid, "the first frame must be CONNECT, not %s", f.Command)
	}
	version, err := agreeVersion(f.Get(hdrAcceptVersion))
	if err != nil {
		return err
	}
	c.in.Version, c.out.Version = version, version
	header := func(name string) string { return strings.Clone(version.Trim(f.Get(name))) }
	if version != frame.V10 { // which has none
		if c.beats, err = agreeHeartBeats(header(hdrHeartBeat)); err != nil {
			return err
		}
	}
	if c.core == nil {
		if client.Identity, err = c.authenticate(ctx, header(hdrLogin), header(hdrPasscode)); err != nil {
			return err
		}
		spare() // a relayed client hears of a stop from the owner
		if c.core, err = relay.Reach(ctx, c.server.node, header(hdrHost), c.socket.Conn, client, c.readAhead(f)); err != nil {
			return err
		}
	}
	c.hasClientID = header(hdrClientID) != ""
	c.broker, err = c.core.Connect(broker.Client{
		Identity: client.Identity, Protocol: client.Listed(), Remote: c.socket.RemoteAddr().String(), ID: header(hdrClientID),
	})
	if err != nil {
		return err
	}
	_ = c.socket.SetReadDeadline(time.Time{})
	c.in.Limits = frameLimits
	c.in.Limits.Body = c.core.MaxMessageSize()
	c.log.Debug().Str("user", client.Identity.User).Msg("STOMP client connected")

	c.out.Begin(frame.Connected)
	c.out.Header(hdrVersion, c.out.Version.Name)
	c.out.Header(hdrHeartBeat, c.beats.String())
	c.out.Header(hdrSession, c.session)
	c.out.Header(hdrServer, c.server.name)
	if id := header(hdrRequestID); id != "" {
		c.out.Header(hdrResponseID, id)
	}
	c.out.End(nil)
	return nil
}

// readAhead returns what an owner on another node must read first: CONNECT,
// without its credentials or a body, and all that was read behind it.
func (c *conn) readAhead(connect *frame.Frame) []byte {
	out := frame.Encoder{Version: frame.V11} // which leaves each value as it is
	out.Begin(frame.Connect)
	for _, h := range connect.Headers {
		if h.Name != hdrLogin && h.Name != hdrPasscode && h.Name != frame.ContentLength {
			out.Header(h.Name, h.Value)
		}
	}
	out.End(nil)
	return append(out.Buf, c.in.Buffered()...)
}

// refuseStranger knows a client of another protocol by its first bytes.
func refuseStranger(opening string) error {
	err := foreign.Refusal(opening)
	if err == nil && strings.HasPrefix(opening, "AMQP") {
		return jms.Errorf(jms.Invalid, "the client speaks AMQP, and this port is for STOMP: connect to the AMQP port")
	}
	return err
}

// agreeVersion picks the highest that the client offers. One that offers none speaks 1.0.
func agreeVersion(acceptVersion string) (frame.Version, error) {
	offered := strings.Split(cmp.Or(strings.ReplaceAll(acceptVersion, " ", ""), frame.V10.Name), ",")
	for _, v := range []frame.Version{frame.V12, frame.V11, frame.V10} {
		if slices.Contains(offered, v.Name) {
			return v, nil
		}
	}
	return frame.Version{}, errVersion
}

// authenticate offers the passcode as it stands and unescaped, since some
// clients escape CONNECT, against the specification.
func (c *conn) authenticate(ctx context.Context, user, passcode string) (jms.Identity, error) {
	credentials := login.Of(ctx, c.socket.RemoteAddr().String())
	credentials.User, credentials.Password = user, passcode
	if unescaped, ok := frame.V12.Unescape(passcode); ok && unescaped != passcode {
		credentials.Alternative = unescaped
	}
	return c.server.node.Authenticate(ctx, credentials)
}

// refuseLogin tells a client why it was not let in, unless it has left.
func (c *conn) refuseLogin(cause error) {
	if !isRefusal(cause) {
		return
	}
	_ = c.socket.SetDeadline(time.Now().Add(hangup.Linger))
	// On a connection with no buffer, a client that is still writing cannot read.
	discarded := make(chan struct{})
	go func() {
		defer close(discarded)
		hangup.Discard(c.socket.Conn)
	}()
	c.out.Version = frame.Unagreed
	c.encodeError(cause, receipt{})
	c.writeOut(nil)
	c.socket.hangUp()
	<-discarded
}
