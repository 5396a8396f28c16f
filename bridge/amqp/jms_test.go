package amqp_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	goamqp "github.com/Azure/go-amqp"

	"jetbus"
	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

func TestClientRequestsOverADynamicNodeAndTheRelay(t *testing.T) {
	c := start(t, nil, nil)
	replies, relay := c.receiver("", &goamqp.ReceiverOptions{DynamicAddress: true}), c.sender("", nil)
	send := func(to string, kind any) error {
		return relay.Send(c.ctx, &goamqp.Message{
			Annotations: goamqp.Annotations{"x-opt-jms-dest": kind}, Properties: &goamqp.MessageProperties{To: &to}, Value: to,
		}, nil)
	}
	subscriber := c.receiver("topic://same", nil)
	c.check(send(replies.Address(), nil))
	c.check(send("same", int8(0)))
	c.check(send("same", int8(1)))
	for r, want := range map[*goamqp.Receiver]string{replies: replies.Address(), subscriber: "same", c.receiver("queue://same", nil): "same"} {
		m, err := r.Receive(c.ctx, nil)
		c.check(err)
		equal(c, "the body", m.Value, any(want))
	}

	c.check(replies.Close(c.ctx))
	c.wantError(send(replies.Address(), nil), goamqp.ErrCondNotFound, "is gone")
	c.wantError(send("ID:another-broker:1", int8(2)), goamqp.ErrCondNotFound, "no temporary destination")
	c.wantError(send("a,b", nil), goamqp.ErrCondNotImplemented, "composite")
	c.wantError(send("", nil), goamqp.ErrCondInvalidField, "has an address")
}

// TestClientSendersOutlastAFullQueue has sends under way each time that the credit is withdrawn.
func TestClientSendersOutlastAFullQueue(t *testing.T) {
	const senders, each = 20, 100
	c := start(t, func(cfg *jetbus.Config) { cfg.MaxSize = 2000 }, nil)
	s, r := c.sender("q", nil), c.receiver("q", nil)
	ctx, fail := context.WithCancelCause(c.ctx)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer fail(nil)
	for range senders {
		sending.Go(func() {
			for range each {
				if err := s.Send(ctx, goamqp.NewMessage(make([]byte, 500)), nil); err != nil {
					fail(err)
				}
			}
		})
	}
	for range senders * each {
		m, err := r.Receive(ctx, nil)
		c.check(errors.Join(err, context.Cause(ctx)))
		c.check(r.AcceptMessage(ctx, m))
	}
}

func TestASenderThatMisreadsWithdrawnCreditMayOverdrawItUpToALimit(t *testing.T) {
	const limit, step = 1 << 16, 256
	script(t, func(b *bench) {
		p := b.connect()
		handle := p.attach(sender("q"))
		p.congest(handle)
		for count := expect[wire.Flow](p).DeliveryCount.Value; count < 1+limit; {
			p.write(p.burst(handle, step, true))
			for sent := count + step; count < sent; {
				if f := expect[wire.Flow](p); f.Handle.Set {
					equal(p, "the credit", f.LinkCredit, wire.Some(0))
					count = f.DeliveryCount.Value
				}
			}
		}
		p.write(p.burst(handle, 1, true))
		p.expectDetach(wire.TransferLimitExceeded, "without credit")
	}, func(cfg *broker.Config) { cfg.Defaults = jms.Settings{MaxSize: 1} })
}

func TestCreditIsWithdrawnBeforeTheSendThatFillsAQueueIsAnswered(t *testing.T) {
	script(t, func(b *bench) {
		p, large := b.connect(), strings.Repeat("x", 100)
		p.send(p.transfer(p.attach(sender("q"))), text(large)...)
		f := expect[wire.Flow](p)
		equal(p, "the count and credit", [2]uint32{f.DeliveryCount.Value, f.LinkCredit.Value}, [2]uint32{1, 0})
		p.expectSettled(0, 0, wire.CodeAccepted)

		p.ask(sender("q"))
		expect[wire.Attach](p)
		equal(p, "a new link's credit", expect[wire.Flow](p).LinkCredit, wire.Some(0))
		b.wantQueue("q", large)
		for range 2 {
			equal(p, "that credit is back", expect[wire.Flow](p).LinkCredit.Value >= 999, true)
		}
	}, func(cfg *broker.Config) { cfg.Defaults = jms.Settings{MaxSize: 100} })
}

func TestOnlyAClosingDetachDeletesADurableSubscription(t *testing.T) {
	subscriber := func() *wire.Attach {
		a := receiver("t")
		a.Name, a.Source.Durable, a.Source.Capabilities = "s", 2, []string{"topic"}
		return a
	}
	script(t, func(b *bench) {
		connect := func() *peer { return b.dial().open(wire.Open{ContainerID: "client"}).begin() }
		p, second := connect(), connect()
		handle := p.attach(subscriber())
		b.put("topic://t", "kept")

		second.ask(subscriber())
		second.expectRefusal(wire.ResourceLocked, "has a consumer")
		second.send(&wire.Detach{Closed: true})
		p.send(&wire.Detach{Handle: handle})
		expect[wire.Detach](p)

		handle = p.ask(&wire.Attach{Name: "s", Role: wire.Receiver})
		equal(p, "the stored source", expect[wire.Attach](p).Source.Address, "t")
		p.flow(credit(handle, 0, 1))
		p.expectText("kept", 0)
		p.send(&wire.Detach{Handle: handle, Closed: true})
		equal(p, "the error", expect[wire.Detach](p).Error, nil)

		p.consume(subscriber(), 1)
		p.expectSilence()
	})
}

func TestFiltersAreRepeatedInTheAnswer(t *testing.T) {
	script(t, func(b *bench) {
		p, a := b.connect(), selecting(receiver("q"), "a = 1")
		p.ask(a)
		equal(p, "that the filter is the same", slices.Equal(expect[wire.Attach](p).Source.Filter, a.Source.Filter), true)
	})
}

func TestASecondSoleConnectionIsRefused(t *testing.T) {
	script(t, func(b *bench) {
		open := wire.Open{ContainerID: "id", MaxFrameSize: 512, DesiredCapabilities: []string{"sole-connection-for-container"}}
		b.dial().open(open)
		p := b.dial()
		p.write([]byte(wire.HeaderAMQP), frame(&open))
		p.expectHeader(wire.HeaderAMQP)
		equal(p, "the warning", expect[wire.Open](p).Properties.Has("amqp:connection-establishment-failed"), true)
		e := expect[wire.Close](p).Error
		p.wantError(e, wire.InvalidField, `"id" is in use`)
		want := wire.NewMap(codec.Map{{Key: codec.Symbol("invalid-field"), Value: codec.Symbol("container-id")}})
		equal(p, "that the info is of symbols", slices.Equal(e.Info, want), true)
	})
}
