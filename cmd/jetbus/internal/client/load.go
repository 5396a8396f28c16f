package client

import (
	"bytes"
	"context"
	"math"
	"strconv"

	"github.com/Azure/go-amqp"
	"github.com/go-stomp/stomp/v3/frame"
)

// Producer is a [Sender] for load. It sends bare durable bodies, as any broker takes them,
// and one goroutine may send while another waits for the confirmations.
type Producer interface {
	// Send does not keep the body.
	Send(ctx context.Context, body []byte) error
	// Confirm waits for the oldest message that is sent and not yet confirmed.
	Confirm(ctx context.Context) error
}

// Consumer is a [Receiver] for load. It decodes no headers, and asks for no answer to an accept.
type Consumer interface {
	// Receive returns the body, or nothing if that is not bytes.
	Receive(ctx context.Context) ([]byte, error)
	// Accept removes the message that Receive returned last.
	Accept(ctx context.Context) error
	// Finish returns once the broker has read every accept. The other messages go back.
	Finish(ctx context.Context) error
}

func (c *amqpConn) Producer(ctx context.Context, to Destination, window int) (Producer, error) {
	link, err := c.session.NewSender(ctx, to.Name, &amqp.SenderOptions{TargetCapabilities: to.capabilities()})
	return &amqpProducer{link, make(chan amqp.SendReceipt, window)}, Explain(err)
}

type amqpProducer struct {
	link        *amqp.Sender
	unconfirmed chan amqp.SendReceipt
}

func (p *amqpProducer) Send(ctx context.Context, body []byte) error {
	m := amqp.Message{Header: &amqp.MessageHeader{Durable: true, Priority: 4}, Data: [][]byte{body}}
	receipt, err := p.link.SendWithReceipt(ctx, &m, nil)
	if err != nil {
		return explainSend(err, p.link)
	}
	p.unconfirmed <- receipt
	return nil
}

func (p *amqpProducer) Confirm(ctx context.Context) error {
	receipt := <-p.unconfirmed
	return accepted(receipt.Wait(ctx))
}

func (c *amqpConn) Consumer(ctx context.Context, from Destination, prefetch, _ int) (Consumer, error) {
	link, err := c.session.NewReceiver(ctx, from.Name, &amqp.ReceiverOptions{
		Credit:                    int32(prefetch),
		SourceCapabilities:        from.capabilities(),
		RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(),
	})
	return &amqpConsumer{link: link}, Explain(err)
}

type amqpConsumer struct {
	link *amqp.Receiver
	last *amqp.Message
}

func (c *amqpConsumer) Receive(ctx context.Context) (_ []byte, err error) {
	if c.last, err = c.link.Receive(ctx, nil); err != nil {
		return nil, Explain(err)
	}
	if len(c.last.Data) == 1 {
		return c.last.Data[0], nil
	}
	return bytes.Join(c.last.Data, nil), nil
}

func (c *amqpConsumer) Accept(ctx context.Context) error {
	return Explain(c.link.AcceptMessage(ctx, c.last))
}

func (c *amqpConsumer) Finish(ctx context.Context) error { return Explain(c.link.Close(ctx)) }

func (c *stompConn) Producer(_ context.Context, to Destination, window int) (Producer, error) {
	send := to.address(frame.New(frame.SEND, "persistent", "true"), "destination-type")
	return &stompProducer{stompConn: c, send: send, early: make([]bool, window)}, nil
}

type stompProducer struct {
	*stompConn
	send *frame.Frame
	// early is a ring of the receipts that have come, since a broker may confirm out of order.
	early  []bool
	oldest int
}

func (p *stompProducer) Send(_ context.Context, body []byte) error {
	p.send.Header.Set(frame.ContentLength, strconv.Itoa(len(body)))
	p.send.Header.Set(frame.Receipt, strconv.Itoa(p.requested))
	p.send.Body = body
	p.requested++
	_ = p.out.Write(p.send) // Confirm learns the cause, which may be an ERROR frame
	return nil
}

func (p *stompProducer) Confirm(ctx context.Context) error {
	window := len(p.early)
	for !p.early[p.oldest%window] {
		f, err := p.await(ctx, frame.RECEIPT)
		if err != nil {
			return err
		}
		if n, err := strconv.Atoi(f.Header.Get(frame.ReceiptId)); err == nil && n >= p.oldest && n < p.oldest+window {
			p.early[n%window] = true
		}
	}
	p.early[p.oldest%window] = false
	p.oldest++
	return nil
}

// headerAllowance is about what a broker adds to a body in a MESSAGE frame.
const headerAllowance = 256

func (c *stompConn) Consumer(ctx context.Context, from Destination, prefetch, size int) (Consumer, error) {
	f := frame.New(frame.SUBSCRIBE, frame.Id, "0", frame.Ack, frame.AckClientIndividual,
		"prefetch-count", strconv.Itoa(prefetch), // jetbus and RabbitMQ
		"activemq.prefetchSize", strconv.Itoa(prefetch), // ActiveMQ Classic
		"consumer-window-size", strconv.Itoa(min(prefetch*(size+headerAllowance), math.MaxInt32)), // Artemis
	)
	if err := c.request(ctx, from.address(f, "subscription-type")); err != nil {
		return nil, err
	}
	// A message may come before the receipt, and proves the subscription as well.
	first, err := c.await(ctx, frame.RECEIPT, frame.MESSAGE)
	return &stompConsumer{stompReceiver{stompConn: c}, first}, err
}

type stompConsumer struct {
	stompReceiver
	first *frame.Frame
}

func (c *stompConsumer) Receive(ctx context.Context) (_ []byte, err error) {
	f := c.first
	if c.first = nil; f == nil || f.Command != frame.MESSAGE {
		if f, err = c.await(ctx, frame.MESSAGE); err != nil {
			return nil, err
		}
	}
	c.last = f.Header.Get(frame.Ack)
	return f.Body, nil
}

func (c *stompConsumer) Accept(context.Context) error {
	_ = c.out.Write(frame.New(frame.ACK, frame.Id, c.last)) // the next call learns the cause
	return nil
}
