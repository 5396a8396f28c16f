package amqp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms/broker"
	"jetbus/jms/message/codec"
)

var someMap = wire.NewMap(codec.Map{{Key: codec.Symbol("key"), Value: "value"}})

func selecting(a *wire.Attach, selector any) *wire.Attach {
	filter := codec.Described{Descriptor: codec.Symbol("apache.org:selector-filter:string"), Value: selector}
	a.Source.Filter = wire.NewMap(codec.Map{{Key: codec.Symbol("any key"), Value: filter}})
	return a
}

func TestRefusals(t *testing.T) {
	type attach = wire.Attach
	with := func(a *attach, change func(*attach)) *attach { change(a); return a }
	capable := func(a *attach, capabilities ...string) *attach { a.Source.Capabilities = capabilities; return a }
	for name, c := range map[string]struct {
		attach    *attach
		condition wire.Condition
		text      string
	}{
		"unknown filter":           {with(receiver("q"), func(a *attach) { a.Source.Filter = someMap }), wire.NotImplemented, `filter "key"`},
		"bad selector":             {selecting(receiver("q"), "a = 'b"), wire.InvalidField, "5"},
		"selector of another type": {selecting(receiver("q"), int32(1)), wire.InvalidField, "is a string"},
		"temporary queue":          {capable(receiver("q"), "temporary-queue"), wire.NotFound, "temporary"},
		"temporary topic":          {with(sender("t"), func(a *attach) { a.Target.Capabilities = []string{"temporary-topic"} }), wire.NotFound, "temporary"},
		"null source":              {&attach{Role: wire.Receiver}, wire.NotFound, "no durable subscription"},
		"resumed":                  {with(sender("q"), func(a *attach) { a.Unsettled = someMap }), wire.NotImplemented, "resuming"},
		"long name":                {with(sender("q"), func(a *attach) { a.Name = strings.Repeat("n", 4097) }), wire.InvalidField, "limit of 4096"},
		"no address":               {receiver(""), wire.InvalidField, "name is missing"},
		"unknown queue":            {sender("nowhere"), wire.NotFound, "nowhere"},
	} {
		t.Run(name, func(t *testing.T) {
			script(t, func(b *bench) {
				p := b.connect()
				for range 2 { // the session goes on, and the handle can be used again
					p.nextHandle = 0
					p.flow(credit(p.ask(c.attach), 0, 10))
					p.expectRefusal(c.condition, c.text)
					p.send(&wire.Detach{Closed: true})
					p.expectSilence()
				}
			}, func(cfg *broker.Config) { cfg.NoAutoCreate = true })
		})
	}
}

func TestAttachReply(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		a := receiver("/topic/news")
		a.SndSettleMode, a.RcvSettleMode, a.DesiredCapabilities = wire.Mixed, wire.Second, []string{"SHARED-SUBS"}
		a.Source.DistributionMode, a.Source.Capabilities = "copy", []string{"unheard-of", "topic"}
		p.ask(a)
		r := expect[wire.Attach](p)
		if r.Name != a.Name || r.Role != wire.Sender || r.SndSettleMode != wire.Mixed || r.RcvSettleMode != wire.Second ||
			r.InitialDeliveryCount != wire.Some(0) || r.OfferedCapabilities != nil ||
			r.Source.Address != "/topic/news" || !slices.Equal(r.Source.Capabilities, []string{"topic"}) {
			t.Errorf("got %+v with source %+v", r, r.Source)
		}

		a = sender("q")
		a.InitialDeliveryCount = wire.Some(77)
		p.ask(a)
		equal(p, "max-message-size", expect[wire.Attach](p).MaxMessageSize, 100<<20)
		f := expect[wire.Flow](p)
		equal(p, "the count and credit", [2]uint32{f.DeliveryCount.Value, f.LinkCredit.Value}, [2]uint32{77, 1000})
	})
}

func TestCapabilityPicksBetweenQueueAndTopic(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		a := receiver("same")
		a.Source.Capabilities = []string{"topic"}
		p.consume(a, 10)
		b.put("queue://same", "for the queue")
		b.put("topic://same", "for the topic")
		p.expectText("for the topic", 0)
		p.expectSilence()
		b.wantQueue("same", "for the queue")
	})
}

func TestDetachIsAnsweredInKind(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		for _, closed := range []bool{false, true} {
			p.send(&wire.Detach{Handle: p.attach(receiver("q")), Closed: closed})
			equal(p, "the answer", *expect[wire.Detach](p), wire.Detach{Closed: closed})
		}
	})
}

