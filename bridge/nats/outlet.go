package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"jetbus/jms"
	"jetbus/jms/broker"
)

// outlet moves the messages of a queue or durable subscription to NATS, at least once and in order.
type outlet struct {
	from jms.Address
	log  zerolog.Logger
	// ready says why nothing can be delivered now, if that is so. Until then the
	// consumer has no credit, so the messages wait in their queue with their deliveries unused.
	ready func(*consumer) error
	// deliver returns the outcomes of the batch's first messages. If those are not
	// all, it says why, and the rest goes back to the queue.
	deliver func(batch []jms.Delivery) ([]jms.Outcome, error)
}

// startOutlet fails if the entity can never be received from.
func (b *bridge) startOutlet(ctx context.Context, o outlet) error {
	open := func(ctx context.Context) (*consumer, error) {
		if isOwnSubscription(o.from) { // a user may have deleted it
			if err := ensureSubscription(ctx, b.core, o.from); err != nil {
				return nil, err
			}
		}
		return b.consume(ctx, o.from, jms.ConsumerOptions{Patient: true})
	}
	if c, err := open(ctx); err == nil {
		c.Close(jms.Clean)
	} else if unlessDisabled(err) != nil {
		return err
	}
	b.keep(o.log, func(progressed func()) error {
		c, err := open(b.ctx)
		if err != nil {
			return err
		}
		defer c.Close(jms.Clean)
		if err := o.ready(c); err != nil {
			return err
		}
		return o.drain(b.ctx, c, progressed)
	})
	return nil
}

func (o *outlet) drain(ctx context.Context, c *consumer, progressed func()) error {
	log := sampled(o.log)
	for {
		batch, err := c.receive(ctx)
		if err != nil {
			return err
		}
		outcomes, err := o.deliver(batch)
		for i, outcome := range outcomes {
			if outcome.Action == jms.DeadLetter {
				log.Warn().Stringer("from", o.from).Str("reason", outcome.Reason).Str("description", outcome.Description).
					Msg("a message cannot go to NATS, and is dead-lettered")
			}
			c.Settle(broker.Settlement{Link: c.link, Token: batch[i].Token, Outcome: outcome})
		}
		if err != nil {
			return err
		}
		progressed()
	}
}

// Why a message that cannot go to NATS is dead-lettered.
const (
	reasonTooLarge     = "NatsMessageTooLarge"
	reasonDenied       = "NatsPermissionDenied"
	reasonNoResponders = "NatsNoResponders"
	reasonLoop         = "NatsRouteLoop"
	reasonRefused      = "NatsRefused"
)

// undeliverable returns the outcome of a message from an entity that NATS will never take.
func undeliverable(from jms.Address, err error) jms.Outcome {
	reason := reasonRefused
	switch {
	case errors.Is(err, errBeenThere) && from.Kind == jms.Topic && !from.DeadLetter:
		return jms.Outcome{Action: jms.Complete} // a topic that is joined to a subject both ways
	case errors.Is(err, errLoop):
		reason = reasonLoop
	case errors.Is(err, nats.ErrMaxPayload) || jms.CodeOf(err) == jms.TooLarge:
		reason = reasonTooLarge
	case errors.Is(err, nats.ErrPermissionViolation):
		reason = reasonDenied
	case errors.Is(err, nats.ErrNoResponders):
		reason = reasonNoResponders
	}
	return jms.Outcome{Action: jms.DeadLetter, Reason: reason, Description: err.Error()}
}
