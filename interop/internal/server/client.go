package server

import (
	"context"
	"fmt"

	"github.com/Azure/go-amqp"
)

// Client is an AMQP connection with one session.
type Client struct {
	*amqp.Conn
	session *amqp.Session
}

// Connect gives up when ctx ends. The connection outlives ctx.
func Connect(ctx context.Context, url string) (*Client, error) {
	conn, err := amqp.Dial(ctx, url, &amqp.ConnOptions{SASLType: amqp.SASLTypeAnonymous()})
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	session, err := conn.NewSession(ctx, nil)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("begin a session: %w", err)
	}
	return &Client{conn, session}, nil
}

// Sender attaches to the address. Every send awaits an outcome.
func (c *Client) Sender(ctx context.Context, address string) (*amqp.Sender, error) {
	return c.session.NewSender(ctx, address, &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeUnsettled.Ptr()})
}

// Receiver attaches to the address. It settles second, so AcceptMessage returns
// only once the broker has confirmed the completion.
func (c *Client) Receiver(ctx context.Context, address string, credit int32) (*amqp.Receiver, error) {
	return c.session.NewReceiver(ctx, address, &amqp.ReceiverOptions{
		Credit:                    credit,
		RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(),
		SettlementMode:            amqp.ReceiverSettleModeSecond.Ptr(),
	})
}
