//go:build interop

package soak

import (
	"bytes"

	"github.com/Azure/go-amqp"
	"github.com/nats-io/nats.go"
)

// subjects goes through a topic by an acknowledged send and the topic's subject.
func subjects(v *visit) {
	c := v.nats()
	js, err := c.JetStream()
	v.check(err)
	in, err := c.SubscribeSync("jetbus.topic." + v.name)
	v.check(err)
	for id := range v.rounds() {
		_, err := js.Publish("jetbus.send.topic."+v.name, body(id), nats.MsgId(id), nats.Context(v.ctx))
		v.check(err)
		v.expect(v.next(in), body(id))
	}
}

// requests asks an AMQP responder. Each request leaves a reply queue for the bridge to expire.
func requests(v *visit) {
	c, responder := v.nats(), v.amqp()
	questions, answers := responder.receiver(v.name, amqp.ReceiverOptions{}), responder.sender("")
	in, err := c.SubscribeSync(c.NewInbox())
	v.check(err)
	for id := range v.rounds() {
		v.check(c.PublishMsg(&nats.Msg{Subject: "jetbus.queue." + v.name, Reply: in.Subject, Data: body(id), Header: nats.Header{"Jetbus-Body-Type": {"bytes"}}}))
		question := questions.receive(body(id))
		answers.send(&amqp.Message{Data: question.Data, Properties: &amqp.MessageProperties{To: question.Properties.ReplyTo}})
		v.check(questions.AcceptMessage(v.ctx, question))
		v.expect(v.next(in), body(id))
	}
}

// streams follows the routes: from a queue to a stream, to another queue, and to a subject.
func streams(v *visit) {
	c, out := v.nats(), v.amqp().sender("to-stream")
	in, err := c.SubscribeSync("piped")
	v.check(err)
	v.check(c.FlushTimeout(patience))
	for id := range v.rounds() {
		out.send(labelled(id))
		for heard := false; !heard; { // the resident and the visitor hear each other
			heard = bytes.Equal(v.next(in), body(id))
		}
	}
}

func (v *visit) nats() *nats.Conn {
	v.Helper()
	c, err := nats.Connect(v.broker.NATS, nats.SetCustomDialer(v), nats.NoReconnect(), nats.Timeout(patience))
	v.check(err)
	v.farewells = append(v.farewells, func() error {
		c.Close()
		return nil
	})
	return c
}

func (v *visit) next(s *nats.Subscription) []byte {
	v.Helper()
	m, err := s.NextMsgWithContext(v.ctx)
	v.check(err)
	return m.Data
}
