package broker_test

import (
	"testing"
	"time"

	"jetbus/internal/brokertest"
	"jetbus/jms"
	"jetbus/jms/broker"
	"jetbus/jms/message"
)

func TestADuplicateIsConfirmedAndDroppedWithinItsWindow(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		f.declare("q", jms.Settings{DuplicateWindow: time.Hour})
		f.declare("off", jms.Settings{DuplicateWindow: jms.Off})
		send := func(address, text string) {
			c := f.connect()
			c.Put(c.Producer(address), text, "_AMQ_DUPL_ID", "7")
		}
		send("q", "first")
		c := f.connect()
		c.Consumer("q", receiveAndDelete, 1)
		f.delivered(c, "first")
		f.restart()
		f.pass(time.Hour - time.Millisecond)
		send("q", "repeat")
		f.pass(time.Millisecond)
		send("q", "late")
		f.wantTexts("q", "late")

		for _, address := range []string{"other", "other", "off", "off"} {
			send(address, "m")
		}
		f.wantTexts("other", "m")
		f.wantTexts("off", "m", "m")
	})
}

func TestADuplicateIsNotConfirmedBeforeItsOriginalIsStored(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		first, second, third := f.connect(), f.connect(), f.connect()
		tx := third.Transaction(third.Coordinator())
		links := map[*brokertest.Client]*broker.Link{first: first.Producer("q"), second: second.Producer("q"), third: third.Producer("q")}
		resume := f.stall()
		for _, c := range []*brokertest.Client{first, second} {
			c.Send(broker.Send{Link: links[c], Message: brokertest.Message("m", "_AMQ_DUPL_ID", "7")}, 0)
			f.equal("it waits", c.Quiet(), true)
		}
		sendIn(third, tx, links[third], "m", "_AMQ_DUPL_ID", "7")
		third.Expect(broker.Sent)
		third.Commit(tx, 0)
		f.equal("a commit waits", third.Quiet(), true)
		resume()
		second.Expect(broker.Sent)
		f.refused(third, broker.Discharged, jms.NotAllowed, "_AMQ_DUPL_ID")
	})
}

func TestAMessageIDIsKnownAgainWithinItsWindow(t *testing.T) {
	withBroker(t, nil, func(f *fixture) {
		settings := jms.Settings{DetectDuplicates: true, DuplicateWindow: time.Minute}
		f.declare("q", settings)
		withID := func(text, id string) message.Message { return brokertest.Message(text, "JMSMessageID", id) }
		c := f.connect()
		c.Put(c.Producer("q"), "first", "JMSMessageID", "1")
		c.Consumer("q", receiveAndDelete, 1)
		f.delivered(c, "first")

		f.restart()
		c = f.connect()
		l := c.Producer("q")
		tx := c.Transaction(c.Coordinator())
		c.Send(broker.Send{Link: l, Transaction: tx, Batch: []message.Message{withID("repeat", "1"), withID("a", "2"), withID("twin", "2")}}, 0)
		c.Expect(broker.Sent)
		c.Commit(tx, 0)
		c.Expect(broker.Discharged)
		c.Answer(broker.Schedule{Address: at("q"), Messages: []message.Message{brokertest.Scheduled(in(time.Hour), "scheduled", "JMSMessageID", "2")}})
		c.SendAll("q", "no id", "no id")
		f.pass(time.Minute)
		c.Put(l, "late", "JMSMessageID", "1")
		f.wantPeeked("q", "a", "no id", "no id", "late")

		c.Answer(broker.Delete{Address: at("q")})
		f.declare("q", settings)
		c.Put(l, "new queue", "JMSMessageID", "1")
		f.wantPeeked("q", "new queue")
	})
}
