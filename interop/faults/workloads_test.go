//go:build interop

package faults

import (
	"context"
	"errors"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"jetbus/interop/internal/history"
)

const (
	sendWindow = 16
	prefetch   = 50
	// mostHeld is how many messages a consumer keeps locked on purpose, for the next fault to return.
	mostHeld = 8

	// The pauses between two sends. Slow is for a queue that nobody reads.
	brisk  = 15 * time.Millisecond
	steady = 30 * time.Millisecond
	slow   = 50 * time.Millisecond
)

// startWorkloads starts the lasting workers. Two in a row begin with different protocols.
func (l *load) startWorkloads() {
	for _, j := range []job{
		produce(direct(orders), history.Small, brisk), produce(direct(orders), history.Small, brisk),
		consume(orders, settleAnyhow), consume(orders, settleAnyhow), consume(deadOrders, completeMost),
		produce(direct(ledger), history.Mixed, brisk), produce(direct(ledger), history.Mixed, brisk), consume(ledger, completeMost),
		produce(direct(archive), history.Small, slow),
		produce(direct(tickets), history.Small, steady), consume(tickets, nil),
		produce(direct(leases), history.Small, steady), consume(leases, dawdle), consume(leases, dawdle),
		produce(inbound, history.Small, steady), consume(forwarded, completeMost),
		produce(prices, history.Small, steady), consume(east, completeMost), consume(west, completeMost),
		produce(direct(tasks), history.Small, steady), transact(), transact(), consume(debits, completeMost), consume(credits, completeMost),
		produce(direct(ticks), history.Small, steady), consume(ticks, completeMost), produce(direct(unreadTicks), history.Small, slow),
		useTemporaries(),
	} {
		l.lasting = append(l.lasting, l.spawn(j, l.cluster.nodes))
	}
}

// produce keeps a window of sends in flight. It makes one in each interval or, in a surge and unless it is slow, all that it can.
func produce(to route, sizes history.Sizes, interval time.Duration) job {
	return job{name: "a producer to " + to.address, do: func(s *session) error {
		p, window := s.history.NewProducer(sizes), make(chan struct{}, sendWindow)
		for pace := time.Tick(interval); s.ctx.Err() == nil; {
			if interval == slow || !s.surging() {
				<-pace
			}
			window <- struct{}{}
			outcome := s.post(p, to)
			s.awaiting.Go(func() {
				_ = outcome() // it is recorded
				<-window
			})
		}
		return context.Cause(s.ctx)
	}}
}

// plan is what a consumer does with a message.
type plan struct {
	verdict
	after time.Duration
	// hold keeps the lock until the connection ends, if the consumer has few.
	hold bool
}

// habit makes a plan from a roll of 0 to 99.
type habit func(roll int) plan

func completeAll(int) plan       { return plan{} }
func completeMost(roll int) plan { return plan{hold: roll == 0} }

func settleAnyhow(roll int) plan {
	switch {
	case roll >= 90:
		return plan{verdict: abandon}
	case roll >= 75:
		return plan{verdict: deadLetter}
	}
	return completeMost(roll)
}

// dawdle lets some locks run out before it settles.
func dawdle(roll int) plan {
	if roll < 10 {
		return plan{after: 2 * leases.Lock}
	}
	return plan{}
}

// consume settles messages, many at a time. A deleting queue needs no habit.
func consume(q *history.Queue, h habit) job {
	return job{name: "a consumer of " + q.Address, do: func(s *session) error {
		for next, held := s.attach(q, prefetch), 0; ; {
			d, err := next()
			if err != nil {
				return err
			}
			if q.Deleting {
				s.worker.served.Add(1)
				continue
			}
			p := h(s.random.IntN(100))
			if p.hold && held < mostHeld && len(d.body) < mib/mostHeld { // large ones would keep the ledger full
				held++
				continue
			}
			s.awaiting.Go(func() {
				time.Sleep(p.after)
				_ = s.decide(d, p.verdict) // it is recorded
			})
		}
	}}
}

// transact completes two tasks, and sends a debit and a credit, in each transaction. It aborts some, and does them again.
func transact() job {
	return job{name: "a transacting consumer", only: []int{overSTOMP}, do: func(s *session) error {
		for next, p := s.attach(tasks, prefetch), s.history.NewProducer(history.Small); ; {
			first, err := next()
			if err != nil {
				return err
			}
			second, err := next()
			if err != nil {
				return err
			}
			if s.random.IntN(10) == 0 {
				err = s.book(p, frame.ABORT, first, second)
			}
			if err == nil {
				err = s.book(p, frame.COMMIT, first, second)
			}
			if err != nil {
				return err
			}
		}
	}}
}

func (s *session) book(p *history.Producer, end string, taken ...delivery) error {
	var (
		effects  history.Effects
		messages []message
		bodies   = map[string][]byte{}
	)
	for _, d := range taken {
		effects.Takes, messages = append(effects.Takes, d.Delivery), append(messages, d.message)
	}
	for _, q := range []*history.Queue{debits, credits} {
		id, body := p.Next()
		effects.Puts, bodies[q.Address] = append(effects.Puts, history.Copy{ID: id, Queue: q}), body
	}
	c := s.client.(*stompClient)
	if end == frame.ABORT {
		return c.transact(messages, bodies, end) // the history knows of no request, so it allows no effect
	}
	request := s.history.Ask(effects)
	return s.finish(request, c.transact(messages, bodies, end))
}

// useTemporaries makes a temporary queue on each connection, and on the next one waits for that to be gone.
func useTemporaries() job {
	var orphan *history.Orphan
	return job{name: "an owner of temporary queues", only: []int{overAMQP}, do: func(s *session) error {
		c := s.client.(*amqpClient)
		for poll := time.Tick(retryPause); orphan != nil; <-poll {
			if again, err := orphan.Seek(c.exists); err != nil {
				return err
			} else if !again {
				orphan = nil
				s.worker.served.Add(1)
			}
		}
		address, err := c.subscribeToTemporary()
		if err != nil {
			return err
		}
		defer func() {
			s.hangUp(nil)
			orphan = s.history.Orphaned(address)
		}()
		// Most of its time goes on this, so that most faults find it with a queue that has a message.
		for range 10 {
			if err := c.send(address, []byte("a reply"))(); err != nil {
				return err
			}
			time.Sleep(steady)
		}
		return errors.New("it hung up")
	}}
}
