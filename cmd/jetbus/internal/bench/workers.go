package bench

import (
	"context"
	"errors"
	"sync"
	"time"

	"jetbus/cmd/jetbus/internal/client"
)

// produce sends until the ledger has no more or sending ends, and returns when all of that is confirmed or running ends.
func (b *Bench) produce(running, sending context.Context, p client.Producer) {
	window, dues := make(chan struct{}, b.Unconfirmed), make(chan time.Duration, b.Unconfirmed)
	var confirming sync.WaitGroup
	defer confirming.Wait()
	defer close(dues)
	confirming.Go(func() {
		for due := range dues {
			if err := p.Confirm(running); err != nil {
				b.fail(b.blame("send to", b.To, err))
				return
			}
			b.confirm(b.now(), due)
			<-window
		}
	})

	body, sleep := newBody(b.Size), b.newAlarm(sending)
	reach := func(t time.Duration) bool {
		if wait := t - b.now(); wait > 0 {
			sleep(wait)
		}
		return sending.Err() == nil
	}
	for reach(0) {
		select {
		case window <- struct{}{}:
		case <-sending.Done():
			return
		}
		s, ok := b.claim(b.now())
		if !ok || !reach(s.due) {
			return
		}
		s.write(body)
		b.send(b.now(), s)
		if err := p.Send(running, body); err != nil {
			b.fail(b.blame("send to", b.To, err))
			return
		}
		dues <- s.due
	}
}

// consume accepts what the ledger allows until running ends. An accept outlasts that, so that what was counted is removed.
func (b *Bench) consume(connected, running context.Context, c client.Consumer) {
	for running.Err() == nil {
		body, err := c.Receive(running)
		if err == nil {
			err = b.receive(b.now(), body)
		}
		if err == nil {
			err = c.Accept(connected)
		}
		if errors.Is(err, errEnough) {
			return
		} else if err != nil {
			b.fail(b.blame("receive from", b.From, err))
		}
	}
}