func TestHandleIsReusedBeforeItsDetachIsAnswered(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		p.attach(sender("first"))
		p.write(frame(&wire.Detach{Closed: true}), frame(sender("second")), frame(p.transfer(0), text("m")...))
		expect[wire.Detach](p)
		expect[wire.Attach](p)
		expect[wire.Flow](p)
		p.expectSettled(0, 0, wire.CodeAccepted)
		b.wantQueue("second", "m")
	})
}

func TestLinkStealing(t *testing.T) {
	script(t, func(b *bench) {
		b.put("q", "held")
		named := func(a *wire.Attach) *wire.Attach { a.Name = "same"; return a }
		p := b.connect()
		p.consume(named(receiver("q")), 1)
		p.receive()
		// Neither the other direction nor another connection is a clash.
		p.attach(named(sender("q")))
		b.connect().attach(named(receiver("q")))
		p.expectSilence()

		p.channel = 1
		thief := p.begin().ask(named(receiver("q")))
		p.expectDetach(wire.Stolen, "same name")
		expect[wire.Attach](p)
		p.flow(credit(thief, 0, 1))
		p.expectText("held", 0)
	})
}

func TestSessionErrorsSpareTheConnection(t *testing.T) {
	for text, c := range map[string]struct {
		frame     wire.Performative
		condition wire.Condition
	}{
		"handle 7":       {&wire.Transfer{Handle: 7}, wire.UnattachedHandle},
		"handle 8":       {&wire.Flow{Handle: wire.Some(8)}, wire.UnattachedHandle},
		"handle 9":       {&wire.Detach{Handle: 9}, wire.UnattachedHandle},
		"runs backwards": {&wire.Disposition{Role: wire.Receiver, First: 5, Last: 3, Settled: true}, wire.InvalidField},
		"no open transaction": {
			&wire.Disposition{Role: wire.Receiver, Settled: true, State: wire.State{Code: wire.CodeAccepted, Transactional: true}}, wire.UnknownTransaction,
		},
		"annotations": {
			&wire.Disposition{Role: wire.Receiver, Settled: true, State: wire.State{
				Code: wire.CodeModified, MessageAnnotations: wire.NewMap(codec.Map{{Key: "big", Value: make([]byte, 64<<10)}}),
			}}, wire.ResourceLimitExceeded,
		},
	} {
		t.Run(text, func(t *testing.T) {
			script(t, func(b *bench) {
				b.put("q", "held")
				p := b.connect()
				p.consume(receiver("q"), 1)
				p.receive()
				p.send(c.frame)
				p.wantError(expect[wire.End](p).Error, c.condition, text)
				p.ask(sender("ignored"))
				p.send(&wire.End{})
				p.begin().consume(receiver("q"), 1)
				p.expectText("held", 0)
			})
		})
	}
}

func TestLinkErrorsSpareTheSession(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		p.send(p.transfer(p.attach(receiver("q"))))
		p.expectDetach(wire.NotAllowed, "receiving end")

		f := credit(p.attach(receiver("q")), 0, 1)
		f.Properties = wire.NewMap(codec.Map{{Key: codec.Symbol("txn-id"), Value: []byte("t")}})
		p.flow(f)
		p.expectDetach(wire.NotImplemented, "in a transaction")

		b.put("q", strings.Repeat("x", 100))
		a := receiver("q")
		a.MaxMessageSize = 100
		p.consume(a, 1)
		p.expectDetach(wire.MessageSizeExceeded, "receiver's max-message-size of 100")
		b.wantQueue("q", strings.Repeat("x", 100))
	})
}

func TestHandlesKeepToThePeersMaximum(t *testing.T) {
	script(t, func(b *bench) {
		p := b.dial().open(wire.Open{})
		p.send(&wire.Begin{HandleMax: 0})
		expect[wire.Begin](p)
		p.attach(receiver("q"))
		p.ask(receiver("q"))
		p.wantError(expect[wire.End](p).Error, wire.ResourceLimitExceeded, "handle-max of 0")
	})
}

func TestLinkLimit(t *testing.T) {
	script(t, func(b *bench) {
		p := b.connect()
		for range 64 {
			var attaches []byte
			for range 1024 {
				a := sender("q")
				a.Name, a.Handle = fmt.Sprint(p.nextHandle), p.nextHandle
				attaches = append(attaches, frame(a)...)
				p.nextHandle++
			}
			p.write(attaches)
			for range 2 * 1024 { // an attach and a flow for each
				p.readFrame()
			}
		}
		p.channel, p.nextHandle = 1, 0
		p.begin().ask(sender("q"))
		p.expectRefusal(wire.ResourceLimitExceeded, "at most 65536 links")
	})
}
