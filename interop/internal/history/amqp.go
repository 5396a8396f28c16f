package history

import (
	"context"
	"fmt"

	"github.com/Azure/go-amqp"
)

// Sent is a message whose outcome is to come.
type Sent struct {
	ID   ID
	Size int

	history *History
	receipt amqp.SendReceipt
}

// Send transfers the producer's next message.
func (h *History) Send(ctx context.Context, sender *amqp.Sender, producer uint32) (*Sent, error) {
	id := h.Sending(producer)
	body := h.body(id)
	receipt, err := sender.SendWithReceipt(ctx, amqp.NewMessage(body), nil)
	if err != nil {
		return nil, fmt.Errorf("send %+v: %w", id, err)
	}
	return &Sent{id, len(body), h, receipt}, nil
}

// Await records the outcome. A refusal for lack of room is no error.
func (s *Sent) Await(ctx context.Context) (confirmed bool, err error) {
	outcome, err := s.receipt.Wait(ctx)
	if err != nil {
		return false, fmt.Errorf("await the outcome of %+v: %w", s.ID, err)
	}
	switch outcome := outcome.(type) {
	case *amqp.StateAccepted:
		s.history.Confirmed(s.ID)
		return true, nil
	case *amqp.StateRejected:
		if outcome.Error != nil && outcome.Error.Condition == amqp.ErrCondResourceLimitExceeded {
			s.history.Refused(s.ID)
			return false, nil
		}
	}
	return false, fmt.Errorf("send %+v: unexpected outcome %v", s.ID, outcome)
}

// Delivery is a message that a consumer holds.
type Delivery struct {
	ID ID

	history  *History
	receiver *amqp.Receiver
	message  *amqp.Message
}

// Receive takes the next message, and checks every byte of it.
func (h *History) Receive(ctx context.Context, receiver *amqp.Receiver, as Consumer) (*Delivery, error) {
	message, err := receiver.Receive(ctx, nil)
	if err != nil {
		return nil, err
	}
	id, err := h.identify(message.GetData())
	if err != nil {
		return nil, err
	}
	h.Delivered(id, as)
	return &Delivery{id, h, receiver, message}, nil
}

// Complete accepts the message, and records it if the broker confirms that.
// Call [History.Completing] first, unless the request must have no effect.
func (d *Delivery) Complete(ctx context.Context) error {
	if err := d.receiver.AcceptMessage(ctx, d.message); err != nil {
		return fmt.Errorf("complete %+v: %w", d.ID, err)
	}
	d.history.Completed(d.ID)
	return nil
}
