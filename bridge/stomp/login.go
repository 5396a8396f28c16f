package stomp

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"jetbus/bridge/internal/foreign"
	"jetbus/bridge/stomp/frame"
	"jetbus/jms"
	"jetbus/jms/broker"
)

var errVersion = jms.Errorf(jms.NotImplemented,
	"this broker speaks STOMP 1.2 only: set the client to that version, so that it sends accept-version:1.2")

// login reads CONNECT and, if all is well, leaves CONNECTED for the writer.
func (c *conn) login() error {
	_ = c.socket.SetReadDeadline(time.Now().Add(loginTimeout))
	f, err := c.in.Read()
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return jms.Errorf(jms.Invalid, "no CONNECT frame came within %v", loginTimeout)
	case errors.Is(err, frame.ErrBodyTooLarge):
		return jms.Errorf(jms.Invalid, "the first frame must be CONNECT, with no body")
	case err != nil:
		return cmp.Or(foreign.Refusal(string(c.socket.opening)), err)
	case f.Command != frame.Connect && f.Command != frame.Stomp:
		return jms.Errorf(jms.Invalid, "the first frame must be CONNECT, not %s", f.Command)
	case !offers(f.Get(hdrAcceptVersion), frame.V12):
		return errVersion
	}
	if c.beats, err = agreeHeartBeats(f.Get(hdrHeartBeat)); err != nil {
		return err
	}
	identity, err := c.authenticate(f.Get(hdrLogin), f.Get(hdrPasscode))
	if err != nil {
		return err
	}
	c.broker, err = c.server.broker.Connect(broker.Client{
		Namespace: strings.Clone(f.Get(hdrHost)),
		Identity:  identity,
		ID:        strings.Clone(f.Get(hdrClientID)),
	})
	if err != nil {
		return err
	}
	_ = c.socket.SetReadDeadline(time.Time{})
	c.in.Limits = frameLimits
	c.in.Limits.Body = c.server.broker.MaxMessageSize()
	c.log.Debug().Str("user", identity.User).Msg("STOMP client connected")

	c.out.Begin(frame.Connected)
	c.out.Header(hdrVersion, c.out.Version.Name)
	c.out.Header(hdrHeartBeat, c.beats.String())
	c.out.Header(hdrSession, c.session)
	c.out.Header(hdrServer, c.server.name)
	c.out.End(nil)
	return nil
}

func offers(acceptVersion string, v frame.Version) bool {
	return slices.ContainsFunc(strings.Split(acceptVersion, ","), func(name string) bool {
		return strings.TrimSpace(name) == v.Name
	})
}

// authenticate tries the credentials as they stand and then unescaped, since
// some clients escape CONNECT, against the specification.
func (c *conn) authenticate(login, passcode string) (jms.Identity, error) {
	identity, err := c.server.broker.Authenticate(strings.Clone(login), passcode)
	if err != nil && strings.Contains(login+passcode, `\`) {
		login, loginOK := frame.V12.Unescape(login)
		passcode, passcodeOK := frame.V12.Unescape(passcode)
		if loginOK && passcodeOK {
			return c.server.broker.Authenticate(strings.Clone(login), passcode)
		}
	}
	return identity, err
}

// refuseLogin tells a client why it was not let in, unless it has left.
func (c *conn) refuseLogin(cause error) {
	if !isRefusal(cause) {
		return
	}
	_ = c.socket.SetDeadline(time.Now().Add(lingerTimeout))
	// On a connection with no buffer, a client that is still writing cannot read.
	discarded := make(chan struct{})
	go func() {
		defer close(discarded)
		c.socket.discard()
	}()
	c.encodeError(cause, receipt{})
	c.writeOut(nil)
	c.socket.hangUp()
	<-discarded
}
