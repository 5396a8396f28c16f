package servicebus_test

import (
	"testing"
	"time"

	"jetbus/bridge/amqp/wire"
	"jetbus/jms"
	"jetbus/jms/message/codec"
)

func sessionFilter(id any) wire.Map {
	return wire.NewMap(codec.Map{{Key: codec.Symbol("com.microsoft:session-filter"), Value: id}})
}

func TestBareSessionFilterIsAnsweredBare(t *testing.T) {
	script(t, func(b *bench) {
		s, p := b.queue(jms.Settings{RequiresSession: true}), b.peer()
		a := receiving("amqps://host/q")
		a.Source.Filter = sessionFilter(nil)
		p.flow(p.request(a), 1, true) // no flow may answer this before the attach does
		time.Sleep(time.Second)
		b.sendTo(s, "id")
		answer := read[wire.Attach](p, wire.CodeAttach)
		equal(b, "the filter", answer.Source.Filter, sessionFilter("id"))
		equal(b, "the address", answer.Source.Address, "amqps://host/q")

		time.Sleep(time.Minute)
		_, _ = p.receive()
		equal(b, "the condition", read[wire.Detach](p, wire.CodeDetach).Error.Condition, "com.microsoft:session-lock-lost")
	})
}

func TestLinksMayShareAName(t *testing.T) {
	script(t, func(b *bench) {
		p := b.peer()
		for _, name := range []string{"one", "two"} {
			b.create(queue(name), jms.Settings{RequiresSession: true})
			a := receiving(name)
			a.Name, a.Source.Filter = "id", sessionFilter("id") // as Java names the link of a session
			p.attachReceiver(a, 1)
		}
		b.sendTo(b.sender("one"), "id")
		_, m := p.receive()
		equal(b, "the body", string(m.GetData()), "id")
	})
}

func TestReceiversSizeLimitIsNotBelieved(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "more than a byte")
		p, a := b.peer(), receiving("q")
		a.MaxMessageSize = 1
		p.attachReceiver(a, 1)
		_, m := p.receive()
		equal(b, "the body", string(m.GetData()), "more than a byte")
	})
}

func TestDeadLetteringIsConfirmedWithoutAnError(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "m")
		p := b.peer()
		deadLetter := func(from string, settled bool) {
			p.attachReceiver(receiving(from), 1)
			t, _ := p.receive()
			p.write(&wire.Disposition{
				Role: wire.Receiver, First: t.DeliveryID.Value, Last: t.DeliveryID.Value, Settled: settled,
				State: wire.State{Code: wire.CodeRejected, Error: &wire.Error{Condition: "com.microsoft:dead-letter"}},
			})
		}
		deadLetter("q", false)
		equal(b, "the answer", p.answer(), wire.State{Code: wire.CodeRejected})
		deadLetter("q/$DeadLetterQueue", true)
		equal(b, "the condition", read[wire.Detach](p, wire.CodeDetach).Error.Condition, wire.NotAllowed)
	})
}

func TestDeadLetteringWithoutAnErrorGivesNoReason(t *testing.T) {
	script(t, func(b *bench) {
		b.send(b.queue(jms.Settings{}), "m")
		p := b.peer()
		p.attachReceiver(receiving("q"), 1)
		p.receive()
		p.write(&wire.Disposition{Role: wire.Receiver, State: wire.State{Code: wire.CodeRejected}})
		equal(b, "the answer", p.answer(), wire.State{Code: wire.CodeRejected})
		equal(b, "the properties", b.expect(b.deadLetters("q"), "m", 1).ApplicationProperties, nil)
	})
}

func TestLinksFromOneNodeAreLimited(t *testing.T) {
	script(t, func(b *bench) {
		p := b.peer()
		for range 8192 + 1 {
			p.request(receiving("$cbs"))
			read[wire.Attach](p, wire.CodeAttach)
		}
		equal(b, "the condition", read[wire.Detach](p, wire.CodeDetach).Error.Condition, wire.ResourceLimitExceeded)
	})
}
