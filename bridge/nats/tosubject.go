package nats

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"jetbus/jms"
)

// toSubject is a route to a core subject. It has a connection of its own, so
// that a refusal by the server can only be of its messages.
type toSubject struct {
	*sender
	answers *intake

	mu sync.Mutex
	// unheard has the reply subjects of the batch under way that the server found no responder for. It is nil between batches.
	unheard map[string]bool
}

func (b *bridge) startToSubject(ctx context.Context, r route) error {
	nc, err := b.dial("route " + r.Name)
	if err != nil {
		return err
	}
	from, log, replies := r.From.Entity, b.routeLog(r), newReplies(nc)
	t := &toSubject{sender: b.newSender(nc, log, from, r.To.Subject, replies)}
	if t.answers, err = b.startIntake(nc, log, func(m *nats.Msg) (arrival, error) { return b.readReply(replies, m) }); err != nil {
		return err
	}
	_, err = subscribed(ctx, nc, replies.filter(), func() (*nats.Subscription, error) { return nc.Subscribe(replies.filter(), t.hear) })
	switch {
	case err != nil:
		return err
	case from.Kind == jms.Topic && from.Subscription == "":
		return b.startFeed(ctx, t.sender, nil)
	}
	return b.startOutlet(ctx, outlet{from: from, log: log, ready: t.ready, deliver: t.deliver})
}

// ready waits for all of the bridge's connections, since another may be the one to hear the subject.
func (t *toSubject) ready(*consumer) error {
	for _, nc := range t.conns {
		if err := flush(t.ctx, nc); err != nil {
			return err
		}
	}
	return t.checkLink()
}

// hear takes what comes on a reply subject.
func (t *toSubject) hear(m *nats.Msg) {
	if isNoResponders(m) {
		t.warnings.Warn().Str("subject", t.subject).Msg("a request to NATS has no responders")
		t.mu.Lock()
		if t.unheard != nil {
			t.unheard[m.Subject] = true
		}
		t.mu.Unlock()
		if t.from.Kind == jms.Topic {
			return // its other subscribers may answer
		}
	}
	select {
	case t.answers.arrivals <- m:
	case <-t.ctx.Done():
	}
}

func (t *toSubject) swapUnheard(next map[string]bool) (last map[string]bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, t.unheard = t.unheard, next
	return last
}

// deliver completes a batch once the server has all of it.
func (t *toSubject) deliver(batch []jms.Delivery) ([]jms.Outcome, error) {
	if err := t.checkLink(); err != nil {
		return nil, err
	}
	failures, replies := make([]error, len(batch)), make([]string, len(batch))
	t.swapUnheard(map[string]bool{})
	defer t.swapUnheard(nil)
	// A stop waits a moment for the answer, since a batch in doubt goes out twice.
	ctx, cancel := withGrace(t.ctx)
	defer cancel()
	refusal := confirm(ctx, t.nc, func() error {
		for i := range batch {
			if replies[i], failures[i] = t.publish(&batch[i]); errors.Is(failures[i], ErrUnavailable) {
				return failures[i]
			}
		}
		return nil
	})
	if errors.Is(refusal, ErrUnavailable) {
		return nil, refusal
	}
	if err := t.checkLink(); err != nil {
		return nil, err
	}
	// The server's word on responders came before the end of the flush, but is yet to be heard.
	heard := make(chan struct{})
	if t.nc.Barrier(func() { close(heard) }) == nil {
		select {
		case <-heard:
		case <-ctx.Done():
		}
	}
	outcomes, unheard := make([]jms.Outcome, len(batch)), t.swapUnheard(nil)
	for i, err := range failures {
		switch {
		case err != nil:
			outcomes[i] = undeliverable(t.from, err)
		case refusal != nil:
			outcomes[i] = undeliverable(t.from, refusal)
		case unheard[replies[i]]:
			outcomes[i] = undeliverable(t.from, fmt.Errorf("%w on %q", nats.ErrNoResponders, t.subject))
		}
	}
	return outcomes, nil
}
