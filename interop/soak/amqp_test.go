//go:build interop

package soak

import (
	"bytes"
	"fmt"
	"time"

	"github.com/Azure/go-amqp"
	"golang.org/x/sync/errgroup"
)

// bulk keeps many sends and completions in flight.
func bulk(v *visit) {
	const burst = 40
	c := v.amqp()
	out, in := c.sender(v.name), c.receiver(v.name, amqp.ReceiverOptions{Credit: burst})
	for id := range v.rounds() {
		var confirmations errgroup.Group
		for n := range burst {
			_, err := out.SendWithReceipt(v.ctx, amqp.NewMessage(body(fmt.Sprint(id, "-", n))), nil)
			v.check(err)
		}
		for n := range burst {
			m := in.receive(body(fmt.Sprint(id, "-", n)))
			confirmations.Go(func() error { return in.AcceptMessage(v.ctx, m) })
		}
		v.check(confirmations.Wait())
	}
}

// large sends messages that span frames and journal records.
func large(v *visit) {
	c := v.amqp()
	out, in := c.sender(v.name), c.receiver(v.name, amqp.ReceiverOptions{})
	for id := range v.rounds() {
		big := bytes.Repeat(body(id), 1500)
		out.send(amqp.NewMessage(big))
		in.accept(big)
	}
}

// backlogs feeds the queues that nobody reads, with ever new groups and correlation ids.
func backlogs(v *visit) {
	c := v.amqp()
	regular, express := c.sender("ignored"), c.sender("ignored-express")
	for id := range v.rounds() {
		m := amqp.NewMessage(body(id))
		m.Properties = &amqp.MessageProperties{GroupID: &id, CorrelationID: id}
		regular.send(m)
		express.send(m)
	}
}

// selectors picks a message from behind another, with a selector that is new each time.
func selectors(v *visit) {
	c := v.amqp()
	out := c.sender(v.name)
	for id := range v.rounds() {
		first := amqp.NewMessage(body("first"))
		first.Properties = &amqp.MessageProperties{CorrelationID: "ID:" + id, GroupID: &id}
		out.send(first)
		out.send(labelled(id))
		for selector, want := range map[string][]byte{"label LIKE '%" + id + "'": body(id), "JMSCorrelationID = 'ID:" + id + "'": body("first")} {
			in := c.receiver(v.name, amqp.ReceiverOptions{Filters: []amqp.LinkFilter{amqp.NewSelectorFilter(selector)}})
			in.accept(want)
			in.close()
		}
	}
}

// subscriptions makes and ends one of each kind. The closing detach of a durable one deletes it.
func subscriptions(v *visit) {
	c := v.amqp()
	topic := "topic://" + v.name
	out := c.sender(topic)
	for id := range v.rounds() {
		var subscribers []receiver
		for n, kind := range []amqp.ReceiverOptions{
			{},
			{SourceCapabilities: []string{"shared"}},
			{SourceDurability: amqp.DurabilityUnsettledState},
			{SourceDurability: amqp.DurabilityUnsettledState, SourceCapabilities: []string{"shared"}},
		} {
			kind.Name = fmt.Sprint(id, "-", n)
			kind.Filters = []amqp.LinkFilter{amqp.NewSelectorFilter("label = '" + id + "'")}
			subscribers = append(subscribers, c.receiver(topic, kind))
		}
		out.send(labelled("passed over"))
		out.send(labelled(id))
		out.send(labelled(id)) // to go with the subscriptions
		for _, in := range subscribers {
			in.accept(body(id))
			in.close()
		}
	}
}

// temporary ends a temporary queue and a session in each round, and leaves a temporary topic to end with the connection.
func temporary(v *visit) {
	c := v.amqp()
	topic := c.receiver("", amqp.ReceiverOptions{DynamicAddress: true, SourceCapabilities: []string{"temporary-topic"}})
	toTopic := c.sender(topic.Address())
	for id := range v.rounds() {
		s := c.begin()
		in := s.receiver("", amqp.ReceiverOptions{DynamicAddress: true})
		out := s.sender(in.Address())
		out.send(labelled(id))
		out.send(labelled("never settled"))
		in.accept(body(id))
		v.check(s.Close(v.ctx))

		toTopic.send(labelled(id))
		topic.accept(body(id))
	}
}

// deadLetters takes each of three ways to the dead-letter queue.
func deadLetters(v *visit) {
	const maxDeliveries = 3
	c := v.amqp()
	out, in, dead := c.sender(v.name), c.receiver(v.name, amqp.ReceiverOptions{}), c.receiver(v.name+"/$DeadLetterQueue", amqp.ReceiverOptions{})
	for id := range v.rounds() {
		out.send(labelled(id))
		v.check(in.RejectMessage(v.ctx, in.receive(body(id)), &amqp.Error{Condition: "soak:rejected", Description: id}))
		dead.accept(body(id))

		out.send(labelled(id))
		for range maxDeliveries {
			v.check(in.ModifyMessage(v.ctx, in.receive(body(id)), &amqp.ModifyMessageOptions{DeliveryFailed: true}))
		}
		dead.accept(body(id))

		expired := labelled(id)
		expired.Properties = &amqp.MessageProperties{AbsoluteExpiryTime: new(time.Now().Add(-time.Second))}
		out.send(expired)
		dead.accept(body(id))
	}
}

func labelled(label string) *amqp.Message {
	m := amqp.NewMessage(body(label))
	m.ApplicationProperties = map[string]any{"label": label}
	return m
}
