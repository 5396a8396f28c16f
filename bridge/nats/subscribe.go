package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
)

// subscribed is [confirm] for a subscription.
func subscribed(ctx context.Context, nc *nats.Conn, subject string, subscribe func() (*nats.Subscription, error)) (sub *nats.Subscription, _ error) {
	err := confirm(ctx, nc, func() (err error) {
		sub, err = subscribe()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot subscribe to %q: %w", subject, err)
	}
	return sub, nil
}

// subscribe returns once the server has the subscription. The group may be empty.
//
// A server that takes the right away later drops the subscription, and the client does not ask again.
func (in *intake) subscribe(ctx context.Context, subject, group string) error {
	subscribe := func() (*nats.Subscription, error) { return in.nc.ChanQueueSubscribe(subject, group, in.arrivals) }
	sub, err := subscribed(ctx, in.nc, subject, subscribe)
	if err != nil {
		return err
	}
	denied, report := make(chan struct{}, 1), in.nc.ErrorHandler()
	in.nc.SetErrorHandler(func(nc *nats.Conn, s *nats.Subscription, err error) {
		if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), fmt.Sprintf("Subscription to %q", subject)) {
			report(nc, s, err)
		} else if len(denied) == 0 { // handlers run one at a time
			denied <- struct{}{}
		}
	})
	in.keep(in.log, func(func()) (err error) {
		if sub == nil {
			pause(in.ctx, reopenPause) // the server logs each denial
			if sub, err = subscribe(); err != nil {
				return err
			}
		}
		select {
		case <-denied:
		case <-in.ctx.Done():
			return nil
		}
		_ = sub.Unsubscribe() // which fails only if the connection is closed
		sub = nil
		return fmt.Errorf("%w for subscribing to %q: its messages are missed until that is granted again", nats.ErrPermissionViolation, subject)
	})
	return nil
}
