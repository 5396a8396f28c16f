//go:build interop

package faults

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/Azure/go-amqp"

	"jetbus/interop/internal/history"
)

type amqpClient struct {
	ctx      context.Context
	session  *amqp.Session
	senders  map[string]*amqp.Sender
	receiver *amqp.Receiver
}

func openAMQP(ctx context.Context, socket net.Conn) (client, error) {
	conn, err := amqp.NewConn(ctx, socket, &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()})
	if err != nil {
		return nil, err
	}
	session, err := conn.NewSession(ctx, nil)
	return &amqpClient{ctx: ctx, session: session, senders: map[string]*amqp.Sender{}}, err
}

func (c *amqpClient) send(address string, body []byte) answer {
	if c.senders[address] == nil {
		sender, err := c.session.NewSender(c.ctx, address, &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeUnsettled.Ptr()})
		if err != nil {
			return failed(err)
		}
		c.senders[address] = sender
	}
	receipt, err := c.senders[address].SendWithReceipt(c.ctx, amqp.NewMessage(body), nil)
	if err != nil {
		return failed(err)
	}
	return func() error {
		outcome, err := receipt.Wait(c.ctx)
		switch outcome := outcome.(type) {
		case *amqp.StateAccepted:
			return nil
		case *amqp.StateRejected:
			return refusal(outcome.Error)
		}
		return fmt.Errorf("the outcome is %v: %w", outcome, err)
	}
}

func refusal(e *amqp.Error) history.Refusal {
	if e == nil {
		return ""
	}
	return history.Refusal(e.Description)
}

// subscribe settles second, so that the broker confirms each settlement.
func (c *amqpClient) subscribe(q *history.Queue, prefetch int) (err error) {
	options := &amqp.ReceiverOptions{
		Credit: int32(prefetch), RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(), SettlementMode: amqp.ReceiverSettleModeSecond.Ptr(),
	}
	if q.Deleting {
		options.RequestedSenderSettleMode, options.SettlementMode = amqp.SenderSettleModeSettled.Ptr(), nil
	}
	c.receiver, err = c.session.NewReceiver(c.ctx, q.Address, options)
	return err
}

func (c *amqpClient) receive() (message, error) {
	m, err := c.receiver.Receive(c.ctx, nil)
	if err != nil {
		return message{}, err
	}
	return message{body: m.GetData(), settle: func(v verdict) error { return c.settle(m, v) }}, nil
}

func (c *amqpClient) settle(m *amqp.Message, v verdict) (err error) {
	switch v {
	case complete:
		err = c.receiver.AcceptMessage(c.ctx, m)
	case abandon:
		err = c.receiver.ModifyMessage(c.ctx, m, &amqp.ModifyMessageOptions{DeliveryFailed: true})
	case deadLetter:
		err = c.receiver.RejectMessage(c.ctx, m, nil)
	}
	if e, ok := errors.AsType[*amqp.Error](err); ok && e.Condition == amqp.ErrCondPreconditionFailed {
		return refusal(e)
	}
	return err
}

// subscribeToTemporary makes a temporary queue, and returns its address.
func (c *amqpClient) subscribeToTemporary() (address string, err error) {
	if c.receiver, err = c.session.NewReceiver(c.ctx, "", &amqp.ReceiverOptions{DynamicAddress: true}); err != nil {
		return "", err
	}
	return c.receiver.Address(), nil
}

// exists asks by attaching a sender.
func (c *amqpClient) exists(address string) (bool, error) {
	sender, err := c.session.NewSender(c.ctx, address, nil)
	if e, ok := errors.AsType[*amqp.Error](err); ok && e.Condition == amqp.ErrCondNotFound {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, sender.Close(c.ctx)
}
