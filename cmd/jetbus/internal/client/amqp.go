package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"

	"github.com/Azure/go-amqp"

	"jetbus/cmd/jetbus/internal/exit"
)

type amqpConn struct {
	*amqp.Conn
	session *amqp.Session
}

func openAMQP(ctx context.Context, nc net.Conn, host string, user *url.Userinfo) (Conn, error) {
	options := &amqp.ConnOptions{HostName: host, SASLType: amqp.SASLTypeAnonymous()}
	if user != nil {
		password, _ := user.Password()
		options.SASLType = amqp.SASLTypePlain(user.Username(), password)
	}
	conn, err := amqp.NewConn(ctx, nc, options)
	if err != nil {
		return nil, ExplainLogin(err, "--user and JETBUS_PASSWORD, or --client-cert")
	}
	session, err := conn.NewSession(ctx, nil)
	return &amqpConn{conn, session}, Explain(err)
}

// ExplainLogin is [Explain] for the handshake, for whose failures go-amqp has no error values. The flags are those that give a login.
func ExplainLogin(err error, flags string) error {
	switch text := err.Error(); {
	case strings.Contains(text, "auth failed with code 0x4"): // sys-temp
		return exit.With(exit.NotAllowed, refusal("the login was not looked at, as after too many that failed: try again in a few seconds"))
	case strings.Contains(text, "auth failed"), strings.Contains(text, "no supported auth"):
		return exit.With(exit.NotAllowed, refusal("the login is wrong or missing: give "+flags))
	case strings.Contains(text, "unexpected protocol header 0x2"):
		return exit.With(exit.Unreachable, refusal("this port requires TLS: use an amqps:// URL"))
	}
	return Explain(err)
}

func (d Destination) capabilities() []string {
	switch {
	case d.Topic:
		return []string{"topic"}
	case d.Queue:
		return []string{"queue"}
	}
	return nil
}

func (c *amqpConn) Sender(ctx context.Context, to Destination) (Sender, error) {
	link, err := c.session.NewSender(ctx, to.Name, &amqp.SenderOptions{TargetCapabilities: to.capabilities()})
	return &amqpSender{link: link}, Explain(err)
}

type amqpSender struct {
	link        *amqp.Sender
	unconfirmed []amqp.SendReceipt
	confirmed   int
}

func (s *amqpSender) Send(ctx context.Context, m *Outgoing) error {
	if err := s.confirm(ctx, sendWindow-1); err != nil {
		return err
	}
	receipt, err := s.link.SendWithReceipt(ctx, toAMQP(m, "ID:"+rand.Text()), nil)
	if err != nil {
		return cmp.Or(s.confirm(ctx, 0), explainSend(err, s.link))
	}
	s.unconfirmed = append(s.unconfirmed, receipt)
	return nil
}

func explainSend(err error, link *amqp.Sender) error {
	if e, ok := errors.AsType[*amqp.Error](err); ok && e.Condition == amqp.ErrCondMessageSizeExceeded {
		return exit.Errorf(exit.Usage, "the message is larger than the limit of %d bytes: "+
			"send a smaller one, or raise --max-message-size, of the destination or of the broker", link.MaxMessageSize())
	}
	return Explain(err)
}

func (s *amqpSender) Confirm(ctx context.Context) error { return s.confirm(ctx, 0) }

func (s *amqpSender) Confirmed() int { return s.confirmed }

// confirm waits until no more than left messages are unconfirmed.
func (s *amqpSender) confirm(ctx context.Context, left int) error {
	for ; len(s.unconfirmed) > left; s.unconfirmed = s.unconfirmed[1:] {
		if err := accepted(s.unconfirmed[0].Wait(ctx)); err != nil {
			return err
		}
		s.confirmed++
	}
	return nil
}

// accepted makes an error of every other outcome.
func accepted(state amqp.DeliveryState, err error) error {
	if err != nil {
		return Explain(err)
	}
	if rejected, ok := state.(*amqp.StateRejected); ok && rejected.Error != nil {
		return Explain(rejected.Error)
	}
	if _, ok := state.(*amqp.StateReleased); ok {
		return errors.New("the broker released a message, as RabbitMQ does when no queue is bound to the address")
	}
	if _, ok := state.(*amqp.StateAccepted); !ok {
		return fmt.Errorf("the broker did not accept a message: its outcome is %v", state)
	}
	return nil
}

func (c *amqpConn) Receiver(ctx context.Context, from Destination, prefetch int) (Receiver, error) {
	link, err := c.session.NewReceiver(ctx, from.Name, &amqp.ReceiverOptions{
		Credit:                    int32(prefetch),
		SourceCapabilities:        from.capabilities(),
		RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(),
		SettlementMode:            amqp.ReceiverSettleModeSecond.Ptr(),
	})
	r := &amqpReceiver{link: link}
	r.settling, r.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	return r, Explain(err)
}

type amqpReceiver struct {
	link *amqp.Receiver
	last *amqp.Message
	// go-amqp waits out each confirmation, so each accept has a goroutine. The
	// prefetch bounds them, and the first that fails ends settling.
	accepts  sync.WaitGroup
	settling context.Context
	fail     context.CancelCauseFunc
}

func (r *amqpReceiver) Receive(ctx context.Context) (_ *Incoming, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.settling, cancel)()
	r.last, err = r.link.Receive(ctx, nil)
	if err = cmp.Or(context.Cause(r.settling), Explain(err)); err == nil {
		return fromAMQP(r.last), nil
	}
	// go-amqp has no error value for this, and closes the link.
	if _, closed := errors.AsType[*amqp.LinkError](err); closed && strings.Contains(err.Error(), "not implemented") {
		err = fmt.Errorf("a message has a value that cannot be decoded over AMQP: receive it with a stomp:// --url (%w)", err)
	}
	return nil, err
}

func (r *amqpReceiver) Accept(context.Context) error {
	m := r.last
	r.accepts.Go(func() {
		if err := r.link.AcceptMessage(r.settling, m); err != nil {
			r.fail(Explain(err))
		}
	})
	return nil
}

func (r *amqpReceiver) Finish(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { r.fail(ctx.Err()) })()
	r.accepts.Wait()
	return cmp.Or(context.Cause(r.settling), Explain(r.link.Close(ctx)))
}

// Explain digs the broker's own words out of go-amqp's errors.
func Explain(err error) error {
	remote, _ := errors.AsType[*amqp.Error](err)
	if e, ok := errors.AsType[*amqp.LinkError](err); ok {
		remote = e.RemoteErr
	} else if e, ok := errors.AsType[*amqp.SessionError](err); ok {
		remote = e.RemoteErr
	} else if e, ok := errors.AsType[*amqp.ConnError](err); ok {
		if remote = e.RemoteErr; remote == nil {
			return lost(err)
		}
	}
	if remote == nil {
		return err
	}
	return exit.With(cmp.Or(exitCodes[string(remote.Condition)], exit.Failure), refusal(cmp.Or(remote.Description, string(remote.Condition))))
}
