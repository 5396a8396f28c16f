package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/Azure/go-amqp"
)

type amqpConn struct {
	*amqp.Conn
	session *amqp.Session
}

func openAMQP(ctx context.Context, nc net.Conn, u *url.URL) (Conn, error) {
	options := &amqp.ConnOptions{HostName: u.Hostname(), SASLType: amqp.SASLTypeAnonymous()}
	if u.User != nil {
		password, _ := u.User.Password()
		options.SASLType = amqp.SASLTypePlain(u.User.Username(), password)
	}
	conn, err := amqp.NewConn(ctx, nc, options)
	if err != nil {
		return nil, err
	}
	session, err := conn.NewSession(ctx, nil)
	return &amqpConn{conn, session}, explain(err)
}

func (d Destination) capabilities() []string {
	if d.Topic {
		return []string{"topic"}
	}
	return nil
}

func (c *amqpConn) Sender(ctx context.Context, to Destination) (Sender, error) {
	link, err := c.session.NewSender(ctx, to.Name, &amqp.SenderOptions{TargetCapabilities: to.capabilities()})
	return &amqpSender{link: link}, explain(err)
}

type amqpSender struct {
	link        *amqp.Sender
	unconfirmed []amqp.SendReceipt
}

func (s *amqpSender) Send(ctx context.Context, m *Outgoing) error {
	if err := s.confirm(ctx, sendWindow-1); err != nil {
		return err
	}
	receipt, err := s.link.SendWithReceipt(ctx, toAMQP(m, "ID:"+rand.Text()), nil)
	if e, ok := errors.AsType[*amqp.Error](err); ok && e.Condition == amqp.ErrCondMessageSizeExceeded {
		return fmt.Errorf("the message is larger than the limit of %d bytes: "+
			"send a smaller one, or raise the broker's --max-message-size", s.link.MaxMessageSize())
	}
	if err != nil {
		return explain(err)
	}
	s.unconfirmed = append(s.unconfirmed, receipt)
	return nil
}

func (s *amqpSender) Finish(ctx context.Context) error { return s.confirm(ctx, 0) }

// confirm waits until no more than left messages are unconfirmed.
func (s *amqpSender) confirm(ctx context.Context, left int) error {
	for ; len(s.unconfirmed) > left; s.unconfirmed = s.unconfirmed[1:] {
		state, err := s.unconfirmed[0].Wait(ctx)
		if err != nil {
			return explain(err)
		}
		if rejected, ok := state.(*amqp.StateRejected); ok && rejected.Error != nil {
			return explain(rejected.Error)
		}
		if _, accepted := state.(*amqp.StateAccepted); !accepted {
			return fmt.Errorf("the broker did not accept a message: its outcome is %v", state)
		}
	}
	return nil
}

func (c *amqpConn) Receiver(ctx context.Context, from Destination, prefetch int) (Receiver, error) {
	link, err := c.session.NewReceiver(ctx, from.Name, &amqp.ReceiverOptions{
		Credit:                    int32(prefetch),
		SourceCapabilities:        from.capabilities(),
		RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(),
	})
	return &amqpReceiver{link: link}, explain(err)
}

type amqpReceiver struct {
	link *amqp.Receiver
	last *amqp.Message
}

func (r *amqpReceiver) Receive(ctx context.Context) (_ *Incoming, err error) {
	if r.last, err = r.link.Receive(ctx, nil); err != nil {
		return nil, explain(err)
	}
	return fromAMQP(r.last), nil
}

func (r *amqpReceiver) Accept(ctx context.Context) error {
	return explain(r.link.AcceptMessage(ctx, r.last))
}

func (r *amqpReceiver) Finish(ctx context.Context) error { return explain(r.link.Close(ctx)) }

// explain digs the broker's own words out of go-amqp's errors.
func explain(err error) error {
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
	return refusal(cmp.Or(remote.Description, string(remote.Condition)))
}
